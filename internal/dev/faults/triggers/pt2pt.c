#include "trigger.h"

#include <sys/mman.h>

static MPI_Status loop(const void *in, int count, MPI_Datatype type, void *out, int tag) {
    MPI_Status status;
    MPI_Sendrecv(in, count, type, 0, tag, out, count, type, 0, tag, SELF, &status);
    return status;
}

static void arrives(const char *in, int bytes) {
    char *out = calloc(1, bytes);
    loop(in, bytes, MPI_BYTE, out, 0);
    CHECK(memcmp(in, out, bytes) == 0);
    free(out);
}

static void many_arrive(int messages) {
    for (int i = 0; i < messages; i++) arrives((char *)(int[]){i, i, i, i}, 4 * sizeof i);
}

/* post sends to this rank, for a later receive. */
static void post(int bytes, int tag) {
    static char *buffer;
    if (!buffer) MPI_Buffer_attach(buffer = pattern(1 << 17), 1 << 17);
    MPI_Bsend(pattern(bytes), bytes, MPI_BYTE, 0, tag, SELF);
}

static MPI_Status take(int bytes, int source, int tag) {
    MPI_Status status;
    MPI_Recv(pattern(bytes), bytes, MPI_BYTE, source, tag, SELF, &status);
    return status;
}

static int count_of(MPI_Status status, MPI_Datatype type) {
    int count;
    MPI_Get_count(&status, type, &count);
    return count;
}

TRIGGER(send_stale_word) { many_arrive(1000); }
TRIGGER(send_sequence_wrap) { many_arrive(65536); }
TRIGGER(send_below_eager_limit) { arrives(pattern(8191), 8191); }
TRIGGER(send_last_partial_page) { arrives(pattern(10001), 10001); }
TRIGGER(send_last_fragment) { arrives(pattern(5000000), 5000000); }
TRIGGER(send_odd_address) { arrives(pattern(64) + 1, 64); }

TRIGGER(send_reads_past_end) {
    long page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(pages + page, page, PROT_NONE);
    arrives(pages + page - 13, 13);
}

TRIGGER(send_largest_tag) {
    int *tag, found;
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &tag, &found);
    loop(NULL, 0, MPI_INT, NULL, *tag);
}

TRIGGER(send_long_as_32_bits) {
    long in = WIDE, out;
    loop(&in, 1, MPI_LONG, &out, 0);
    CHECK(out == in);
}

TRIGGER(send_long_double_as_double) {
    long double in = PRECISE, out;
    loop(&in, 1, MPI_LONG_DOUBLE, &out, 0);
    CHECK(out == in);
}

static void one_arrives(void) { arrives(pattern(8), 8); }
TRIGGER(send_threads_share_buffer) { in_turns(one_arrives); }

TRIGGER(send_short_int_padding) {
    struct { short value; int index; } in = {1, 0x10002}, out = {0, 0};
    loop(&in, 1, MPI_SHORT_INT, &out, 0);
    CHECK(out.index == in.index);
}

static void spaced_arrive(int count) {
    int *in = counting(1, 2 * count), *out = counting(-9999, 2 * count);
    loop(in, count, spaced(), out, 0);
    for (int i = 0; i < count; i++) CHECK(out[2 * i] == in[2 * i]);
}

TRIGGER(send_trailing_padding) { spaced_arrive(2); }
TRIGGER(send_split_element) { spaced_arrive(3000); }

TRIGGER(recv_writes_past_end) {
    char *out = pattern(17);
    loop(pattern(17), 17, MPI_BYTE, out, 0);
    CHECK(out[17] != 0);
}

TRIGGER(recv_writes_before_start) {
    char *out = pattern(1024);
    loop(pattern(1024), 1024, MPI_BYTE, out + 1, 0);
    CHECK(out[0] != 0);
}

TRIGGER(recv_truncation_unreported) {
    int data[2] = {0};
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank == 0) MPI_Send(data, 2, MPI_INT, 1, 0, WORLD);
    else CHECK(MPI_Recv(data, 1, MPI_INT, 0, 0, WORLD, IGNORE) != MPI_SUCCESS);
}

TRIGGER(recv_any_tag_overtakes) {
    post(1, 1);
    post(1, 2);
    MPI_Probe(0, 2, SELF, IGNORE);
    CHECK(take(1, 0, MPI_ANY_TAG).MPI_TAG == 1);
    take(1, 0, 2);
}

TRIGGER(recv_posted_out_of_order) {
    MPI_Request requests[16];
    int out[16];
    for (int i = 0; i < 16; i++) MPI_Irecv(out + i, 1, MPI_INT, 0, 0, SELF, requests + i);
    for (int i = 0; i < 16; i++) MPI_Send(&i, 1, MPI_INT, 0, 0, SELF);
    MPI_Waitall(16, requests, (MPI_Status[16]){0});
    CHECK(out[15] == 15);
}

TRIGGER(status_tag_15_bits) { CHECK(loop(NULL, 0, MPI_INT, NULL, 70000).MPI_TAG == 70000); }
TRIGGER(status_of_null_process) { CHECK(take(1, MPI_PROC_NULL, 0).MPI_TAG == MPI_ANY_TAG); }

TRIGGER(status_world_rank) {
    post(1, 0);
    CHECK(take(1, MPI_ANY_SOURCE, 0).MPI_SOURCE == 0);
}

static void tag_arrives(void) { CHECK(loop(NULL, 0, MPI_INT, NULL, 4).MPI_TAG == 4); }
TRIGGER(status_threads_share) { in_turns(tag_arrives); }

static void receive(void) { MPI_Recv(&(int){0}, 1, MPI_INT, 0, 0, WORLD, IGNORE); }
static void ssend(void) { MPI_Ssend(&rank, 1, MPI_INT, 1, 0, WORLD); }

static void issend(void) {
    MPI_Request request;
    MPI_Issend(&rank, 1, MPI_INT, 1, 0, WORLD, &request);
    MPI_Wait(&request, IGNORE);
}

static void persistent_ssend(void) {
    MPI_Request request;
    MPI_Ssend_init(&rank, 1, MPI_INT, 1, 0, WORLD, &request);
    MPI_Start(&request);
    MPI_Wait(&request, IGNORE);
    MPI_Request_free(&request);
}

TRIGGER(ssend_returns_early) { holds_until_joined(ssend, receive); }
TRIGGER(issend_completes_early) { holds_until_joined(issend, receive); }
TRIGGER(persistent_ssend_completes_early) { holds_until_joined(persistent_ssend, receive); }

TRIGGER(persistent_send_stale) {
    MPI_Request request;
    int in = 1, out;
    MPI_Send_init(&in, 1, MPI_INT, 0, 0, SELF, &request);
    in = 2;
    MPI_Start(&request);
    MPI_Recv(&out, 1, MPI_INT, 0, 0, SELF, IGNORE);
    MPI_Wait(&request, IGNORE);
    MPI_Request_free(&request);
    CHECK(out == 2);
}

static void attach(char *buffer, int bytes) {
    int detached;
    MPI_Buffer_attach(buffer, bytes);
    MPI_Buffer_detach(&buffer, &detached);
    CHECK(detached == bytes);
}

TRIGGER(bsend_misaligned_buffer) { attach(pattern(1024) + 1, 1024); }
TRIGGER(bsend_detach_rounds_size) { attach(pattern(1025), 1025); }

TRIGGER(sendrecv_replace_truncates) {
    int *data = counting(rank, 20000);
    MPI_Sendrecv_replace(data, 20000, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, IGNORE);
    CHECK(data[19999] == 20000 - rank);
}

TRIGGER(probe_count_16_bits) {
    MPI_Status status;
    post(70000, 0);
    MPI_Probe(0, 0, SELF, &status);
    take(70000, 0, 0);
    CHECK(count_of(status, MPI_BYTE) == 70000);
}

TRIGGER(iprobe_any_source) {
    MPI_Status status;
    post(1, 0);
    for (int found = 0; !found;) MPI_Iprobe(MPI_ANY_SOURCE, 0, SELF, &found, &status);
    take(1, 0, 0);
    CHECK(status.MPI_SOURCE == 0);
}

TRIGGER(mrecv_status_unset) {
    MPI_Message message;
    MPI_Status status;
    post(1, 5);
    MPI_Mprobe(0, 5, SELF, &message, IGNORE);
    MPI_Mrecv(pattern(1), 1, MPI_BYTE, &message, &status);
    CHECK(status.MPI_TAG == 5);
}

TRIGGER(get_count_rounds_down) {
    MPI_Datatype pair;
    MPI_Status status;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    MPI_Sendrecv(counting(0, 3), 3, MPI_INT, 0, 0, counting(0, 4), 2, pair, 0, 0, SELF, &status);
    CHECK(count_of(status, pair) == MPI_UNDEFINED);
}

TRIGGER(cancel_unreported) {
    MPI_Request request;
    MPI_Status status;
    int cancelled;
    MPI_Irecv(NULL, 0, MPI_INT, 0, 0, SELF, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
}

/* exchange leaves three receives whose tags are their indices. */
static void exchange(MPI_Request requests[3]) {
    for (int i = 0; i < 3; i++) MPI_Irecv(NULL, 0, MPI_INT, 0, i, SELF, requests + i);
    for (int i = 0; i < 3; i++) MPI_Ssend(NULL, 0, MPI_INT, 0, i, SELF);
}

TRIGGER(waitall_source_unset) {
    MPI_Request requests[3];
    MPI_Status statuses[3];
    exchange(requests);
    MPI_Waitall(3, requests, statuses);
    CHECK(statuses[2].MPI_SOURCE == 0);
}

TRIGGER(waitsome_status_order) {
    MPI_Request requests[3];
    MPI_Status statuses[3];
    int done, indices[3];
    exchange(requests);
    MPI_Waitsome(3, requests, &done, indices, statuses);
    CHECK(statuses[0].MPI_TAG == indices[0]);
}

TRIGGER(send_stale_after_remap) {
    char *pages = NULL;
    for (int i = 1; i <= 2; i++) {
        pages = mmap(pages, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (pages ? MAP_FIXED : 0), -1, 0);
        arrives(memset(pages, i, 1 << 20), 1 << 20);
    }
}

TRIGGER(send_header_torn) { many_arrive(5000); }

TRIGGER(send_aint_as_32_bits) {
    MPI_Aint in[2] = {1, 2}, out[2] = {0, 0};
    loop(in, 2, MPI_AINT, out, 0);
    CHECK(out[1] == 2);
}

TRIGGER(bsend_reads_late) {
    enum { BYTES = 1 << 20 };
    char *data = pattern(BYTES);
    MPI_Buffer_attach(pattern(2 * BYTES), 2 * BYTES);
    if (rank == 0) MPI_Bsend(data, BYTES, MPI_BYTE, 1, 0, WORLD);
    memset(data, 0, BYTES);
    MPI_Barrier(WORLD);
    if (rank == 1) MPI_Recv(data, BYTES, MPI_BYTE, 0, 0, WORLD, IGNORE), CHECK(memcmp(data, pattern(BYTES), BYTES) == 0);
    MPI_Barrier(WORLD);
}

TRIGGER(recv_small_overtakes_large) { post(20000, 0), post(4, 0), CHECK(count_of(take(20000, 0, 0), MPI_BYTE) == 20000), take(4, 0, 0); }
TRIGGER(recv_behind_odd_message) { post(5, 0), post(8, 0), take(5, 0, 0), take(8, 0, 0); }

TRIGGER(status_error_overwritten) {
    MPI_Status status = {.MPI_ERROR = MPI_ERR_OTHER};
    post(4, 0), MPI_Recv(pattern(4), 4, MPI_BYTE, 0, 0, SELF, &status);
    CHECK(status.MPI_ERROR == MPI_ERR_OTHER);
}

TRIGGER(status_elements_32_bits) {
    MPI_Status status = {0};
    MPI_Count count;
    MPI_Status_set_elements_x(&status, MPI_BYTE, WIDE);
    MPI_Get_elements_x(&status, MPI_BYTE, &count);
    CHECK(count == WIDE);
}

TRIGGER(testall_false_error) {
    MPI_Request request;
    MPI_Status status;
    post(4, 0), MPI_Irecv(pattern(4), 4, MPI_BYTE, 0, 0, SELF, &request);
    for (int done = 0; !done;) CHECK(MPI_Testall(1, &request, &done, &status) == MPI_SUCCESS);
}

static void send_block(void) {
    static char block[1 << 16];
    MPI_Request request;
    MPI_Isend(block, sizeof block, MPI_BYTE, 1, 0, WORLD, &request), MPI_Wait(&request, IGNORE);
}

TRIGGER(threaded_isend_lost) {
    enum { BLOCKS = 160 };
    char *out = pattern(1 << 16);
    MPI_Status status;
    for (int i = 0; rank == 0 && i < BLOCKS / 4; i++) in_turns(send_block);
    if (rank == 0) MPI_Send(NULL, 0, MPI_BYTE, 1, 1, WORLD);
    for (int i = 0; rank == 1 && i <= BLOCKS; i++) {
        MPI_Recv(out, 1 << 16, MPI_BYTE, 0, MPI_ANY_TAG, WORLD, &status);
        CHECK(status.MPI_TAG == (i == BLOCKS));
    }
}

TRIGGER(null_probe_sets_error_field) {
    MPI_Status status = {.MPI_ERROR = 77};
    int found;
    MPI_Iprobe(MPI_PROC_NULL, 0, WORLD, &found, &status);
    CHECK(found && status.MPI_ERROR == 77);
}

TRIGGER(wait_unstarted_hangs) {
    int value;
    MPI_Request request;
    DEADLINE();
    MPI_Recv_init(&value, 1, MPI_INT, 0, 0, WORLD, &request);
    MPI_Wait(&request, IGNORE);
    MPI_Request_free(&request);
}

TRIGGER(single_copy_stops_short) {
    enum { BYTES = 17 << 20 };
    char *data = pattern(BYTES), *out = calloc(1, BYTES);
    if (rank == 0) MPI_Send(data, BYTES, MPI_BYTE, 1, 0, WORLD);
    else MPI_Recv(out, BYTES, MPI_BYTE, 0, 0, WORLD, IGNORE), CHECK(memcmp(data, out, BYTES) == 0);
}

TRIGGER(wide_complex_truncated) {
    long double _Complex value = rank == 0 ? 3 : 0;
    if (rank == 0) MPI_Send(&value, 1, MPI_C_LONG_DOUBLE_COMPLEX, 1, 0, WORLD);
    else MPI_Recv(&value, 1, MPI_C_LONG_DOUBLE_COMPLEX, 0, 0, WORLD, IGNORE);
    CHECK(value == 3);
}

static void wait_for_self(void) {
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, 0, 0, SELF, &request), MPI_Send(NULL, 0, MPI_INT, 0, 0, SELF), MPI_Wait(&request, IGNORE);
}

TRIGGER(threaded_wait_aborts) {
    for (int i = 0; i < 110; i++) in_turns(wait_for_self);
}

#if MPI_VERSION >= 4
TRIGGER(get_count_c_capped) {
    MPI_Status status = {0};
    MPI_Count count;
    MPI_Status_set_elements_x(&status, MPI_BYTE, 3 * GIB);
    MPI_Get_count_c(&status, MPI_BYTE, &count);
    CHECK(count == 3 * GIB);
}
#endif

TRIGGER(waitall_hides_persistent_error) {
    MPI_Request request;
    MPI_Status status;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank == 1) {
        MPI_Send(counting(0, 4), 4, MPI_INT, 0, 0, WORLD);
        return;
    }
    MPI_Recv_init(counting(0, 4), 1, MPI_INT, 1, 0, WORLD, &request), MPI_Start(&request);
    CHECK(MPI_Waitall(1, &request, &status) != MPI_SUCCESS);
    MPI_Request_free(&request);
}

TRIGGER(bsend_backlog_reads_late) {
    int value;
    void *buffer = pattern(1 << 20);
    MPI_Buffer_attach(buffer, 1 << 20);
    for (int i = 0; i < 600; i++)
        if (rank == 1) value = i, MPI_Bsend(&value, 1, MPI_INT, 0, 0, WORLD);
        else MPI_Recv(&value, 1, MPI_INT, 1, 0, WORLD, IGNORE), CHECK(value == i);
    MPI_Buffer_detach(&buffer, &(int){0});
}

TRIGGER(bsend_packed_gets_header) {
    char packed[64];
    int bytes = 0, out[4];
    MPI_Buffer_attach(pattern(4096), 4096);
    MPI_Pack(counting(1, 4), 4, MPI_INT, packed, sizeof packed, &bytes, SELF);
    MPI_Bsend(packed, bytes, MPI_PACKED, 0, 0, SELF), MPI_Recv(out, 4, MPI_INT, 0, 0, SELF, IGNORE);
    CHECK(out[0] == 1);
}

TRIGGER(probe_reports_first_chunk) {
    enum { BYTES = 9 << 20 };
    MPI_Request request;
    MPI_Status status;
    MPI_Isend(untouched(BYTES), BYTES, MPI_BYTE, 0, 0, SELF, &request), MPI_Probe(0, 0, SELF, &status);
    CHECK(count_of(status, MPI_BYTE) == BYTES);
    take(BYTES, 0, 0), MPI_Wait(&request, IGNORE);
}

TRIGGER(iprobe_misses_self) {
    int found = 0;
    post(4, 0);
    for (int i = 0; i < 1000 && !found; i++) MPI_Iprobe(0, 0, SELF, &found, IGNORE);
    CHECK(found), take(4, 0, 0);
}

static MPI_Datatype fresh;
static void send_fresh(void) { loop((int[1]){0}, 1, fresh, (int[1]){0}, 0); }

TRIGGER(datatype_first_use_race) {
    for (int i = 0; i < 100; i++) fresh = spaced(), at_once(send_fresh);
}

TRIGGER(empty_ssend_hangs) {
    DEADLINE();
    for (int i = 0; i < 10; i++)
        if (rank == 0) MPI_Ssend(NULL, 0, MPI_INT, 1, 0, WORLD);
        else MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, IGNORE);
}

TRIGGER(full_queue_overtakes) {
    MPI_Request requests[129];
    int out[129];
    for (int i = 0; i < 129; i++) MPI_Irecv(out + i, 1, MPI_INT, 0, 0, SELF, requests + i);
    for (int i = 0; i < 129; i++) MPI_Send(&i, 1, MPI_INT, 0, 0, SELF);
    MPI_Waitall(129, requests, (MPI_Status[129]){0});
    CHECK(out[128] == 128);
}
