/* Threads that are in one call at the very same time. None waits for long, as one that spins may starve the others of an unfair lock. */
#include "conformance.h"

#include <sched.h>

static MPI_Comm own_comms[THREADS];
/* The threads share these. The datatype is new in each round, as a stack may finish it at its first use. */
static MPI_Datatype shared_type;
static MPI_Group shared_group;
static MPI_Info shared_info;
static int racing_call;

static const char *const racing_names[] = {"MPI_Isend", "MPI_Bsend", "MPI_Bcast", "MPI_Iallreduce", "MPI_Pack", "MPI_Type_dup", "MPI_Cart_create", "MPI_Comm_idup",
                                           "MPI_Comm_compare", "MPI_Group_incl", "MPI_Info_dup", "MPI_Alloc_mem", "MPI_Add_error_class"};

/* Each gives the thread's number. */
static int race_in_call(int thread)
{
    MPI_Comm comm = own_comms[thread], made;
    int out[3] = {-1, -1, thread}, in[3] = {0, -1, -1}, end = 0, position = 0, found, *last;
    char packed[64];
    MPI_Request request;
    MPI_Datatype type;
    MPI_Group group;
    MPI_Info info;
    switch (racing_call) {
    case 0: return MPI_Isend(out, 1, shared_type, 0, 0, comm, &request), MPI_Recv(in, 2, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE), await(&request, MPI_STATUS_IGNORE), in[1];
    case 1: return MPI_Bsend(out, 3, MPI_INT, 0, 0, comm), MPI_Recv(in, 3, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE), in[2];
    case 2: return MPI_Bcast(out, 1, shared_type, 0, comm), out[2];
    case 3: return MPI_Iallreduce(out, in, 3, MPI_INT, MPI_SUM, comm, &request), await(&request, MPI_STATUS_IGNORE), in[2];
    case 4: return MPI_Pack(out, 1, shared_type, packed, sizeof packed, &end, comm), MPI_Unpack(packed, end, &position, in, 1, shared_type, comm), in[2];
    case 5: return MPI_Type_dup(shared_type, &type), MPI_Type_size(type, in), MPI_Type_free(&type), thread + *in - 2 * sizeof(int);
    case 6: return MPI_Cart_create(comm, 1, (int[]){1}, (int[]){1}, 0, &made), MPI_Cart_shift(made, 0, 1, in, in + 1), MPI_Comm_free(&made), thread + in[1];
    case 7: return MPI_Comm_idup(comm, &made, &request), await(&request, MPI_STATUS_IGNORE), MPI_Allreduce(&thread, in, 1, MPI_INT, MPI_SUM, made), MPI_Comm_free(&made), *in;
    case 8: return MPI_Comm_compare(world, MPI_COMM_WORLD, in), *in == MPI_CONGRUENT ? thread : -1;
    case 9: return MPI_Group_incl(shared_group, 1, &me, &group), MPI_Group_translate_ranks(group, 1, in, shared_group, in + 1), MPI_Group_free(&group), thread + in[1] - me;
    case 10: return MPI_Info_dup(shared_info, &info), MPI_Info_get_nkeys(info, in), MPI_Info_free(&info), thread + *in - 1;
    case 11: return MPI_Alloc_mem(64, MPI_INFO_NULL, &last), *last = thread, sched_yield(), *in = *last, MPI_Free_mem(last), *in;
    default: return MPI_Add_error_class(in), meet_threads(), MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found), *last >= *in ? thread : -1;
    }
}

static void race(int thread)
{
    for (int round = 0; round < (racing_call == COUNT(racing_names) - 1 ? 2 : 10); round++) {
        if (thread == 0)
            MPI_Type_vector(2, 1, 2, MPI_INT, &shared_type), MPI_Type_commit(&shared_type);
        meet_threads(), expect("what a thread got", race_in_call(thread), thread), meet_threads();
        if (thread == 0)
            MPI_Type_free(&shared_type);
    }
}

static void race_on_one_rank(void)
{
    int room = 4 * THREADS * (64 + MPI_BSEND_OVERHEAD);
    void *attached = allocate(room);
    MPI_Buffer_attach(attached, room), MPI_Comm_group(world, &shared_group), MPI_Info_create(&shared_info), MPI_Info_set(shared_info, "key", "value");
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &own_comms[i]);
    for (racing_call = 0; racing_call < COUNT(racing_names); racing_call++)
        at(racing_names[racing_call], "in %d threads at the same moment", THREADS), in_threads(race);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&own_comms[i]);
    MPI_Buffer_detach(&attached, &room), free(attached), MPI_Group_free(&shared_group), MPI_Info_free(&shared_info);
}

/* The other rank sleeps, and leaves its core to the threads. */
PART(threads, races)
{
    if (!has_threads())
        return;
    if (me == 0)
        race_on_one_rank(), MPI_Send(NULL, 0, MPI_BYTE, 1, 0, world);
    for (int done = me != 1; !done; pause_for(0.002))
        MPI_Iprobe(0, 0, world, &done, MPI_STATUS_IGNORE);
    if (me == 1)
        MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, world, MPI_STATUS_IGNORE);
}
