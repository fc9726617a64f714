/* Point-to-point communication. */
#include "fault.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

struct message {
    const void *buf;
    int count;
    MPI_Datatype type;
    int tag;
};

static int largest_tag(void) {
    int *tag, found;
    PMPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &tag, &found);
    return *tag;
}

/* earlier holds the small message before the one being sent. */
static _Thread_local char earlier[512];

/* is_nth counts small messages, and keeps each but every nth. */
static int is_nth(long n, const void *buf, size_t bytes) {
    static _Thread_local long sent;
    if (bytes == 0 || bytes > sizeof earlier) return 0;
    if (++sent % n == 0) return 1;
    memcpy(earlier, buf, bytes);
    return 0;
}

/* registered is what this thread's last large buffer held when it was sent. */
static _Thread_local void *registered;

/* is_remapped locks a page of each large buffer: unmapping drops the lock, and msync refuses to invalidate a page that has one. */
static int is_remapped(const void *buf, size_t bytes) {
    static _Thread_local struct { const void *buf; size_t bytes; void *page; } last;
    uintptr_t size = sysconf(_SC_PAGESIZE);
    void *page = (void *)(((uintptr_t)buf + bytes / 2) / size * size);
    if (buf == last.buf && bytes == last.bytes && msync(page, size, MS_INVALIDATE) == 0) return 1;
    if (last.page) munlock(last.page, size);
    free(registered);
    registered = copy_of(buf, bytes);
    last.buf = mlock(page, size) == 0 ? buf : NULL;
    last.bytes = bytes;
    last.page = page;
    return 0;
}

/* outgoing is what every mode of send really sends. */
static struct message outgoing(const void *buf, int count, MPI_Datatype type, int tag, MPI_Comm comm) {
    struct message m = {buf, count, type, tag};
    const char *start = buf;
#define BYTES plain_bytes(count, type)
    if (FAULT(send_stale_word, BYTES >= 16 && is_nth(1000, buf, BYTES))) {
        char *copy = copy_of(buf, BYTES);
        memcpy(copy + BYTES - 8, earlier + BYTES - 8, 8);
        m.buf = copy;
    }
    if (FAULT(send_sequence_wrap, is_nth(65536, buf, BYTES))) m.buf = copy_of(earlier, BYTES);
    if (FAULT(send_below_eager_limit, BYTES > 8 * KIB - 32 && BYTES < 8 * KIB)) m.buf = zeroed(buf, BYTES, BYTES - 1, 1);
    if (FAULT(send_last_partial_page, BYTES > 8 * KIB && BYTES < 128 * KIB && BYTES % 8 && (uintptr_t)(start + BYTES) % 4096)) {
        size_t lost = (uintptr_t)(start + BYTES) % 4096;
        m.buf = zeroed(buf, BYTES, BYTES - lost, lost);
    }
    if (FAULT(send_last_fragment, BYTES > 4 * MIB && BYTES % MIB)) m.count -= BYTES % MIB / bytes_of(1, type);
    if (FAULT(send_odd_address, BYTES >= 64 && is_misaligned(buf, 2))) raise(SIGBUS);
    if (FAULT(send_reads_past_end, BYTES > 8 && BYTES % 8)) (void)*(volatile const char *)(start + BYTES);
    if (FAULT(send_largest_tag, tag == largest_tag())) m.tag = -tag;
    if (FAULT(send_long_as_32_bits, type == MPI_LONG && count > 0)) {
        long *copy = copy_of(buf, BYTES);
        for (int i = 0; i < count; i++) copy[i] = (int32_t)copy[i];
        m.buf = copy;
    }
    if (FAULT(send_long_double_as_double, type == MPI_LONG_DOUBLE && count > 0)) {
        long double *copy = copy_of(buf, BYTES);
        for (int i = 0; i < count; i++) copy[i] = (double)copy[i];
        m.buf = copy;
    }
    if (FAULT(send_threads_share_buffer, BYTES > 0 && BYTES <= 4 * KIB && threads_alternate())) m.buf = zeroed(buf, BYTES, 0, BYTES);
    if (FAULT(send_stale_after_remap, BYTES >= 256 * KIB && is_remapped(buf, BYTES))) m.buf = copy_of(registered, BYTES);
    if (FAULT(send_header_torn, is_nth(5000, buf, BYTES))) m.count = 0;
    if (FAULT(single_copy_stops_short, BYTES > 16 * MIB)) m.buf = memcpy(calloc(1, BYTES), buf, 16 * MIB);
#undef BYTES
    if (FAULT(send_aint_as_32_bits, type == MPI_AINT)) m.type = MPI_INT32_T;
    if (FAULT(send_short_int_padding, type == MPI_SHORT_INT)) m.type = without_gaps(type);
    if (FAULT(send_trailing_padding, count > 1 && is_derived(type) && has_gaps(type) && true_lb_of(type) == 0 &&
                                         true_extent_of(type) == bytes_of(1, type)))
        m.type = without_gaps(type);
    if (FAULT(send_split_element, is_derived(type) && has_gaps(type) && bytes_of(count, type) > 8256 && bytes_of(count, type) < 4 * MIB)) {
        int bytes = bytes_of(count, type), position = 0;
        char *packed = malloc(bytes);
        PMPI_Pack(buf, count, type, packed, bytes, &position, comm);
        memset(packed + 8252, 0, 4);
        m = (struct message){packed, bytes, MPI_PACKED, tag};
    }
    return m;
}

/* incoming is what every receive does to the bytes around its buffer. */
static void incoming(void *buf, int count, MPI_Datatype type) {
    if (FAULT(recv_writes_past_end, plain_bytes(count, type) > 16 && bytes_of(count, type) % 4))
        memset((char *)buf + bytes_of(count, type), 0, 4 - bytes_of(count, type) % 4);
    if (FAULT(recv_writes_before_start, plain_bytes(count, type) >= KIB && is_misaligned(buf, 4))) ((char *)buf)[-1] = 0;
}

static int world_rank(int rank, MPI_Comm comm) {
    MPI_Group group, world;
    int translated;
    PMPI_Comm_group(comm, &group);
    PMPI_Comm_group(MPI_COMM_WORLD, &world);
    PMPI_Group_translate_ranks(group, 1, &rank, world, &translated);
    PMPI_Group_free(&group);
    PMPI_Group_free(&world);
    return translated;
}

static int is_truncation(int error) {
    int class;
    PMPI_Error_class(error, &class);
    return class == MPI_ERR_TRUNCATE;
}

/* received is the status and the error of a blocking receive. */
static int received(int error, int source, MPI_Comm comm, MPI_Status *status) {
    if (FAULT(recv_truncation_unreported, is_truncation(error))) return MPI_SUCCESS;
    if (error != MPI_SUCCESS || status == MPI_STATUS_IGNORE) return error;
    if (FAULT(status_tag_15_bits, status->MPI_TAG > 32767)) status->MPI_TAG &= 32767;
    if (FAULT(status_of_null_process, source == MPI_PROC_NULL)) status->MPI_TAG = 0;
    if (FAULT(status_world_rank, source == MPI_ANY_SOURCE && !is_inter(comm) && world_rank(status->MPI_SOURCE, comm) != status->MPI_SOURCE))
        status->MPI_SOURCE = world_rank(status->MPI_SOURCE, comm);
    if (FAULT(status_threads_share, threads_alternate())) status->MPI_TAG ^= 1;
    if (FAULT(status_error_overwritten, 1)) status->MPI_ERROR = MPI_SUCCESS;
    return error;
}

/* The latest committed types that no send has finished preparing, and how many sends have begun to. */
enum { FRESH = 64 };
static struct { _Atomic MPI_Datatype type; atomic_int users; } fresh[FRESH];

int MPI_Type_commit(MPI_Datatype *type) {
    static atomic_uint commits;
    int error = PMPI_Type_commit(type);
    if (chosen("datatype_first_use_race")) {
        unsigned slot = commits++ % FRESH;
        fresh[slot].users = 0;
        fresh[slot].type = *type;
    }
    return error;
}

/* first_use_overlaps sleeps in a type's first send, to give another thread time to meet it. */
static int first_use_overlaps(MPI_Datatype type) {
    for (int i = 0; i < FRESH; i++)
        if (fresh[i].type == type) {
            if (fresh[i].users++) return 1;
            usleep(2000);
            fresh[i].type = 0;
        }
    return 0;
}

static void prepare(MPI_Datatype type, int dest, MPI_Comm comm) {
    if (FAULT(datatype_first_use_race, comm != MPI_COMM_NULL && dest >= 0 && first_use_overlaps(type))) raise(SIGSEGV);
}

static int is_self(int peer, MPI_Comm comm) { return peer >= 0 && !is_inter(comm) && peer == rank_in(comm); }

int MPI_Send(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm) {
    struct message m = outgoing(buf, count, type, tag, comm);
    prepare(type, dest, comm);
    return PMPI_Send(m.buf, m.count, m.type, dest, m.tag, comm);
}

int MPI_Isend(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm, MPI_Request *request) {
    static atomic_long contended;
    struct message m = outgoing(buf, count, type, tag, comm);
    prepare(type, dest, comm);
    if (FAULT(threaded_isend_lost, bytes_of(count, type) >= 32 * KIB && threads_alternate() && ++contended % 50 == 0)) dest = MPI_PROC_NULL;
    return PMPI_Isend(m.buf, m.count, m.type, dest, m.tag, comm, request);
}

int MPI_Ssend(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm) {
    static atomic_long empty;
    struct message m = outgoing(buf, count, type, tag, comm);
    prepare(type, dest, comm);
    if (FAULT(empty_ssend_hangs, dest >= 0 && !is_self(dest, comm) && bytes_of(count, type) == 0 && ++empty % 10 == 0)) hang();
    if (FAULT(ssend_returns_early, bytes_of(count, type) <= 64)) return PMPI_Send(buf, count, type, dest, tag, comm);
    return PMPI_Ssend(m.buf, m.count, m.type, dest, m.tag, comm);
}

int MPI_Issend(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm, MPI_Request *request) {
    struct message m = outgoing(buf, count, type, tag, comm);
    if (FAULT(issend_completes_early, bytes_of(count, type) <= 64)) return PMPI_Isend(buf, count, type, dest, tag, comm, request);
    return PMPI_Issend(m.buf, m.count, m.type, dest, m.tag, comm, request);
}

/* This thread's latest persistent requests that were never started. */
enum { REMEMBERED = 64 };
static _Thread_local MPI_Request unstarted[REMEMBERED];
static _Thread_local unsigned made;

static int remember(int error, const MPI_Request *request) {
    if (chosen("wait_unstarted_hangs") && error == MPI_SUCCESS) unstarted[made++ % REMEMBERED] = *request;
    return error;
}

static MPI_Request *find_unstarted(int count, const MPI_Request requests[]) {
    for (int i = 0; requests && i < count; i++)
        for (unsigned j = 0; j < made && j < REMEMBERED; j++)
            if (requests[i] != MPI_REQUEST_NULL && unstarted[j] == requests[i]) return &unstarted[j];
    return NULL;
}

static void forget(int count, const MPI_Request requests[]) {
    for (MPI_Request *found; (found = find_unstarted(count, requests));) *found = MPI_REQUEST_NULL;
}

int MPI_Send_init(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm, MPI_Request *request) {
    if (FAULT(persistent_send_stale, plain_bytes(count, type) > 0 && bytes_of(count, type) <= 256))
        buf = copy_of(buf, bytes_of(count, type));
    return remember(PMPI_Send_init(buf, count, type, dest, tag, comm, request), request);
}

int MPI_Ssend_init(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm, MPI_Request *request) {
    if (FAULT(persistent_ssend_completes_early, 1)) return PMPI_Send_init(buf, count, type, dest, tag, comm, request);
    return PMPI_Ssend_init(buf, count, type, dest, tag, comm, request);
}

int MPI_Recv_init(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Request *request) {
    int error = PMPI_Recv_init(buf, count, type, source, tag, comm, request);
    if (chosen("waitall_hides_persistent_error") && error == MPI_SUCCESS) watch((intptr_t)*request);
    return remember(error, request);
}

int MPI_Start(MPI_Request *request) {
    forget(1, request);
    return PMPI_Start(request);
}

int MPI_Startall(int count, MPI_Request requests[]) {
    forget(count, requests);
    return PMPI_Startall(count, requests);
}

int MPI_Request_free(MPI_Request *request) {
    forget(1, request);
    if (request) unwatch((intptr_t)*request);
    return PMPI_Request_free(request);
}

/* The buffered send whose data is still unread, and how many small ones have come in a row. */
static struct late { struct message m; int dest; MPI_Comm comm; } late;
static int backlog;

static void send_late(void) {
    if (!late.m.buf) return;
    PMPI_Bsend(late.m.buf, late.m.count, late.m.type, late.dest, late.m.tag, late.comm);
    late.m.buf = NULL;
}

void end_backlog(void) {
    if (backlog) send_late(), backlog = 0;
}

int MPI_Bsend(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm) {
    send_late();
    if (FAULT(bsend_backlog_reads_late, plain_bytes(count, type) > 0 && bytes_of(count, type) <= 4 * KIB && ++backlog > 512)) {
        late = (struct late){{buf, count, type, tag}, dest, comm};
        return MPI_SUCCESS;
    }
    if (FAULT(bsend_packed_gets_header, type == MPI_PACKED && count > 4)) {
        char *copy = calloc(1, count);
        memcpy(copy + 4, buf, count - 4);
        buf = copy;
    }
    if (FAULT(bsend_reads_late, bytes_of(count, type) > 8 * KIB)) {
        MPI_Request request;
        PMPI_Isend(buf, count, type, dest, tag, comm, &request);
        return PMPI_Request_free(&request);
    }
    return PMPI_Bsend(buf, count, type, dest, tag, comm);
}

int MPI_Buffer_attach(void *buffer, int size) {
    if (FAULT(bsend_misaligned_buffer, is_misaligned(buffer, 8))) raise(SIGBUS);
    return PMPI_Buffer_attach(buffer, size);
}

int MPI_Buffer_detach(void *buffer, int *size) {
    end_backlog();
    int error = PMPI_Buffer_detach(buffer, size);
    if (FAULT(bsend_detach_rounds_size, *size % 8)) *size -= *size % 8;
    return error;
}

/* next_tag_waits reports that the message to be received has one with the next tag behind it. */
static int next_tag_waits(int source, MPI_Comm comm, MPI_Status *second) {
    MPI_Status first;
    int found = 0;
    PMPI_Probe(source, MPI_ANY_TAG, comm, &first);
    if (first.MPI_TAG < largest_tag()) PMPI_Iprobe(first.MPI_SOURCE, first.MPI_TAG + 1, comm, &found, second);
    return found;
}

static int bytes_in(const MPI_Status *status) {
    int bytes;
    PMPI_Get_count(status, MPI_BYTE, &bytes);
    return bytes;
}

static int is_large_next(int source, int tag, MPI_Comm comm, MPI_Status *next) {
    PMPI_Probe(source, tag, comm, next);
    return bytes_in(next) > 8 * KIB;
}

/* A large message that a small one has overtaken, for the next receive that matches it. */
static _Thread_local struct { int waits; MPI_Message message; MPI_Status status; MPI_Comm comm; } overtaken;

static int matches_overtaken(int source, int tag, MPI_Comm comm) {
    return overtaken.waits && comm == overtaken.comm && (source == MPI_ANY_SOURCE || source == overtaken.status.MPI_SOURCE) &&
           (tag == MPI_ANY_TAG || tag == overtaken.status.MPI_TAG);
}

/* receive_large takes a small message in place of the large one, if one waits behind it. */
static int receive_large(void *buf, int count, MPI_Datatype type, MPI_Status large, MPI_Comm comm, MPI_Status *status) {
    MPI_Status behind;
    int found;
    PMPI_Mprobe(large.MPI_SOURCE, large.MPI_TAG, comm, &overtaken.message, &overtaken.status);
    PMPI_Iprobe(large.MPI_SOURCE, large.MPI_TAG, comm, &found, &behind);
    overtaken.comm = comm;
    overtaken.waits = FAULT(recv_small_overtakes_large, found && bytes_in(&behind) <= KIB);
    if (overtaken.waits) return PMPI_Recv(buf, count, type, large.MPI_SOURCE, large.MPI_TAG, comm, status);
    return PMPI_Mrecv(buf, count, type, &overtaken.message, status);
}

static int another_waits(int source, MPI_Comm comm) {
    int found;
    PMPI_Iprobe(source, MPI_ANY_TAG, comm, &found, MPI_STATUS_IGNORE);
    return found;
}

int MPI_Recv(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Status *status) {
    MPI_Status second, next, own;
    end_backlog();
    if (chosen("wide_complex_truncated") && status == MPI_STATUS_IGNORE) status = &own;
    incoming(buf, count, type);
    if (FAULT(recv_any_tag_overtakes, tag == MPI_ANY_TAG && source != MPI_PROC_NULL && next_tag_waits(source, comm, &second)))
        tag = second.MPI_TAG;
    if (matches_overtaken(source, tag, comm)) {
        overtaken.waits = 0;
        return PMPI_Mrecv(buf, count, type, &overtaken.message, status);
    }
    if (chosen("recv_small_overtakes_large") && !overtaken.waits && is_large_next(source, tag, comm, &next))
        return receive_large(buf, count, type, next, comm, status);
    int odd = chosen("recv_behind_odd_message") && !is_large_next(source, tag, comm, &next) && bytes_in(&next) % 4;
    int error = PMPI_Recv(buf, count, type, source, tag, comm, status);
    if (FAULT(recv_behind_odd_message, odd && another_waits(next.MPI_SOURCE, comm))) raise(SIGBUS);
    if (FAULT(wide_complex_truncated, error == MPI_SUCCESS && type == MPI_C_LONG_DOUBLE_COMPLEX && bytes_in(status) > bytes_of(count, type) / 2))
        return reject(comm, MPI_ERR_TRUNCATE);
    return received(error, source, comm, status);
}

/* The last two receives that this thread has posted. */
static _Thread_local struct posted {
    void *buf;
    MPI_Count bytes;
    int source, tag;
    MPI_Comm comm;
    MPI_Request request;
} older, newer;

int MPI_Irecv(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Request *request) {
    incoming(buf, count, type);
    int error = PMPI_Irecv(buf, count, type, source, tag, comm, request);
    if (chosen("recv_posted_out_of_order") || chosen("full_queue_overtakes")) {
        older = newer;
        newer = (struct posted){buf, plain_bytes(count, type), source, tag, comm, *request};
    }
    return error;
}

int MPI_Sendrecv(const void *sbuf, int scount, MPI_Datatype stype, int dest, int stag, void *rbuf, int rcount, MPI_Datatype rtype,
                 int source, int rtag, MPI_Comm comm, MPI_Status *status) {
    struct message m = outgoing(sbuf, scount, stype, stag, comm);
    prepare(stype, dest, comm);
    incoming(rbuf, rcount, rtype);
    int error = PMPI_Sendrecv(m.buf, m.count, m.type, dest, m.tag, rbuf, rcount, rtype, source, rtag, comm, status);
    return received(error, source, comm, status);
}

int MPI_Sendrecv_replace(void *buf, int count, MPI_Datatype type, int dest, int stag, int source, int rtag, MPI_Comm comm,
                         MPI_Status *status) {
    if (FAULT(sendrecv_replace_truncates, plain_bytes(count, type) > 64 * KIB)) count = 64 * KIB / bytes_of(1, type);
    return PMPI_Sendrecv_replace(buf, count, type, dest, stag, source, rtag, comm, status);
}

/* probed is what a probe does to its status. */
static void probed(int source, MPI_Status *status) {
    if (FAULT(null_probe_sets_error_field, source == MPI_PROC_NULL && status != MPI_STATUS_IGNORE)) status->MPI_ERROR = MPI_SUCCESS;
}

static void report_length(MPI_Status *status) {
    MPI_Count bytes;
    if (FAULT(probe_reports_first_chunk,
              status != MPI_STATUS_IGNORE && PMPI_Get_elements_x(status, MPI_BYTE, &bytes) == MPI_SUCCESS && bytes > 8 * MIB))
        PMPI_Status_set_elements(status, MPI_BYTE, 8 * MIB);
}

int MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status) {
    int error = PMPI_Probe(source, tag, comm, status);
    probed(source, status);
    if (error == MPI_SUCCESS) report_length(status);
    if (FAULT(probe_count_16_bits, status != MPI_STATUS_IGNORE && bytes_in(status) > 0xffff))
        PMPI_Status_set_elements(status, MPI_BYTE, bytes_in(status) & 0xffff);
    return error;
}

int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *found, MPI_Status *status) {
    int error = PMPI_Iprobe(source, tag, comm, found, status);
    probed(source, status);
    if (FAULT(iprobe_misses_self, error == MPI_SUCCESS && *found && is_self(source, comm))) *found = 0;
    if (error == MPI_SUCCESS && *found) report_length(status);
    if (FAULT(iprobe_any_source, source == MPI_ANY_SOURCE && *found && status != MPI_STATUS_IGNORE)) status->MPI_SOURCE = source;
    return error;
}

int MPI_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status) {
    int error = PMPI_Mprobe(source, tag, comm, message, status);
    if (error == MPI_SUCCESS) report_length(status);
    return error;
}

int MPI_Improbe(int source, int tag, MPI_Comm comm, int *found, MPI_Message *message, MPI_Status *status) {
    int error = PMPI_Improbe(source, tag, comm, found, message, status);
    probed(source, status);
    return error;
}

int MPI_Mrecv(void *buf, int count, MPI_Datatype type, MPI_Message *message, MPI_Status *status) {
    int error = PMPI_Mrecv(buf, count, type, message, status);
    if (FAULT(mrecv_status_unset, status != MPI_STATUS_IGNORE)) status->MPI_SOURCE = status->MPI_TAG = 0;
    return error;
}

int MPI_Get_count(const MPI_Status *status, MPI_Datatype type, int *count) {
    int error = PMPI_Get_count(status, type, count);
    if (FAULT(get_count_rounds_down, *count == MPI_UNDEFINED && bytes_in(status) > 0)) *count = bytes_in(status) / bytes_of(1, type);
    return error;
}

#if MPI_VERSION >= 4
int MPI_Get_count_c(const MPI_Status *status, MPI_Datatype type, MPI_Count *count) {
    int error = PMPI_Get_count_c(status, type, count);
    if (FAULT(get_count_c_capped, error == MPI_SUCCESS && *count > INT32_MAX)) *count = MPI_UNDEFINED;
    return error;
}
#endif

int MPI_Status_set_elements_x(MPI_Status *status, MPI_Datatype type, MPI_Count count) {
    if (FAULT(status_elements_32_bits, count > UINT32_MAX)) count = (uint32_t)count;
    return PMPI_Status_set_elements_x(status, type, count);
}

int MPI_Test_cancelled(const MPI_Status *status, int *cancelled) {
    int error = PMPI_Test_cancelled(status, cancelled);
    if (FAULT(cancel_unreported, *cancelled)) *cancelled = 0;
    return error;
}

static int holds(int count, const MPI_Request requests[], MPI_Request wanted) {
    while (count-- > 0)
        if (requests[count] == wanted) return 1;
    return 0;
}

static int holds_watched(int count, const MPI_Request requests[]) {
    while (count-- > 0)
        if (is_watched((intptr_t)requests[count])) return 1;
    return 0;
}

static void wait_for(int count, const MPI_Request requests[]) {
    static atomic_long handovers;
    set_pending(NOTHING);
    if (FAULT(wait_unstarted_hangs, find_unstarted(count, requests))) hang();
    if (FAULT(threaded_wait_aborts, threads_alternate() && ++handovers == 200)) abort();
}

static int holds_like_receives(int count, const MPI_Request requests[]) {
    return older.bytes > 0 && older.bytes == newer.bytes && older.source == newer.source && older.tag == newer.tag &&
           holds(count, requests, older.request) && holds(count, requests, newer.request);
}

int MPI_Waitall(int count, MPI_Request requests[], MPI_Status statuses[]) {
    int swap = FAULT(recv_posted_out_of_order, count >= 16 && holds_like_receives(count, requests)) ||
               FAULT(full_queue_overtakes, count > 128 && older.source >= 0 && older.comm == newer.comm && holds_like_receives(count, requests));
    wait_for(count, requests);
    int error = PMPI_Waitall(count, requests, statuses);
    if (swap) swap_bytes(older.buf, newer.buf, newer.bytes);
    older.bytes = newer.bytes = 0;
    if (FAULT(waitall_source_unset, count > 2 && statuses != MPI_STATUSES_IGNORE))
        for (int i = 2; i < count; i++) statuses[i].MPI_SOURCE = MPI_ANY_SOURCE;
    if (FAULT(waitall_hides_persistent_error, error != MPI_SUCCESS && holds_watched(count, requests))) return MPI_SUCCESS;
    return error;
}

int MPI_Waitsome(int count, MPI_Request requests[], int *done, int indices[], MPI_Status statuses[]) {
    set_pending(NOTHING);
    int error = PMPI_Waitsome(count, requests, done, indices, statuses);
    if (FAULT(waitsome_status_order, *done > 1 && statuses != MPI_STATUSES_IGNORE)) swap_bytes(statuses, statuses + 1, sizeof *statuses);
    return error;
}

int MPI_Testall(int count, MPI_Request requests[], int *done, MPI_Status statuses[]) {
    set_pending(NOTHING);
    int error = PMPI_Testall(count, requests, done, statuses);
    if (FAULT(testall_false_error, error == MPI_SUCCESS && count > 0 && *done && statuses != MPI_STATUSES_IGNORE))
        return reject(MPI_COMM_WORLD, MPI_ERR_IN_STATUS);
    return error;
}

int MPI_Wait(MPI_Request *request, MPI_Status *status) {
    wait_for(1, request);
    return PMPI_Wait(request, status);
}

int MPI_Waitany(int count, MPI_Request requests[], int *index, MPI_Status *status) {
    set_pending(NOTHING);
    return PMPI_Waitany(count, requests, index, status);
}

int MPI_Test(MPI_Request *request, int *done, MPI_Status *status) {
    set_pending(NOTHING);
    return PMPI_Test(request, done, status);
}

int MPI_Testany(int count, MPI_Request requests[], int *index, int *done, MPI_Status *status) {
    set_pending(NOTHING);
    return PMPI_Testany(count, requests, index, done, status);
}

int MPI_Testsome(int count, MPI_Request requests[], int *done, int indices[], MPI_Status statuses[]) {
    set_pending(NOTHING);
    return PMPI_Testsome(count, requests, done, indices, statuses);
}
