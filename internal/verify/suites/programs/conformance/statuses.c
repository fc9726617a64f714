/* What a call must leave in a status, and that it needs none. */
#include "conformance.h"

enum { STATUS_CALLS = 10 };
static const char *const status_call_names[STATUS_CALLS] = {"MPI_Recv", "MPI_Probe",   "MPI_Iprobe",  "MPI_Mprobe",  "MPI_Improbe",
                                                            "MPI_Wait", "MPI_Test",    "MPI_Waitany", "MPI_Testany", "MPI_Request_get_status"};

static void receive_with_status(int call, MPI_Status *status)
{
    MPI_Request send, receive = MPI_REQUEST_NULL;
    MPI_Message message;
    int got = -1, index;
    MPI_Isend(&me, 1, MPI_INT, after, call, world, &send);
    if (call >= 5)
        MPI_Irecv(&got, 1, MPI_INT, before, call, world, &receive);
    for (int done = 0; !done; give_way())
        switch (done = 1, call) {
        case 0: MPI_Recv(&got, 1, MPI_INT, before, call, world, status); break;
        case 1: MPI_Probe(before, call, world, status); break;
        case 2: MPI_Iprobe(before, call, world, &done, status); break;
        case 3: MPI_Mprobe(before, call, world, &message, status); break;
        case 4: MPI_Improbe(before, call, world, &done, &message, status); break;
        case 5: MPI_Wait(&receive, status); break;
        case 6: MPI_Test(&receive, &done, status); break;
        case 7: MPI_Waitany(1, &receive, &index, status); break;
        case 8: MPI_Testany(1, &receive, &index, &done, status); break;
        default: MPI_Request_get_status(receive, &done, status);
        }
    if (call == 1 || call == 2)
        MPI_Recv(&got, 1, MPI_INT, before, call, world, MPI_STATUS_IGNORE);
    if (call == 3 || call == 4)
        MPI_Mrecv(&got, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    await(&receive, MPI_STATUS_IGNORE), await(&send, MPI_STATUS_IGNORE), expect("the message", got, before);
}

/* Only the calls that complete several requests may touch MPI_ERROR. */
static void receive_in_each_call(void)
{
    with("MPI_INT", NULL);
    for (int call = 0; call < STATUS_CALLS; call++) {
        MPI_Status status = {.MPI_ERROR = MPI_ERR_DIMS};
        at(status_call_names[call], "with MPI_STATUS_IGNORE"), receive_with_status(call, MPI_STATUS_IGNORE);
        AT(status_call_names[call]), receive_with_status(call, &status), expect_status(&status, before, call, MPI_INT, 1);
        expect("whether the status's MPI_ERROR is as it was", status.MPI_ERROR == MPI_ERR_DIMS, 1);
    }
}

PART(messages, statuses) { on_a_pair(receive_in_each_call); }

/* A receive that was cancelled, whatever its wildcards, leaves the next message to the next receive. */
static void cancel_each_kind(void)
{
    with("MPI_INT", NULL);
    for (int wild = 0; wild < 4; wild++) {
        int lost = -1, got = -1, is_cancelled = 0;
        MPI_Request request;
        MPI_Status status;
        at("MPI_Cancel", "of a receive%s%s", wild & 1 ? ", any source" : "", wild & 2 ? ", any tag" : "");
        MPI_Irecv(&lost, 1, MPI_INT, wild & 1 ? MPI_ANY_SOURCE : before, wild & 2 ? MPI_ANY_TAG : 0, world, &request), MPI_Cancel(&request), await(&request, &status);
        MPI_Test_cancelled(&status, &is_cancelled), expect("whether it is cancelled", is_cancelled != 0, 1), wait_for_receiver();
        MPI_Sendrecv(&wild, 1, MPI_INT, after, 0, &got, 1, MPI_INT, before, 0, world, &status), expect("the next message", got, wild), expect("its own buffer", lost, -1);
        wait_for_receiver();
    }
}

PART(messages, cancelling) { on_a_pair(cancel_each_kind); }
