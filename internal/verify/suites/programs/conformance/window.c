/* Each kind of window, and each kind of synchronisation. */
#include "conformance.h"

const char *const flavour_names[] = {"MPI_Win_create", "MPI_Win_allocate", "MPI_Win_create_dynamic", "MPI_Win_allocate_shared"};
const char *const epoch_names[] = {"MPI_Win_fence", "MPI_Win_start", "MPI_Win_lock", "MPI_Win_lock_all"};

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
    expect("MPI_WIN_SIZE", *bytes, w->flavour == DYNAMIC ? 0 : w->bytes), expect("whether MPI_WIN_BASE is the base", base == (w->flavour == DYNAMIC ? MPI_BOTTOM : w->base), 1);
}

struct window open_window(enum flavour flavour, size_t bytes, int unit)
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

struct window window_over(void *base, size_t bytes, int unit)
{
    struct window w = {.comm = world, .flavour = CREATED, .rank = me, .size = ranks, .next = after, .previous = before, .unit = unit, .bytes = bytes, .base = base};
    MPI_Win_create(base, bytes, unit, MPI_INFO_NULL, world, &w.handle), watch_window(w.handle);
    return w;
}

void close_window(struct window *w)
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

MPI_Aint displacement(const struct window *w, int rank, size_t offset) { return w->origins[rank] + offset / w->unit; }

void begin_own(const struct window *w) { MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->rank, 0, w->handle); }

void end_own(const struct window *w)
{
    MPI_Win_unlock(w->rank, w->handle);
    MPI_Barrier(w->comm);
}

MPI_Group group_of(const struct window *w, int rank)
{
    MPI_Group all, one;
    MPI_Win_get_group(w->handle, &all);
    MPI_Group_incl(all, 1, &rank, &one);
    MPI_Group_free(&all);
    return one;
}

void begin_epoch(const struct window *w, enum epoch epoch)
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

void end_epoch(const struct window *w, enum epoch epoch)
{
    if (epoch == FENCE)
        MPI_Win_fence(MPI_MODE_NOSUCCEED, w->handle);
    else if (epoch == POST_AND_START)
        MPI_Win_complete(w->handle), MPI_Win_wait(w->handle);
    else
        epoch == LOCK ? MPI_Win_unlock(w->next, w->handle) : MPI_Win_unlock_all(w->handle);
}

const char *const array_accumulation_names[] = {"MPI_Accumulate", "MPI_Get_accumulate", "MPI_Raccumulate", "MPI_Rget_accumulate"};

void accumulate(const struct window *w, const struct accumulating *a)
{
    MPI_Request request = MPI_REQUEST_NULL;
#define GIVEN_ARRAY a->out, a->count, a->type
#define TARGET_ARRAY a->target, a->there, a->target_count, a->target_type, a->op, w->handle
    a->call == 0   ? MPI_Accumulate(GIVEN_ARRAY, TARGET_ARRAY)
    : a->call == 1 ? MPI_Get_accumulate(GIVEN_ARRAY, a->got, a->count, a->type, TARGET_ARRAY)
    : a->call == 2 ? MPI_Raccumulate(GIVEN_ARRAY, TARGET_ARRAY, &request)
                   : MPI_Rget_accumulate(GIVEN_ARRAY, a->got, a->count, a->type, TARGET_ARRAY, &request);
    await(&request, MPI_STATUS_IGNORE);
}
