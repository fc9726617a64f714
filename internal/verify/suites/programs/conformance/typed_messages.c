/* Messages of every predefined type. */
#include "conformance.h"

/* A stack may convert or copy by type, so each must arrive with its sign, width and last digit. */
static void send_each_type(void)
{
    static struct terms terms;
    const struct op *ops = predefined_ops();
    for (const struct type *type = reducible_types(); type->name; type++) {
        const struct op *op = ops;
        void *in = new_buffer(PERIOD * type->extent, 0);
        MPI_Request request;
        MPI_Status status;
        while (!allows(type, op))
            op++;
        make_terms(&terms, type, op, ranks, FULL_RANGE);
        with(type->name, NULL);
        for (enum form form = BLOCKING; form <= PERSISTENT; form++) {
            at(send_names[STANDARD][form], "%d elements", PERIOD);
            MPI_Irecv(memset(in, BLANK, PERIOD * type->extent), PERIOD, type->handle, before, 1, world, &request);
            MPI_Request send = MPI_REQUEST_NULL;
            send_in_mode(STANDARD, form, terms.of[0], PERIOD, type->handle, 1, &send);
            if (form == PERSISTENT)
                MPI_Start(&send);
            await(&request, &status), await(&send, MPI_STATUS_IGNORE);
            if (form == PERSISTENT)
                MPI_Request_free(&send);
            expect_status(&status, before, 1, type->handle, PERIOD), expect_result(&terms, 0, in, 0, PERIOD);
        }
        at("MPI_Bcast", "%d elements", PERIOD);
        me ? memset(in, BLANK, PERIOD * type->extent) : memcpy(in, terms.of[0], PERIOD * type->extent);
        MPI_Bcast(in, PERIOD, type->handle, 0, world), expect_result(&terms, 0, in, 0, PERIOD);
        free_buffer(in);
    }
}

PART(messages, types) { on_a_pair(send_each_type); }
