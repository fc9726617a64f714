/*
 * Compares an access with the earlier ones that it conflicts with.
 *
 * An access that meets another with no signal between them races by design, as a flag that is polled does. An old value
 * does it no harm. Its site is noted, and reports about the site are dropped when the trace is read.
 */
#include "model.h"

static bool is_ordered(const struct thread *t, const struct view *view, taint address, struct event event)
{
    if (view_has(view, event))
        return true;
    FOR_EACH_SOURCE(i, address & READ_STORES)
        if (store_follows(t->dependencies.sources[i].store, event))
            return true;
    return false;
}

/* A store is also ordered by way of any load that has read it. On some architectures that takes a barrier after the load. */
static bool store_is_ordered(const struct thread *t, const struct view *view, const struct access *access, struct store store)
{
    const struct word *word = access->word;
    bool direct = architecture->multi_copy_atomic;

    if (is_ordered(t, view, access->address_taint, stored(store))) {
        if (direct)
            return true;
        /* Without the uses and the latest store, this is what barriers alone have passed on. */
        if (store.time <= view->of[store.thread].stores || store.time <= t->past_loads.of[store.thread].stores)
            return true;
    }
    for (const struct load *load = word->loads; load < word->loads + LOADS_PER_WORD; load++) {
        if (!(load->bytes & access->bytes) || load->thread == store.thread || word->stores[__builtin_ctz(load->bytes & access->bytes)].time != store.time)
            continue;
        if (load->thread == t->id)
            return true;
        if (is_ordered(t, view, access->address_taint, loaded(*load)) && (direct || load->time <= t->past_loads.of[load->thread].loads))
            return true;
    }
    return false;
}

/* The thread has loaded this very store before, at other bytes. */
static bool has_read(const struct thread *t, struct store store)
{
    const struct history *history = t->history;

    for (uint32_t i = history->signal_count; i > 0 && history->signal_count - i < 4; i--) {
        const struct store *read = &history->signals[(i - 1) % SIGNALS].store;
        if (read->thread == store.thread && read->time == store.time)
            return true;
    }
    return false;
}

/* Returns whether the load adds nothing to what its address depends on. */
bool check_load(struct thread *t, const struct access *access, struct store store)
{
    bool known = store.time <= t->known[store.thread];

    if (store_is_ordered(t, &t->next_loads, access, store))
        return is_ordered(t, &t->next_loads, access->address_taint, stored(store));
    if (has_read(t, store))
        return false;
    if (access->instruction->kind > STORE && store.atomic) {
        /* Atomic operations that both store take effect in some order. Only a comparison can fail on an old value. */
        t->reservation.unordered = known;
        t->reservation.store = store;
    } else if (known) {
        report(t, stored(store), access->site, false, access->address_taint);
    } else {
        report_polled(access->site);
    }
    return false;
}

/* A compare-and-swap meets unknown stores as a matter of course, so it counts as polled only once it is seen to be tried again. */
void check_comparison(struct thread *t)
{
    struct reservation *r = &t->reservation;

    if (!r->own_bit)
        return;
    if (t->last_attempt == r->site)
        report_polled(r->site);
    if (r->unordered)
        report(t, stored(r->store), r->site, false, r->address);
    t->last_attempt = r->site;
    r->own_bit = 0;
}

void check_store(struct thread *t, const struct access *access, const struct view *view)
{
    const struct word *word = access->word;
    struct store previous = {0};

    for (const struct load *load = word->loads; load < word->loads + LOADS_PER_WORD; load++) {
        if (!(load->bytes & access->bytes) || load->thread == t->id || view_has(view, loaded(*load)))
            continue;
        if (load->time < t->known[load->thread])
            report(t, loaded(*load), access->site, true, 0);
        else
            report_polled(load->site);
    }
    for (int i = 0; i < WORD_BYTES; i++) {
        struct store store = word->stores[i];
        if (!(access->bytes >> i & 1) || !store.time || store.thread == t->id || (store.time == previous.time && store.thread == previous.thread))
            continue;
        previous = store;
        if (store_is_ordered(t, view, access, store))
            continue;
        if (store.time <= t->known[store.thread])
            report(t, stored(store), access->site, true, 0);
        else
            report_polled(access->site);
    }
}
