/* One-sided communication: each kind of window under each kind of synchronisation, and the atomic calls under contention. */
#include "conformance.h"

enum flavour { CREATED, ALLOCATED, DYNAMIC, SHARED };
enum epoch { FENCE, POST_AND_START, LOCK, LOCK_ALL, EPOCHS };

static const char *const flavour_names[] = {"MPI_Win_create", "MPI_Win_allocate", "MPI_Win_create_dynamic", "MPI_Win_allocate_shared"};
static const char *const epoch_names[] = {"MPI_Win_fence", "MPI_Win_start", "MPI_Win_lock", "MPI_Win_lock_all"};

struct window {
    MPI_Win handle;
    MPI_Comm comm;
    enum flavour flavour;
    int rank, size, next, previous, unit;
    size_t bytes;
    unsigned char *base;
    /* What to add to a displacement on each rank. */
    MPI_Aint origins[MAX_RANKS];
};

static void check_attributes(const struct window *w)
{
    const int flavours[] = {MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_DYNAMIC, MPI_WIN_FLAVOR_SHARED};
    int found[4] = {0}, *unit, *flavour;
    MPI_Aint *bytes;
    void *base;
    at("MPI_Win_get_attr", "after %s", flavour_names[w->flavour]);
    MPI_Win_get_attr(w->handle, MPI_WIN_BASE, &base, &found[0]), MPI_Win_get_attr(w->handle, MPI_WIN_SIZE, &bytes, &found[1]);
    MPI_Win_get_attr(w->handle, MPI_WIN_DISP_UNIT, &unit, &found[2]), MPI_Win_get_attr(w->handle, MPI_WIN_CREATE_FLAVOR, &flavour, &found[3]);
    if (!expect("whether it has the predefined attributes", found[0] && found[1] && found[2] && found[3], 1))
        return;
    expect("MPI_WIN_CREATE_FLAVOR", *flavour, flavours[w->flavour]), expect("MPI_WIN_DISP_UNIT", *unit, w->unit);
    if (w->flavour != DYNAMIC)
        expect("MPI_WIN_SIZE", *bytes, w->bytes), expect("whether MPI_WIN_BASE is the base", base == w->base, 1);
}

/* A shared window is of the ranks of one host. */
static struct window open_window(enum flavour flavour, size_t bytes, int unit)
{
    struct window w = {.flavour = flavour, .bytes = bytes, .unit = flavour == DYNAMIC ? 1 : unit};
    with(NULL, NULL);
    at(flavour_names[flavour], "%lu bytes", (unsigned long)bytes);
    flavour == SHARED ? MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &w.comm) : MPI_Comm_dup(world, &w.comm);
    MPI_Comm_rank(w.comm, &w.rank), MPI_Comm_size(w.comm, &w.size);
    w.next = (w.rank + 1) % w.size, w.previous = (w.rank + w.size - 1) % w.size;
    if (flavour == CREATED) {
        MPI_Win_create(w.base = new_buffer(bytes, 0), bytes, unit, MPI_INFO_NULL, w.comm, &w.handle);
    } else if (flavour == DYNAMIC) {
        MPI_Aint address;
        MPI_Win_create_dynamic(MPI_INFO_NULL, w.comm, &w.handle);
        MPI_Win_attach(w.handle, w.base = new_buffer(bytes, 0), bytes);
        MPI_Get_address(w.base, &address);
        MPI_Allgather(&address, 1, MPI_AINT, w.origins, 1, MPI_AINT, w.comm);
    } else {
        (flavour == SHARED ? MPI_Win_allocate_shared : MPI_Win_allocate)(bytes, unit, MPI_INFO_NULL, w.comm, &w.base, &w.handle);
        expect("the base's distance from a double's alignment", (uintptr_t)w.base % __alignof__(double), 0);
    }
    watch_window(w.handle);
    check_attributes(&w);
    return w;
}

static void close_window(struct window *w)
{
    with(NULL, NULL);
    at("MPI_Win_free", "after %s", flavour_names[w->flavour]);
    MPI_Barrier(w->comm);
    if (w->flavour == DYNAMIC)
        MPI_Win_detach(w->handle, w->base);
    MPI_Win_free(&w->handle);
    if (w->flavour == CREATED || w->flavour == DYNAMIC)
        free_buffer(w->base);
    MPI_Comm_free(&w->comm);
}

static MPI_Aint displacement(const struct window *w, int rank, size_t offset) { return w->origins[rank] + offset / w->unit; }

/* Loads and stores of a rank's own window go between these two, outside any other epoch. */
static void begin_own(const struct window *w) { MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->rank, 0, w->handle); }

static void end_own(const struct window *w)
{
    MPI_Win_unlock(w->rank, w->handle);
    MPI_Barrier(w->comm);
}

static MPI_Group group_of(const struct window *w, int rank)
{
    MPI_Group all, one;
    MPI_Win_get_group(w->handle, &all);
    MPI_Group_incl(all, 1, &rank, &one);
    MPI_Group_free(&all);
    return one;
}

/* An epoch in which each rank reaches the next. */
static void begin_epoch(const struct window *w, enum epoch epoch)
{
    if (epoch == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, w->handle);
    } else if (epoch == POST_AND_START) {
        MPI_Group origin = group_of(w, w->previous), target = group_of(w, w->next);
        MPI_Win_post(origin, 0, w->handle), MPI_Win_start(target, 0, w->handle);
        MPI_Group_free(&origin), MPI_Group_free(&target);
    } else {
        epoch == LOCK ? MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->handle) : MPI_Win_lock_all(0, w->handle);
    }
}

static void end_epoch(const struct window *w, enum epoch epoch)
{
    if (epoch == FENCE)
        MPI_Win_fence(MPI_MODE_NOSUCCEED, w->handle);
    else if (epoch == POST_AND_START)
        MPI_Win_complete(w->handle), MPI_Win_wait(w->handle);
    else
        epoch == LOCK ? MPI_Win_unlock(w->next, w->handle) : MPI_Win_unlock_all(w->handle);
}

/* The pieces of a window. Each is written by one transfer and read by another. */
static const int piece_sizes[] = {1, 3, 8, 61, 1021, 9001, 70001};
/* FIRST_OFFSET is a multiple of every unit. */
enum { FIRST_OFFSET = 24, PIECES = COUNT(piece_sizes), STRIDED = 2501, WINDOW_BYTES = 112000 };

static size_t piece_offset(const struct window *w, int piece)
{
    size_t offset = 2 * FIRST_OFFSET + 3 * STRIDED * sizeof(int);
    for (int i = 0; i < piece; i++)
        offset += piece_sizes[i] + 26;
    return offset / w->unit * w->unit;
}

/* Under the passive kinds of epoch, every other transfer has a request. */
static void transfer(const struct window *w, enum epoch epoch, int puts, unsigned char *local, MPI_Datatype strided)
{
    for (int i = 0; i <= PIECES; i++) {
        size_t offset = i < PIECES ? piece_offset(w, i) : FIRST_OFFSET;
        MPI_Datatype type = i < PIECES ? MPI_BYTE : strided;
        MPI_Aint there = displacement(w, w->next, offset);
        int count = i < PIECES ? piece_sizes[i] : 1;
        MPI_Request request = MPI_REQUEST_NULL;
        if (epoch >= LOCK && (i + epoch) % 2)
            puts ? MPI_Rput(local + offset, count, type, w->next, there, count, type, w->handle, &request)
                 : MPI_Rget(local + offset, count, type, w->next, there, count, type, w->handle, &request);
        else
            puts ? MPI_Put(local + offset, count, type, w->next, there, count, type, w->handle)
                 : MPI_Get(local + offset, count, type, w->next, there, count, type, w->handle);
        await(&request, MPI_STATUS_IGNORE);
    }
}

static unsigned char *image_of(const struct window *w, unsigned message)
{
    unsigned char *image = new_buffer(WINDOW_BYTES, 0);
    for (int i = 0; i < PIECES; i++)
        memcpy(image + piece_offset(w, i), pattern(message) + piece_offset(w, i), piece_sizes[i]);
    for (size_t i = 0, offset = FIRST_OFFSET; i < STRIDED; i++, offset += 3 * sizeof(int))
        memcpy(image + offset, pattern(message) + offset, 2 * sizeof(int));
    return image;
}

static void put_and_get(const struct window *w, enum epoch epoch, MPI_Datatype strided)
{
    unsigned first = new_messages(MAX_RANKS);
    unsigned char *out = memcpy(new_buffer(WINDOW_BYTES, 0), pattern(first + w->rank), WINDOW_BYTES), *in = new_buffer(WINDOW_BYTES, 0);
    unsigned char *arrived = image_of(w, first + w->previous), *sent = image_of(w, first + w->rank);
    with("MPI_BYTE", NULL);
    at("MPI_Put", "after %s and %s, in units of %d", flavour_names[w->flavour], epoch_names[epoch], w->unit);
    begin_own(w);
    memset(w->base, BLANK, WINDOW_BYTES);
    end_own(w);
    begin_epoch(w, epoch);
    transfer(w, epoch, 1, out, strided);
    if (epoch == LOCK_ALL) { /* The buffer is the caller's again. */
        MPI_Win_flush_local(w->next, w->handle);
        memset(out, BLANK, WINDOW_BYTES);
    }
    end_epoch(w, epoch);
    if (epoch >= LOCK)
        MPI_Barrier(w->comm);
    else /* No lock is needed after these, and one could finish what they have left undone. */
        expect_bytes("the window", w->base, arrived, WINDOW_BYTES), MPI_Barrier(w->comm);
    begin_own(w);
    expect_bytes("the window", w->base, arrived, WINDOW_BYTES);
    end_own(w);

    at("MPI_Get", "after %s and %s, in units of %d", flavour_names[w->flavour], epoch_names[epoch], w->unit);
    begin_epoch(w, epoch);
    transfer(w, epoch, 0, in, strided);
    if (epoch >= LOCK) {
        epoch == LOCK ? MPI_Win_flush(w->next, w->handle) : MPI_Win_flush_all(w->handle);
        expect_bytes("what was flushed", in, sent, WINDOW_BYTES);
    }
    end_epoch(w, epoch);
    expect_bytes("what was fetched", in, sent, WINDOW_BYTES);
    MPI_Barrier(w->comm);
    free_buffer(out), free_buffer(in), free_buffer(arrived), free_buffer(sent);
}

static void transfer_in(enum flavour flavour)
{
    MPI_Datatype strided;
    MPI_Type_vector(STRIDED, 2, 3, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    static const int units[] = {1, 8, 12};
    for (int i = 0; i < (flavour == DYNAMIC ? 1 : COUNT(units)); i++) {
        struct window w = open_window(flavour, WINDOW_BYTES, units[i]);
        for (enum epoch epoch = i == 2; epoch < EPOCHS; epoch += i ? 2 : 1)
            put_and_get(&w, epoch, strided);
        close_window(&w);
    }
    MPI_Type_free(&strided);
}

PART(windows, created) { transfer_in(CREATED); }
PART(windows, allocated) { transfer_in(ALLOCATED); }
PART(windows, dynamic) { transfer_in(DYNAMIC); }

/* The ranks' parts lie side by side, whatever their sizes, and each can load what another has stored. */
static void load_and_store(void)
{
    MPI_Comm host;
    MPI_Win window;
    unsigned char *own, *next = NULL;
    int rank, size;
#define SHARE_OF(rank) ((rank) == 1 ? 0 : 4100 * (rank) + 12)
    at("MPI_Win_allocate_shared", "with parts of uneven sizes");
    MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &rank), MPI_Comm_size(host, &size);
    MPI_Win_allocate_shared(SHARE_OF(rank), 4, MPI_INFO_NULL, host, &own, &window);
    watch_window(window);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    if (SHARE_OF(rank))
        memcpy(own, pattern(rank), SHARE_OF(rank));
    MPI_Win_sync(window), MPI_Barrier(host), MPI_Win_sync(window);
    for (int peer = 0; peer < size; peer++) {
        unsigned char *theirs;
        MPI_Aint bytes;
        int unit;
        at("MPI_Win_shared_query", "of rank %d", peer);
        MPI_Win_shared_query(window, peer, &bytes, &unit, &theirs);
        if (!expect("the size", bytes, SHARE_OF(peer)) || !bytes)
            continue;
        expect("the unit", unit, 4);
        expect("the gap before its part", next ? theirs - next : 0, 0);
        expect_bytes("its part", theirs, pattern(peer), bytes);
        next = theirs + bytes;
    }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window), MPI_Comm_free(&host);
}

PART(windows, shared)
{
    transfer_in(SHARED);
    load_and_store();
}

enum accumulation { ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, ACCUMULATIONS };
static const char *const accumulation_names[] = {"MPI_Accumulate", "MPI_Get_accumulate", "MPI_Fetch_and_op"};
enum { SLOT = PERIOD * MAX_EXTENT, SLOTS = (MINLOC + 1) * ACCUMULATIONS, FETCHED = 6 };

static int count_for(enum accumulation how) { return how == FETCH_AND_OP ? FETCHED : PERIOD; }

/* The target holds the first terms. All ranks add theirs by MPI_Accumulate at once, and its neighbour alone by the calls that fetch. */
static void accumulate_type(const struct window *w, const struct type *type, int target, enum epoch epoch)
{
    static struct terms terms[MINLOC + 1];
    const struct op *ops = predefined_ops();
    int contributor = (w->rank + w->size - target) % w->size;
    unsigned char *fetched = new_buffer(SLOTS * SLOT, 0);
    for (int op = 0; op <= MINLOC; op++)
        if (allows(type, &ops[op]))
            make_terms(&terms[op], type, &ops[op], w->size);
#define EACH_SLOT for (int slot = 0, op = 0, how = 0; slot < SLOTS; slot++, op = slot / ACCUMULATIONS, how = slot % ACCUMULATIONS) if (allows(type, &ops[op]))
    begin_own(w);
    EACH_SLOT memcpy(w->base + slot * SLOT, terms[op].of[0], count_for(how) * type->extent);
    end_own(w);
    begin_epoch(w, epoch);
    EACH_SLOT {
        const unsigned char *out = terms[op].of[contributor];
        MPI_Aint there = displacement(w, target, slot * SLOT);
        MPI_Datatype handle = type->handle;
        with(type->name, ops[op].name);
        at(accumulation_names[how], "after %s and %s", flavour_names[w->flavour], epoch_names[epoch]);
        if (how == ACCUMULATE && contributor)
            MPI_Accumulate(out, PERIOD, handle, target, there, PERIOD, handle, ops[op].handle, w->handle);
        if (how == GET_ACCUMULATE && contributor == 1)
            MPI_Get_accumulate(out, PERIOD, handle, fetched + slot * SLOT, PERIOD, handle, target, there, PERIOD, handle, ops[op].handle, w->handle);
        for (int i = 0; how == FETCH_AND_OP && contributor == 1 && i < FETCHED * type->extent; i += type->extent)
            MPI_Fetch_and_op(out + i, fetched + slot * SLOT + i, handle, target, there + i, ops[op].handle, w->handle);
    }
    end_epoch(w, epoch);
    MPI_Barrier(w->comm);
    begin_own(w);
    EACH_SLOT {
        with(type->name, ops[op].name);
        at(accumulation_names[how], "%s, after %s and %s", contributor ? "what it fetched" : "the target", flavour_names[w->flavour], epoch_names[epoch]);
        if (contributor == 0)
            expect_result(&terms[op], how == ACCUMULATE ? w->size - 1 : 1, w->base + slot * SLOT, 0, count_for(how));
        else if (contributor == 1 && how != ACCUMULATE)
            expect_result(&terms[op], 0, fetched + slot * SLOT, 0, count_for(how));
    }
    MPI_Win_unlock(w->rank, w->handle);
    free_buffer(fetched);
}

static void accumulate_types(int compound)
{
    for (enum flavour flavour = CREATED; flavour <= ALLOCATED; flavour++) {
        struct window w = open_window(flavour, SLOTS * SLOT, 1);
        int turn = flavour;
        for (const struct type *type = reducible_types(); type->name; type++, turn++)
            if ((type->index_size || type->kind == COMPLEX) == compound && (type->of_c || type->index_size || turn % 2))
                accumulate_type(&w, type, turn % ranks, turn % 2 ? FENCE : LOCK_ALL);
        close_window(&w);
    }
}

PART(atomics, operations) { accumulate_types(0); }

/* Pairs and complex numbers are apart, as they crash some stacks. */
PART(atomics, compound) { accumulate_types(1); }

/* The word lies among others, at each place within 8 bytes, and differs from the wrong guesses in one end alone. */
static void swap_type(const struct window *w, const struct type *type, int turn)
{
    enum { BYTES = 32 };
    int size = type->size, offset = 8 + turn * size % 8;
    uint64_t top = (uint64_t)1 << (8 * size - 1), first = random_of(turn) | top, second = ~first, third = first ^ 0x5a;
    const struct {
        const char *call, *op;
        uint64_t given, compared, after;
    } steps[] = {{"MPI_Compare_and_swap", NULL, second, first ^ top, first}, {"MPI_Compare_and_swap", NULL, second, first ^ 1, first},
                 {"MPI_Compare_and_swap", NULL, second, first, second},      {"MPI_Fetch_and_op", "MPI_REPLACE", third, 0, third},
                 {"MPI_Fetch_and_op", "MPI_NO_OP", first, 0, third}};
    unsigned char want[BYTES];
    uint64_t given[COUNT(steps)], compared[COUNT(steps)], got[COUNT(steps)][2] = {{0}}, before_step = first;
    memcpy(want, pattern(turn), BYTES);
    store_integer(want + offset, size, first);
    begin_own(w);
    memcpy(w->base, want, BYTES);
    end_own(w);
    begin_epoch(w, LOCK_ALL);
    for (int i = 0; i < COUNT(steps); before_step = steps[i++].after) {
        MPI_Aint there = displacement(w, w->next, offset);
        uint64_t expected[2] = {0};
        with(type->name, steps[i].op);
        at(steps[i].call, "step %d at offset %d, after %s", i + 1, offset, flavour_names[w->flavour]);
        store_integer(&given[i], size, steps[i].given), store_integer(&compared[i], size, steps[i].compared), store_integer(expected, size, before_step);
        if (steps[i].op)
            MPI_Fetch_and_op(&given[i], got[i], type->handle, w->next, there, i == 3 ? MPI_REPLACE : MPI_NO_OP, w->handle);
        else
            MPI_Compare_and_swap(&given[i], &compared[i], got[i], type->handle, w->next, there, w->handle);
        MPI_Win_flush(w->next, w->handle);
        expect_bytes("what it fetched", got[i], expected, sizeof expected);
    }
    end_epoch(w, LOCK_ALL);
    MPI_Barrier(w->comm);
    with(type->name, NULL);
    at("MPI_Compare_and_swap", "at offset %d, after %s", offset, flavour_names[w->flavour]);
    store_integer(want + offset, size, third);
    begin_own(w);
    expect_bytes("the window", w->base, want, BYTES);
    MPI_Win_unlock(w->rank, w->handle);
}

PART(atomics, swaps)
{
    for (enum flavour flavour = CREATED; flavour <= ALLOCATED; flavour++) {
        struct window w = open_window(flavour, 64, 1);
        int turn = 3 * flavour;
        for (const struct type *type = reducible_types(); type->name; type++)
            if (type->of_c && (type->kind == SIGNED || type->kind == UNSIGNED || type->kind == BYTE))
                swap_type(&w, type, turn++);
        close_window(&w);
    }
}

/* All ranks work on these at once, on rank 0. The 64-bit ones start just below a carry into their upper half. */
struct contended {
    int64_t tickets, swapped, sum;
    double real_sum;
    int32_t small_tickets, locked;
    uint8_t bytes[MAX_RANKS];
    int32_t latest[MAX_RANKS];
};

#define AT_FIELD(w, field) displacement(w, 0, offsetof(struct contended, field))
enum { ROUNDS = 24 };
static const int64_t below_carry = 0xfffffff0;

static void contend(const struct window *w, int64_t ticket_sums[2])
{
    static const int64_t one = 1;
    static const int32_t small_one = 1;
    static const uint8_t byte_one = 1;
    static const double real_one = 1;
    int64_t tickets[ROUNDS], guess = below_carry;
    int32_t small_tickets[ROUNDS], numbers[ROUNDS];
    MPI_Win_lock_all(0, w->handle);
    for (int i = 0; i < ROUNDS; i++) {
        numbers[i] = i + 1;
        MPI_Fetch_and_op(&one, &tickets[i], MPI_INT64_T, 0, AT_FIELD(w, tickets), MPI_SUM, w->handle);
        MPI_Get_accumulate(&small_one, 1, MPI_INT, &small_tickets[i], 1, MPI_INT, 0, AT_FIELD(w, small_tickets), 1, MPI_INT, MPI_SUM, w->handle);
        MPI_Accumulate(&one, 1, MPI_INT64_T, 0, AT_FIELD(w, sum), 1, MPI_INT64_T, MPI_SUM, w->handle);
        MPI_Accumulate(&real_one, 1, MPI_DOUBLE, 0, AT_FIELD(w, real_sum), 1, MPI_DOUBLE, MPI_SUM, w->handle);
        MPI_Accumulate(&byte_one, 1, MPI_UINT8_T, 0, AT_FIELD(w, bytes) + w->rank, 1, MPI_UINT8_T, MPI_SUM, w->handle);
        /* One origin's accumulations keep their order. */
        MPI_Accumulate(&numbers[i], 1, MPI_INT, 0, AT_FIELD(w, latest) + 4 * w->rank, 1, MPI_INT, MPI_REPLACE, w->handle);
        if (i % 4 == 0)
            MPI_Win_flush(0, w->handle);
    }
    /* A try fails only if another rank's has succeeded, which bounds them. */
    for (int done = 0, tries = 0; done < ROUNDS / 4 && tries < ROUNDS * w->size; tries++) {
        int64_t next = guess + 5, found;
        MPI_Compare_and_swap(&next, &guess, &found, MPI_INT64_T, 0, AT_FIELD(w, swapped), w->handle);
        MPI_Win_flush(0, w->handle);
        done += found == guess, guess = found == guess ? next : found;
    }
    MPI_Win_unlock_all(w->handle);
    for (int i = 0; i < ROUNDS; i++)
        ticket_sums[0] += tickets[i] - below_carry, ticket_sums[1] += small_tickets[i];
    MPI_Barrier(w->comm);
    for (int i = 0; i < ROUNDS / 4; i++) {
        int32_t value;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, w->handle);
        MPI_Get(&value, 1, MPI_INT, 0, AT_FIELD(w, locked), 1, MPI_INT, w->handle);
        MPI_Win_flush(0, w->handle);
        pause_for(0.0001);
        value++;
        MPI_Put(&value, 1, MPI_INT, 0, AT_FIELD(w, locked), 1, MPI_INT, w->handle);
        MPI_Win_unlock(0, w->handle);
    }
}

static void contend_in(enum flavour flavour)
{
    struct window w = open_window(flavour, sizeof(struct contended), 1);
    struct contended c = {.tickets = below_carry, .swapped = below_carry, .sum = below_carry};
    int64_t ticket_sums[2] = {0, 0}, all = ROUNDS * w.size;
    begin_own(&w);
    memcpy(w.base, &c, sizeof c);
    end_own(&w);
#define AT_CONTENDED(call, type, op) with(type, op), at(call, "by %d ranks at once, after %s", w.size, flavour_names[flavour])
    AT_CONTENDED("MPI_Win_flush", NULL, NULL);
    contend(&w, ticket_sums);
    MPI_Allreduce(MPI_IN_PLACE, ticket_sums, 2, MPI_INT64_T, MPI_SUM, w.comm);
    begin_own(&w);
    memcpy(&c, w.base, sizeof c);
    MPI_Win_unlock(w.rank, w.handle);
    if (w.rank == 0) {
        AT_CONTENDED("MPI_Fetch_and_op", "MPI_INT64_T", "MPI_SUM");
        expect("the counter", c.tickets, below_carry + all), expect("the sum of what was fetched", ticket_sums[0], all * (all - 1) / 2);
        AT_CONTENDED("MPI_Get_accumulate", "MPI_INT", "MPI_SUM");
        expect("the counter", c.small_tickets, all), expect("the sum of what was fetched", ticket_sums[1], all * (all - 1) / 2);
        AT_CONTENDED("MPI_Accumulate", NULL, "MPI_SUM");
        expect("the MPI_INT64_T", c.sum, below_carry + all), expect("the MPI_DOUBLE", (long long)c.real_sum, all);
        for (int rank = 0; rank < w.size; rank++)
            expect("a rank's own MPI_UINT8_T", c.bytes[rank], ROUNDS), expect("the last of a rank's replacements", c.latest[rank], ROUNDS);
        AT_CONTENDED("MPI_Compare_and_swap", "MPI_INT64_T", NULL);
        expect("the counter", c.swapped, below_carry + 5 * all / 4);
        AT_CONTENDED("MPI_Win_lock", NULL, NULL);
        expect("a counter under the exclusive lock", c.locked, all / 4);
    }
    close_window(&w);
}

PART(atomics, contention)
{
    for (enum flavour flavour = CREATED; flavour <= SHARED; flavour++)
        contend_in(flavour);
}

/* Long, strided, and with requests. */
PART(atomics, arrays)
{
    enum { N = 9001 };
    struct window w = open_window(ALLOCATED, 2 * N * sizeof(double), sizeof(double));
    double *own = (double *)w.base, *out = new_buffer(N * sizeof *out, 0), *got = new_buffer(N * sizeof *got, 0);
    MPI_Datatype spaced;
    MPI_Request request;
    MPI_Type_vector(N, 1, 2, MPI_DOUBLE, &spaced);
    MPI_Type_commit(&spaced);
    begin_own(&w);
    for (int i = 0; i < N; i++)
        own[2 * i] = own[2 * i + 1] = out[i] = i + 1;
    end_own(&w);
    with("MPI_DOUBLE", "MPI_SUM");
    at("MPI_Raccumulate", "%d elements, to every other", N);
    begin_epoch(&w, LOCK_ALL);
    MPI_Raccumulate(out, N, MPI_DOUBLE, w.next, 1, 1, spaced, MPI_SUM, w.handle, &request);
    await(&request, MPI_STATUS_IGNORE);
    MPI_Accumulate(out, N, MPI_DOUBLE, w.next, 1, 1, spaced, MPI_SUM, w.handle);
    MPI_Win_flush(w.next, w.handle);
    at("MPI_Rget_accumulate", "%d elements, after two accumulations", N);
    MPI_Rget_accumulate(out, N, MPI_DOUBLE, got, N, MPI_DOUBLE, w.next, 1, 1, spaced, MPI_SUM, w.handle, &request);
    await(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < N; i++)
        expect("an element that it fetched", (long long)got[i], 3 * (i + 1));
    MPI_Win_flush(w.next, w.handle);
    with("MPI_DOUBLE", "MPI_REPLACE");
    at("MPI_Get_accumulate", "%d elements, swapped and swapped back", N);
    double *swapped = new_buffer(N * sizeof *swapped, 0);
    MPI_Get_accumulate(got, N, MPI_DOUBLE, swapped, N, MPI_DOUBLE, w.next, 0, N, MPI_DOUBLE, MPI_REPLACE, w.handle);
    MPI_Win_flush(w.next, w.handle);
    MPI_Get_accumulate(swapped, N, MPI_DOUBLE, out, N, MPI_DOUBLE, w.next, 0, N, MPI_DOUBLE, MPI_REPLACE, w.handle);
    MPI_Win_flush(w.next, w.handle);
    expect_bytes("what came back", out, got, N * sizeof *got);
    free_buffer(swapped);
    with("MPI_DOUBLE", "MPI_NO_OP");
    at("MPI_Get_accumulate", "%d elements", N);
    MPI_Get_accumulate(NULL, 0, MPI_DOUBLE, got, N, MPI_DOUBLE, w.next, 0, N, MPI_DOUBLE, MPI_NO_OP, w.handle);
    end_epoch(&w, LOCK_ALL);
    for (int i = 0; i < N; i++)
        expect("an element", (long long)got[i], (i % 2 ? 4 : 1) * (i / 2 + 1));
    MPI_Type_free(&spaced);
    free_buffer(out), free_buffer(got);
    close_window(&w);
}
