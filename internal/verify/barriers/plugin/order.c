/* The memory model: how fences, annotations and dependencies grow a thread's views, and what loads and stores pass on. */
#include <stdlib.h>

#include "model.h"

struct thread *new_thread(void)
{
    struct thread *t = calloc(1, sizeof *t);

    if (job->thread_count == MAX_THREADS)
        stop_tracing("the job has had more than 64 threads");
    else
        t->id = job->thread_count++;
    t->history = &job->histories[t->id];
    acquire_from_kernel(t);
    return t;
}

static moment tick(struct thread *t)
{
    if (t->history->now == UINT32_MAX - 1)
        stop_tracing("a thread has made more than 4 billion accesses");
    *use_of(t->id, ++t->history->now) = 0;
    return t->history->now;
}

static void add_past_loads(const struct thread *t, struct view *view)
{
    join(view, &t->past_loads);
    join(view, &t->next_loads);
    view->of[t->id].loads = t->history->now;
}

static void add_past_stores(const struct thread *t, struct view *view)
{
    join(view, &t->past_stores);
    join(view, &t->next_stores);
    view->of[t->id].stores = t->history->now;
}

/* Orders the sources before whatever the view belongs to. `use` says what that means for the loads themselves. */
static bool add_sources(struct thread *t, struct view *view, taint sources, enum use use)
{
    const struct source *all = t->dependencies.sources;
    bool grown = false;

    FOR_EACH_SOURCE(i, sources & ~READ_STORES) {
        if (use & FED_A_STORE & ~*use_of(t->id, all[i].time))
            t->history->fed[all[i].time % USES] = t->history->now + 1;
        *use_of(t->id, all[i].time) |= use;
    }
    FOR_EACH_SOURCE(i, sources & READ_STORES)
        grown |= join_store(view, all[i].store);
    return grown;
}

static void acquire_view(struct thread *t, const struct view *view)
{
    join(&t->next_loads, view);
    if (join(&t->next_stores, view))
        t->snapshot = 0;
}

void order_fence(struct thread *t, struct instruction *fence)
{
    /* Private stores have no time of their own, so this tells those before the fence from those after. */
    if (fence->order & STORE_STORE)
        tick(t);
    if (fence->order & AFTER_BRANCH)
        join(&t->next_loads, &t->past_branches);
    if (fence->order & LOAD_LOAD)
        add_past_loads(t, &t->next_loads);
    if (fence->order & LOAD_STORE)
        add_past_loads(t, &t->next_stores);
    if (fence->order & STORE_LOAD)
        add_past_stores(t, &t->next_loads);
    if (fence->order & STORE_STORE) {
        add_past_stores(t, &t->next_stores);
        t->after_store_fence = true;
    }
    if (fence->order & LOAD_LOAD && fence->order & LOAD_STORE)
        t->dependencies.live &= t->reservation.own_bit;
    t->last_fence = (struct fence){t->history->now, site_of(t, fence, false)};
    t->snapshot = 0;
}

/* A branch or an address depends on the sources, and no later store is made on speculation. */
void order_control(struct thread *t, taint sources)
{
    struct dependencies *d = &t->dependencies;

    if (!(sources &= ~d->controlling))
        return;
    if (add_sources(t, &t->past_branches, sources, BEFORE_LATER_STORES) && join(&t->next_stores, &t->past_branches))
        t->snapshot = 0;
    d->controlling |= sources;
    d->live &= ~sources | READ_STORES | t->reservation.own_bit;
}

void release_to_kernel(struct thread *t)
{
    add_past_loads(t, &job->kernel);
    add_past_stores(t, &job->kernel);
}

void acquire_from_kernel(struct thread *t) { acquire_view(t, &job->kernel); }

static void learn(struct thread *t, struct store store, site_id site)
{
    const struct snapshot *snapshot = snapshot_of(store);

    if (join_store(&t->past_loads, store) || store.time > t->known[store.thread])
        t->history->signals[t->history->signal_count++ % SIGNALS] = (struct signal){store, t->history->now, site};
    if (store.time <= t->known[store.thread])
        return;
    for (unsigned i = 0; snapshot && i < job->thread_count; i++)
        if (t->known[i] < snapshot->known[i])
            t->known[i] = snapshot->known[i];
    t->known[store.thread] = store.time;
    t->snapshot = 0;
}

static uint8_t bytes_loaded_by(const struct word *word, int thread)
{
    uint8_t bytes = 0;

    for (int i = 0; i < LOADS_PER_WORD; i++)
        bytes |= word->loads[i].thread == thread ? word->loads[i].bytes : 0;
    return bytes;
}

/* The load replaces its thread's earlier ones of these bytes. In a full word it takes in another of them, or else pushes out any. */
static void record_load(struct word *word, struct load load)
{
    struct load *free_place = NULL, *own = NULL;

    for (struct load *other = word->loads; other < word->loads + LOADS_PER_WORD; other++) {
        if (other->thread == load.thread && (other->bytes &= ~load.bytes))
            own = other;
        if (!other->bytes)
            free_place = other;
    }
    if (!free_place && own)
        load.bytes |= own->bytes;
    *(free_place ? free_place : own ? own : &word->loads[load.time % LOADS_PER_WORD]) = load;
}

/* Returns the stores that the value depends on. */
static taint read_word(struct thread *t, const struct access *access)
{
    uint8_t fresh = access->bytes & ~bytes_loaded_by(access->word, t->id);
    struct store previous = {0};
    taint value = 0;

    for (int i = 0; i < WORD_BYTES; i++) {
        struct store store = access->word->stores[i];
        if (!(access->bytes >> i & 1) || !store.time || store.thread == t->id || (store.time == previous.time && store.thread == previous.thread))
            continue;
        previous = store;
        bool is_new = fresh >> i & 1;
        if (is_new && access->shared && job->exchanges++ == 0)
            report_totals();
        if (store.time <= t->next_loads.of[store.thread].stores)
            continue;
        if (is_new && access->shared && check_load(t, access, store) && store.time <= t->known[store.thread])
            continue;
        if (is_new)
            learn(t, store, access->site);
        value |= depend_on_store(t, store);
    }
    record_load(access->word, (struct load){t->history->now, access->site, t->id, access->bytes});
    note_progress(fresh);
    return value;
}

static taint order_load(struct thread *t, const struct access *access)
{
    const struct instruction *instruction = access->instruction;
    taint value = access->address_taint | reload(t, access->address);

    if (instruction->order & ACQUIRE && !(instruction->order & WEAK_ACQUIRE))
        acquire_view(t, &t->past_releases);
    if (instruction->kind > STORE)
        t->reservation = (struct reservation){.site = access->site, .address = access->address_taint};
    if (access->word) {
        moment time = tick(t);
        value |= read_word(t, access);
        taint own_bit = access->shared ? depend_on_access(t, time) : 0;
        if (instruction->kind > STORE)
            t->reservation.own_bit = own_bit;
        value |= own_bit;
    }
    if (instruction->kind > STORE)
        t->reservation.loaded = value;
    if (instruction->order & ACQUIRE) {
        add_sources(t, &t->next_loads, value, 0);
        order_control(t, value);
        t->dependencies.live &= ~value | t->reservation.own_bit;
    }
    return value;
}

static uint64_t guest_value(const struct access *access)
{
    return *(const volatile uint64_t *)(guest_base + access->address / WORD_BYTES * WORD_BYTES);
}

static void write_word(struct thread *t, const struct access *access, const struct view *view)
{
    struct word *word = access->word;
    bool usual = view == &t->next_stores;

    if (access->shared)
        check_store(t, access, view);
    if (usual && !t->snapshot)
        t->snapshot = take_snapshot(t, view);
    struct store store = {t->history->now, access->site, t->id, access->instruction->kind > STORE, usual ? t->snapshot : take_snapshot(t, view)};
    for (int i = 0; i < WORD_BYTES; i++)
        if (access->bytes >> i & 1)
            word->stores[i] = store;
    for (int i = 0; i < LOADS_PER_WORD; i++)
        word->loads[i].bytes &= ~access->bytes;
    word->value = guest_value(access);
    note_progress(true);
}

/* A store follows its thread's last one to the same place. That adds to its view if the last one was a release. */
static const struct store *earlier_release(const struct thread *t, const struct access *access)
{
    const struct store *last = access->word ? &access->word->stores[__builtin_ctz(access->bytes)] : NULL;

    if (!last || last->thread != t->id || last->time <= t->next_stores.of[t->id].stores || !snapshot_of(*last))
        return NULL;
    return snapshot_of(*last)->view.of[t->id].stores > t->next_stores.of[t->id].stores ? last : NULL;
}

/* Returns what a store-conditional's result depends on. */
static taint order_store(struct thread *t, const struct access *access)
{
    const struct instruction *instruction = access->instruction;
    bool atomic = instruction->kind > STORE;
    taint sources = (access->data_taint | (atomic ? t->reservation.loaded : 0)) & t->dependencies.live & ~t->dependencies.controlling;
    const struct store *release = earlier_release(t, access);
    struct view own, *view = &t->next_stores;

    spill(t, access->address, access->data_taint);
    add_sources(t, &t->past_stores, sources, access->shared && !atomic ? FED_A_STORE | BEFORE_LATER_STORES : FED_A_STORE);
    t->after_store_fence = false;
    if (!access->word && !(instruction->order & RELEASE))
        return 0;
    moment time = tick(t);
    if (instruction->order & RELEASE || sources & READ_STORES || release) {
        own = t->next_stores;
        view = &own;
        add_sources(t, view, sources, 0);
    }
    if (release)
        join_store(view, *release);
    if (instruction->order & RELEASE) {
        add_past_loads(t, view);
        add_past_stores(t, view);
        join(&t->past_releases, view);
    }
    if (access->word)
        write_word(t, access, view);
    if (access->shared)
        t->last_attempt = 0;
    if (!atomic)
        return 0;

    bool one_access = architecture->atomics_are_one_access;
    if (instruction->order & ACQUIRE && (one_access || instruction->order & RELEASE)) {
        *use_of(t->id, time) |= BEFORE_LATER_STORES;
        acquire_view(t, view);
    }
    if (one_access && instruction->kind != STORE_CONDITIONAL)
        *use_of(t->id, time) |= COUNTS_AS_LOAD;
    if (architecture->result_follows_load)
        return t->reservation.loaded;
    return one_access && access->shared ? depend_on_access(t, time) : 0;
}

void order_access(struct thread *t, struct access *access)
{
    enum kind kind = access->instruction->kind;
    taint result = 0;

    access->address_taint = taint_of(t, access->instruction->address);
    access->data_taint = taint_of(t, access->instruction->data);
    order_control(t, access->address_taint);
    if (kind != STORE && kind != STORE_CONDITIONAL)
        result = order_load(t, access);
    if (kind == COMPARE_SWAP)
        check_comparison(t);
    bool failed = kind == COMPARE_SWAP && access->word && access->word->value == guest_value(access);
    if (kind != LOAD && kind != LOAD_RESERVED && !failed)
        result |= order_store(t, access);
    if (kind > LOAD_RESERVED)
        t->reservation = (struct reservation){0};
    t->dependencies.loaded |= result;
}
