/* Every one-sided call on every layout. The kinds of window and of epoch take turns. */
#include "conformance.h"

/* Those that write come first, and every other one has a request. */
enum remote_call { PUT, RPUT, REPLACE, RREPLACE, SWAP, RSWAP, GET, RGET, FETCH, RFETCH, REMOTE_CALLS };

static const char *const remote_names[] = {"MPI_Put", "MPI_Rput", "MPI_Accumulate",     "MPI_Raccumulate", "MPI_Get_accumulate", "MPI_Rget_accumulate",
                                           "MPI_Get", "MPI_Rget", "MPI_Get_accumulate", "MPI_Rget_accumulate"};

static struct window layout_windows[SHARED + 1];

/* The same side within a window, as far from an alignment, and with its address inside too. */
static struct side side_in_window(struct side s, const struct window *w)
{
    s.start = w->base + (abs(s.model->first) + 256) / 16 * 16 + ((uintptr_t)s.start & 15);
    s.floor = w->base, s.ceiling = w->base + w->bytes, s.type = s.model->type, s.origin = 0;
    return s;
}

static void call_remote(const struct window *w, const struct layout *l, enum remote_call how, const struct side *target, int rank, MPI_Op op)
{
    MPI_Aint there = displacement(w, rank, (unsigned char *)address_of(target, l->block) - w->base);
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Datatype ignored = l->number % 2 && how >= FETCH ? l->in.model->basic->handle : MPI_BYTE;
#define TARGET rank, there, target->count, target->type
    if (how == PUT)
        COUNTED(Put, OUT_BLOCK(l), TARGET, w->handle);
    else if (how == RPUT)
        COUNTED(Rput, OUT_BLOCK(l), TARGET, w->handle, &request);
    else if (how == REPLACE)
        COUNTED(Accumulate, OUT_BLOCK(l), TARGET, op, w->handle);
    else if (how == RREPLACE)
        COUNTED(Raccumulate, OUT_BLOCK(l), TARGET, op, w->handle, &request);
    else if (how == SWAP)
        COUNTED(Get_accumulate, OUT_BLOCK(l), IN_BLOCK(l), TARGET, op, w->handle);
    else if (how == RSWAP)
        COUNTED(Rget_accumulate, OUT_BLOCK(l), IN_BLOCK(l), TARGET, op, w->handle, &request);
    else if (how == GET)
        COUNTED(Get, IN_BLOCK(l), TARGET, w->handle);
    else if (how == RGET)
        COUNTED(Rget, IN_BLOCK(l), TARGET, w->handle, &request);
    else if (how == FETCH)
        COUNTED(Get_accumulate, NULL, 0, ignored, IN_BLOCK(l), TARGET, MPI_NO_OP, w->handle);
    else
        COUNTED(Rget_accumulate, NULL, 0, ignored, IN_BLOCK(l), TARGET, MPI_NO_OP, w->handle, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static int is_accumulation(enum remote_call how) { return how > RPUT && how != GET && how != RGET; }

static int takes_bitwise(const struct basic *basic) { return strstr(basic->name, "INT") || basic->handle == MPI_LONG || basic->handle == MPI_BYTE; }

/* The target began as the other rank's block, and so has the MPI_BXOR of the two. */
static void expect_combined(struct layout *l, int source)
{
    unsigned char *block = l->in.start + l->block * l->in.stride;
    const unsigned char *other = l->images[!source][l->block];
    int i = 0;
    for (uint64_t a, b; i + 8 <= l->in.span; i += 8)
        memcpy(&a, block + i, 8), memcpy(&b, other + i, 8), a ^= b, memcpy(block + i, &a, 8);
    for (; i < l->in.span; i++)
        block[i] ^= other[i];
    expect_block(l, l->block, source, l->block);
}

static void reach_layout(struct layout *l, enum remote_call how)
{
    uint64_t turn = random_of(l->number * REMOTE_CALLS + how);
    const struct window *w = &layout_windows[turn % COUNT(layout_windows)];
    enum epoch epoch = how % 2 ? LOCK + turn / 4 % 2 : turn / 4 % EPOCHS;
    int writes = how < GET, rank = epoch == POST_AND_START || epoch == LOCK || turn / 16 % 4 ? w->next : w->rank, source = rank == w->rank ? me : !me;
    int combines = writes && is_accumulation(how) && takes_bitwise(l->in.model->basic) && (l->has_every_call && how % 2 == 0 ? 1 : turn / 64 % 4);
    struct layout moved = *l;
    struct side *target = writes ? &moved.in : &moved.out;
    at(remote_names[how], "%s%s, after %s and %s", l->name, source == me ? ", on the rank itself" : "", flavour_names[w->flavour], epoch_names[epoch]);
    *target = side_in_window(*target, w);
    begin_own(w);
    writes ? blank_side(target) : (void)memcpy(target->start, l->out.start, target->stride + target->span);
    if (combines || how == SWAP || how == RSWAP)
        memcpy(target->start + l->block * target->stride, l->images[!source][l->block], target->span);
    end_own(w);
    begin_epoch(w, epoch);
    call_remote(w, l, how, target, rank, combines ? MPI_BXOR : MPI_REPLACE);
    if (how == RGET || how == RFETCH)
        expect_block(l, l->block, source, l->block);
    end_epoch(w, epoch);
    if (how == SWAP || how == RSWAP)
        expect_block(l, l->block, !me, l->block);
    MPI_Barrier(w->comm);
    begin_own(w);
    combines ? expect_combined(&moved, source) : expect_block(&moved, l->block, source, l->block);
    MPI_Win_unlock(w->rank, w->handle);
}

static void put_and_get_layout(struct layout *l)
{
    for (enum remote_call how = 0; how < REMOTE_CALLS; how++)
        if (!is_accumulation(how) && begin_call(l, how, remote_names[how]))
            reach_layout(l, how);
}

/* An accumulation takes one basic type, and may need it aligned. */
static void accumulate_layout(struct layout *l)
{
    for (enum remote_call how = 0; how < REMOTE_CALLS; how++)
        if (is_accumulation(how) && l->is_aligned && !strstr(l->name, "struct") && begin_call(l, how, remote_names[how]))
            reach_layout(l, how);
}

static void reach_layouts(void (*check)(struct layout *l))
{
    for (int i = 0; i < COUNT(layout_windows); i++)
        layout_windows[i] = open_window(i, LAYOUT_BYTES + (3 << 19), 1);
    for_each_layout(NO_VIEW, check);
    for (int i = 0; i < COUNT(layout_windows); i++)
        close_window(&layout_windows[i]);
}

static void put_and_get_layouts(void) { reach_layouts(put_and_get_layout); }
static void accumulate_layouts(void) { reach_layouts(accumulate_layout); }

PART(windows, layouts) { on_a_pair(put_and_get_layouts); }
PART(atomics, layouts) { on_a_pair(accumulate_layouts); }
