/* Threads that are in one call at the very same time. None waits for long, as one that spins may starve the others of an unfair lock. */
#include "conformance.h"

#include <sched.h>

/* The threads share these. The datatype is new in each round, as a stack may finish it at its first use. */
static MPI_Datatype shared_type;
static MPI_Group shared_group;
static MPI_Info shared_info;
static int racing_call;

static const char *const racing_names[] = {"MPI_Isend", "MPI_Bsend", "MPI_Bcast", "MPI_Iallreduce", "MPI_Pack", "MPI_Type_dup", "MPI_Cart_create", "MPI_Comm_idup",
                                           "MPI_Comm_compare", "MPI_Group_incl", "MPI_Info_dup", "MPI_Alloc_mem", "MPI_Cancel", "MPI_Recv", "MPI_Mrecv",
                                           "MPI_Comm_create_keyval"};

static int note_deletion(MPI_Comm comm, int key, void *value, void *state) { return (void)comm, (void)key, *(int *)state = *(int *)value, MPI_SUCCESS; }

/* The receives begin together, and the tag is the thread's number. */
static int receive_at_once(int thread, int is_matched)
{
    int size = is_matched ? (1 << 20) + 1 : 8;
    unsigned char *in = allocate(size);
    MPI_Request request;
    MPI_Message message;
    MPI_Status status;
    MPI_Isend(pattern(thread), size, MPI_BYTE, 0, thread, thread_comms[thread], &request);
    if (is_matched)
        MPI_Mprobe(0, thread, thread_comms[thread], &message, &status), meet_threads(), MPI_Mrecv(in, size, MPI_BYTE, &message, &status);
    else
        meet_threads(), MPI_Recv(in, size, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, thread_comms[thread], &status);
    await(&request, MPI_STATUS_IGNORE), expect_bytes("the message", in, pattern(thread), size), free(in);
    return status.MPI_TAG;
}

/* Each gives the thread's number. */
static int race_in_call(int thread)
{
    MPI_Comm comm = thread_comms[thread], made, second;
    int out[3] = {-1, -1, thread}, in[3] = {0, -1, -1}, end = 0, position = 0, found, *last;
    char packed[64];
    MPI_Request request, later;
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
    case 7:
        MPI_Comm_idup(thread == 1 ? MPI_COMM_SELF : comm, &made, &request), MPI_Comm_idup(comm, &second, &later), await(&later, MPI_STATUS_IGNORE), MPI_Comm_free(&second);
        return await(&request, MPI_STATUS_IGNORE), MPI_Allreduce(&thread, in, 1, MPI_INT, MPI_SUM, made), MPI_Comm_free(&made), *in;
    case 8: return MPI_Comm_compare(world, MPI_COMM_WORLD, in), *in == MPI_CONGRUENT ? thread : -1;
    case 9: return MPI_Group_incl(shared_group, 1, &me, &group), MPI_Group_translate_ranks(group, 1, in, shared_group, in + 1), MPI_Group_free(&group), thread + in[1] - me;
    case 10: return MPI_Info_dup(shared_info, &info), MPI_Info_get_nkeys(info, in), MPI_Info_free(&info), thread + *in - 1;
    case 11: return MPI_Alloc_mem(64, MPI_INFO_NULL, &last), *last = thread, sched_yield(), *in = *last, MPI_Free_mem(last), *in;
    case 12: return MPI_Irecv(in, 1, MPI_INT, 0, 0, comm, &request), meet_threads(), MPI_Cancel(&request), await(&request, MPI_STATUS_IGNORE), thread + *in;
    case 13:
    case 14: return receive_at_once(thread, racing_call == 14);
    default:
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_deletion, &found, in + 1), MPI_Comm_set_attr(comm, found, &thread);
        return MPI_Comm_delete_attr(comm, found), MPI_Comm_free_keyval(&found), in[1];
    }
}

static void race(int thread)
{
    for (int round = 0; round < (racing_call >= 14 ? 3 : 10); round++) {
        if (thread == 0)
            MPI_Type_vector(2, 1, 2, MPI_INT, &shared_type), MPI_Type_commit(&shared_type);
        meet_threads(), expect("what a thread got", race_in_call(thread), thread), meet_threads();
        if (thread == 0)
            MPI_Type_free(&shared_type);
    }
}

static void make_first_grid(int thread)
{
    MPI_Comm grid;
    MPI_Cart_create(thread_comms[thread], 1, (int[]){1}, (int[]){1}, 0, &grid), MPI_Comm_free(&grid);
}

static void race_on_one_rank(void)
{
    int room = 4 * THREADS * (64 + MPI_BSEND_OVERHEAD);
    void *attached = allocate(room);
    MPI_Buffer_attach(attached, room), MPI_Comm_group(world, &shared_group), MPI_Info_create(&shared_info), MPI_Info_set(shared_info, "key", "value");
    copy_for_threads(MPI_COMM_SELF), make_first_grid(0);
    for (racing_call = 0; racing_call < COUNT(racing_names); racing_call++)
        at(racing_names[racing_call], "in %d threads at the same moment", THREADS), in_threads(race);
    free_thread_copies();
    MPI_Buffer_detach(&attached, &room), free(attached), MPI_Group_free(&shared_group), MPI_Info_free(&shared_info);
}

/* A stack sets some parts up at their first use. This is the first case with threads, and apart, as it crashes some stacks. */
PART(threads, first_use)
{
    if (has_threads())
        copy_for_threads(MPI_COMM_SELF), at("MPI_Cart_create", "for the first time, in %d threads at once", THREADS), in_threads(make_first_grid), free_thread_copies();
}

/* The other rank sleeps, and leaves its core to the threads. */
PART(threads, races)
{
    if (has_threads())
        me == 0 ? race_on_one_rank(), signal_rank(1, TAG_DONE) : idle_until_released();
}

/* A stack's free lists have no lock, and a fault in their atomic operations gives two threads one request. */
static void take_and_free_requests(int thread)
{
    static MPI_Request volatile taken[THREADS];
    double end = now() + 0.1;
    for (int round = 0, value; round < 100000 && (round % 256 || now() < end); round++) {
        MPI_Request request;
        MPI_Recv_init(&value, 1, MPI_INT, 0, 0, thread_comms[thread], &request), taken[thread] = request;
        if (__sync_synchronize(), request == taken[(thread + 1) % THREADS])
            wrong("two threads have the same request");
        taken[thread] = MPI_REQUEST_NULL, __sync_synchronize(), MPI_Request_free(&request);
    }
}

#if defined __aarch64__ || defined __powerpc__
enum { POPS_BY_LOAD_LINKED = 1 };
#else
enum { POPS_BY_LOAD_LINKED = 0 };
#endif

PART(threads, free_list)
{
    if (job.is_emulated && POPS_BY_LOAD_LINKED) {
        skip("an emulator's store-conditional only compares values, and so breaks a list that is sound on hardware");
    } else if (has_threads()) {
        copy_for_threads(MPI_COMM_SELF), at("MPI_Recv_init", "and MPI_Request_free, in %d threads without a pause", THREADS);
        me == 0 ? in_threads(take_and_free_requests), signal_rank(1, TAG_DONE) : idle_until_released();
        free_thread_copies();
    }
}

static void add_error_class(int thread)
{
    for (int round = 0, class, found, *last; round < 2; round++, meet_threads()) {
        MPI_Add_error_class(&class), meet_threads(), MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &last, &found);
        if (*last < class)
            wrong("MPI_LASTUSEDCODE is below thread %d's class", thread);
    }
}

/* Apart, as it crashes some stacks as they end. */
PART(threads, error_classes)
{
    if (has_threads())
        at("MPI_Add_error_class", "in %d threads at the same moment", THREADS), in_threads(add_error_class);
}
