/* The accumulating calls: every operation and type. */
#include "conformance.h"

enum accumulation { ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, ACCUMULATIONS };
static const char *const accumulation_names[] = {"MPI_Accumulate", "MPI_Get_accumulate", "MPI_Fetch_and_op"};
enum { SLOT = PERIOD * MAX_EXTENT, SLOTS = (MINLOC + 1) * ACCUMULATIONS, FETCHED = 6, LONG_ACCUMULATION = 9216 };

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
            make_terms(&terms[op], type, &ops[op], w->size, FULL_RANGE);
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

/* On more ranks than two, every fourth type has a turn. */
static void accumulate_types(int compound)
{
    for (enum flavour flavour = CREATED; flavour <= ALLOCATED; flavour++) {
        struct window w = open_window(flavour, SLOTS * SLOT, 1);
        int turn = flavour;
        for (const struct type *type = reducible_types(); type->name; type++, turn++)
            if ((type->index_size || type->kind == COMPLEX) == compound && (ranks == 2 || turn / 2 % 4 == 2 * flavour))
                accumulate_type(&w, type, turn / 2 % ranks, turn % 2 ? FENCE : LOCK_ALL);
        close_window(&w);
    }
}

/* Each operation and type again, in each call that has a request, for one element, in pieces, and into every other place. */
static void accumulate_otherwise(const struct window *w, const struct terms *terms, int way)
{
    MPI_Datatype type = terms->type->handle, spread = type;
    int call = way % 4, shape = way / 4 % 3, extent = terms->type->extent, count = shape == 0 ? 1 : shape == 1 ? PERIOD : LONG_ACCUMULATION / extent, step = shape == 1 ? 2 : 1;
    unsigned char *out = new_buffer(count * extent, 0), *got = new_buffer(count * extent, 0), *first = w->base + extent;
    at(array_accumulation_names[call], "%d elements, %d apart, after %s", count, step, flavour_names[w->flavour]);
    if (step > 1) {
        int places[PERIOD];
        for (int i = 0; i < PERIOD; i++)
            places[i] = 1 + step * i;
        MPI_Type_create_indexed_block(count, 1, places, type, &spread), MPI_Type_commit(&spread);
    }
    fill_with_terms(terms, 1, out, count), begin_own(w), fill_with_terms(terms, 0, first, count);
    for (int i = 1; step > 1 && i < count; i++)
        memcpy(first + step * i * extent, terms->of[0] + i * extent, extent);
    end_own(w), begin_epoch(w, LOCK);
    accumulate(w, &(struct accumulating){call, w->next, displacement(w, w->next, step > 1 ? 0 : extent), out, got, count, step > 1 ? 1 : count, type, spread, terms->op->handle});
    end_epoch(w, LOCK), MPI_Barrier(w->comm), begin_own(w);
    for (int i = 0; i < (step > 1 ? count : 1); i++)
        expect_result(terms, 1, first + step * i * extent, i, step > 1 ? 1 : count);
    MPI_Win_unlock(w->rank, w->handle), expect_result(terms, 0, got, 0, call % 2 * count);
    if (step > 1)
        MPI_Type_free(&spread);
    free_buffer(out), free_buffer(got);
}

/* A stack treats a few elements as one word, or as a vector that it takes for aligned. The last ends the window. */
static void accumulate_few(const struct window *w, const struct terms *terms)
{
    static const int counts[] = {2, 4, 9, PERIOD};
    enum { TRIES = ARRAY_ACCUMULATIONS * COUNT(counts) };
    MPI_Datatype type = terms->type->handle;
    int extent = terms->type->extent, places[TRIES + 1] = {(int)w->bytes / extent * extent};
    unsigned char *got = new_buffer(w->bytes, 0);
#define FEW(i) counts[(i) / ARRAY_ACCUMULATIONS]
#define AT_FEW(i) at(array_accumulation_names[(i) % ARRAY_ACCUMULATIONS], "%d elements at offset %d, after %s", FEW(i), places[(i) + 1], flavour_names[w->flavour])
    begin_own(w);
    for (int i = 0; i < TRIES; i++)
        places[i + 1] = places[i] - (FEW(i) + (i == 1)) * extent, fill_with_terms(terms, 0, w->base + places[i + 1], FEW(i));
    end_own(w), begin_epoch(w, LOCK);
    for (int i = 0; i < TRIES; i++) {
        MPI_Aint there = displacement(w, w->next, places[i + 1]);
        AT_FEW(i), accumulate(w, &(struct accumulating){i % ARRAY_ACCUMULATIONS, w->next, there, terms->of[1], got + places[i + 1], FEW(i), FEW(i), type, type, terms->op->handle});
    }
    end_epoch(w, LOCK), MPI_Barrier(w->comm), begin_own(w);
    for (int i = 0; i < TRIES; i++)
        AT_FEW(i), expect_result(terms, 1, w->base + places[i + 1], 0, FEW(i)), expect_result(terms, 0, got + places[i + 1], 0, i % 2 * FEW(i));
    MPI_Win_unlock(w->rank, w->handle), free_buffer(got);
}

static void accumulate_every_way(void)
{
    static struct terms terms;
    struct window windows[SHARED + 1];
    int turn = 0;
    for (enum flavour flavour = CREATED; flavour <= SHARED; flavour++)
        windows[flavour] = open_window(flavour == SHARED && !job.shares_memory ? ALLOCATED : flavour, LONG_ACCUMULATION + 64, 1);
    for (const struct type *type = reducible_types(); type->name; type++)
        for (const struct op *op = predefined_ops(); op->name; op++)
            if (!type->index_size && type->kind != COMPLEX && allows(type, op)) {
                make_terms(&terms, type, op, 2, FULL_RANGE), turn++;
                for (int i = 0; i < 4; i++)
                    accumulate_otherwise(&windows[(turn / 3 + i) % 4], &terms, i + 4 * ((turn + i) % 3));
                if (op->code == SUM || turn % 4 == 0)
                    accumulate_few(&windows[turn / 4 % 4], &terms);
            }
    for (enum flavour flavour = CREATED; flavour <= SHARED; flavour++)
        close_window(&windows[flavour]);
}

static void accumulate_spread_compounds(void)
{
    static struct terms terms;
    struct window w = open_window(CREATED, LONG_ACCUMULATION + 64, 1);
    for (const struct type *type = reducible_types(); type->name; type++)
        for (int call = 0; call < ARRAY_ACCUMULATIONS && (type->index_size || type->kind == COMPLEX); call++)
            if (make_any_terms(&terms, type, 2), AT(array_accumulation_names[call]), !is_avoided())
                accumulate_otherwise(&w, &terms, ARRAY_ACCUMULATIONS + call);
    close_window(&w);
}

static void accumulate_scalars(void) { accumulate_types(0); }
static void accumulate_compounds(void) { accumulate_types(1); }

PART(atomics, operations) { on_a_pair(accumulate_scalars), on_a_pair(accumulate_every_way), accumulate_scalars(); }

/* Pairs and complex numbers are apart, as they crash some stacks. */
PART(atomics, compound) { on_a_pair(accumulate_compounds), accumulate_compounds(); }
PART(atomics, compound_layouts) { on_a_pair(accumulate_spread_compounds); }

/* The word lies among others, at each place within 8 bytes or at the window's end, and differs from the wrong guesses in one end alone. */
static void swap_type(const struct window *w, const struct type *type, int turn, int at_end)
{
    enum { BYTES = 64 };
    int size = type->size, offset = at_end ? BYTES - size : 8 + turn * size % 8;
    uint64_t top = (uint64_t)1 << (8 * size - 1), first = random_of(turn) | top, second = ~first, third = first ^ 0x5a;
    const struct {
        const char *call, *op;
        uint64_t given, compared, after;
    } steps[] = {{"MPI_Compare_and_swap", NULL, second, first ^ top, first}, {"MPI_Compare_and_swap", NULL, second, first ^ 1, first},
                 {"MPI_Compare_and_swap", NULL, second, first, second},      {"MPI_Fetch_and_op", "MPI_REPLACE", third, 0, third},
                 {"MPI_Fetch_and_op", "MPI_NO_OP", first, 0, third}};
    unsigned char want[BYTES];
    uint64_t given[COUNT(steps)], compared[COUNT(steps)], got[COUNT(steps)][2], before_step = first;
    memset(got, 0xa5, sizeof got);
    memcpy(want, pattern(turn), BYTES);
    store_integer(want + offset, size, first);
    begin_own(w);
    memcpy(w->base, want, BYTES);
    end_own(w);
    begin_epoch(w, LOCK_ALL);
    for (int i = 0; i < COUNT(steps); before_step = steps[i++].after) {
        MPI_Aint there = displacement(w, w->next, offset);
        uint64_t expected[2];
        memset(expected, 0xa5, sizeof expected);
        with(type->name, steps[i].op);
        at(steps[i].call, "step %d at offset %d, after %s", i + 1, offset, flavour_names[w->flavour]);
        store_integer(&given[i], size, steps[i].given), store_integer(&compared[i], size, steps[i].compared), store_integer(expected, size, before_step);
        const uint64_t kept[] = {given[i], compared[i]};
        if (steps[i].op)
            MPI_Fetch_and_op(&given[i], got[i], type->handle, w->next, there, i == 3 ? MPI_REPLACE : MPI_NO_OP, w->handle);
        else
            MPI_Compare_and_swap(&given[i], &compared[i], got[i], type->handle, w->next, there, w->handle);
        MPI_Win_flush(w->next, w->handle);
        expect_bytes("what it fetched", got[i], expected, sizeof expected);
        expect("whether its operands are as they were", !memcmp(&given[i], kept, size) && !memcmp(&compared[i], kept + 1, size), 1);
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

/* A stack may hand these to an adapter that knows only integers. */
static void replace_real(const struct window *w, const struct type *type)
{
    const long double values[] = {-1.375, 0x1p-20 + 3, 0x1p70};
    long double given, got;
    begin_own(w), store_real(w->base + 16, type->size, values[0]), end_own(w);
    begin_epoch(w, LOCK_ALL);
    for (int i = 1; i <= COUNT(values); i++) {
        MPI_Op op = i < COUNT(values) ? MPI_REPLACE : MPI_NO_OP;
        with(type->name, op == MPI_NO_OP ? "MPI_NO_OP" : "MPI_REPLACE");
        at("MPI_Fetch_and_op", "step %d, after %s", i, flavour_names[w->flavour]);
        store_real(&given, type->size, values[i % COUNT(values)]);
        MPI_Fetch_and_op(&given, &got, type->handle, w->next, displacement(w, w->next, 16), op, w->handle), MPI_Win_flush(w->next, w->handle);
        expect("whether it fetched the number before", load_real(&got, type->size) == values[i - 1], 1);
    }
    end_epoch(w, LOCK_ALL);
    MPI_Barrier(w->comm);
}

static void swap_types(void)
{
    for (enum flavour flavour = CREATED; flavour <= SHARED; flavour++) {
        struct window w = open_window(flavour, 64, 1);
        int turn = 3 * flavour;
        for (const struct type *type = reducible_types(); type->name; type++)
            if (!type->index_size && (type->kind == SIGNED || type->kind == UNSIGNED || type->kind == BYTE))
                swap_type(&w, type, turn, 0), swap_type(&w, type, turn++, 1);
            else if (type->of_c && type->kind == REAL)
                replace_real(&w, type);
        close_window(&w);
    }
}

PART(atomics, swaps) { on_a_pair(swap_types); }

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

/* A stack may send a short array through the transport's atomics, an element at a time. */
static void fetch_short_arrays(void)
{
    enum { MOST = 40 };
    struct window w = open_window(CREATED, MOST * sizeof(int64_t), sizeof(int64_t));
    int64_t *own = (int64_t *)w.base, ones[MOST], got[2 * MOST];
    with("MPI_INT64_T", "MPI_SUM");
    for (int count = 1; count <= MOST; count += 1 + count / 2) {
        MPI_Datatype spaced;
        MPI_Type_vector(count, 1, 2, MPI_INT64_T, &spaced), MPI_Type_commit(&spaced);
        begin_own(&w);
        for (int i = 0; i < MOST; i++)
            own[i] = below_carry + i, ones[i] = 1, got[2 * i] = got[2 * i + 1] = -1;
        end_own(&w);
        at("MPI_Get_accumulate", "%d elements, fetched to every other", count);
        begin_epoch(&w, LOCK);
        MPI_Get_accumulate(ones, count, MPI_INT64_T, got, 1, spaced, w.next, 0, count, MPI_INT64_T, MPI_SUM, w.handle);
        end_epoch(&w, LOCK);
        for (int i = 0; i < 2 * MOST; i++)
            expect("an element that it fetched", got[i], i % 2 || i >= 2 * count ? -1 : below_carry + i / 2);
        MPI_Type_free(&spaced), MPI_Barrier(w.comm);
    }
    close_window(&w);
}

PART(atomics, short_arrays) { on_a_pair(fetch_short_arrays); }

/* One origin's operations on one place take effect in order, whichever calls make them, and however long they are. */
static void accumulate_in_order(void)
{
    enum { MOST = 3000 };
    static int64_t fives[MOST], threes[MOST], before_sum, at_end;
    for (int i = 0; i < MOST; i++)
        fives[i] = 5, threes[i] = 3;
    for (enum flavour flavour = CREATED; flavour <= ALLOCATED; flavour++) {
        struct window w = open_window(flavour, sizeof fives, sizeof *fives);
        with("MPI_INT64_T", NULL);
        for (int turn = 0; turn < 8; turn++) {
            int first = turn & 1 ? MOST : 1, second = turn & 2 ? MOST : 1;
            enum epoch epoch = turn & 4 ? FENCE : LOCK_ALL;
            at("MPI_Accumulate", "MPI_REPLACE of %d elements and then MPI_PROD of %d, after %s", first, second, epoch_names[epoch]);
            begin_epoch(&w, epoch);
            MPI_Accumulate(fives, first, MPI_INT64_T, w.next, 0, first, MPI_INT64_T, MPI_REPLACE, w.handle);
            MPI_Accumulate(threes, second, MPI_INT64_T, w.next, 0, second, MPI_INT64_T, MPI_PROD, w.handle);
            MPI_Fetch_and_op(threes, &before_sum, MPI_INT64_T, w.next, 0, MPI_SUM, w.handle);
            MPI_Get_accumulate(NULL, 0, MPI_INT64_T, &at_end, 1, MPI_INT64_T, w.next, 0, 1, MPI_INT64_T, MPI_NO_OP, w.handle);
            end_epoch(&w, epoch);
            expect("what was fetched next", before_sum, 15), expect("what was fetched after a sum", at_end, 18);
            MPI_Barrier(w.comm);
        }
        close_window(&w);
    }
}

PART(atomics, order) { on_a_pair(accumulate_in_order); }

/* Longer than the pieces that a stack cuts an accumulation into. */
static void fetch_long_array(MPI_Op op, const char *name)
{
    enum { N = 150001, BYTES = (N * sizeof(int) + 63) / 64 * 64 };
    int *zeros = new_buffer(BYTES, 0), *got = new_buffer(BYTES, 0);
    for (enum flavour flavour = CREATED; flavour <= ALLOCATED; flavour++) {
        struct window w = open_window(flavour, BYTES, 1);
        begin_own(&w), memcpy(w.base, pattern(me), BYTES), end_own(&w);
        with("MPI_INT", name), at("MPI_Get_accumulate", "%d elements, after %s", N, flavour_names[flavour]);
        begin_epoch(&w, LOCK_ALL), MPI_Get_accumulate(zeros, N, MPI_INT, memset(got, BLANK, BYTES), N, MPI_INT, w.next, 0, N, MPI_INT, op, w.handle), end_epoch(&w, LOCK_ALL);
        expect_bytes("what it fetched", got, pattern(after), N * sizeof *got), close_window(&w);
    }
    free_buffer(zeros), free_buffer(got);
}

static void add_to_long_array(void) { fetch_long_array(MPI_SUM, "MPI_SUM"); }
static void read_long_array(void) { fetch_long_array(MPI_NO_OP, "MPI_NO_OP"); }

PART(atomics, long_sum) { on_a_pair(add_to_long_array); }
/* Apart, as it hangs some stacks. */
PART(atomics, long_no_op) { on_a_pair(read_long_array); }
