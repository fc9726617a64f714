/* Views, which are vector clocks, and the snapshots of them that stores carry. */
#include <string.h>

#include "model.h"

static bool raise_to(moment *time, moment least)
{
    bool rises = *time < least;
    *time = rises ? least : *time;
    return rises;
}

/* The joins say whether the view has grown. */
bool join(struct view *into, const struct view *from)
{
    bool grown = false;

    for (unsigned i = 0, count = job->thread_count; i < count; i++) {
        grown |= raise_to(&into->of[i].loads, from->of[i].loads);
        grown |= raise_to(&into->of[i].stores, from->of[i].stores);
        grown |= raise_to(&into->of[i].latest, from->of[i].latest);
    }
    return grown;
}

bool join_store(struct view *into, struct store store)
{
    const struct snapshot *snapshot = snapshot_of(store);
    bool grown = raise_to(&into->of[store.thread].latest, store.time);

    if (snapshot)
        return join(into, &snapshot->view) | grown;
    return raise_to(&into->of[store.thread].loads, store.time) | raise_to(&into->of[store.thread].stores, store.time) | grown;
}

const struct snapshot *snapshot_of(struct store store)
{
    const struct snapshot *snapshot = &job->snapshots[store.snapshot % SNAPSHOTS];
    return snapshot->id == store.snapshot ? snapshot : NULL;
}

uint32_t take_snapshot(const struct thread *t, const struct view *view)
{
    struct snapshot *snapshot = &job->snapshots[++job->snapshot_count % SNAPSHOTS];

    snapshot->id = job->snapshot_count;
    snapshot->last_fence = t->last_fence;
    memcpy(snapshot->known, t->known, job->thread_count * sizeof t->known[0]);
    memcpy(snapshot->view.of, view->of, job->thread_count * sizeof view->of[0]);
    return snapshot->id;
}

uint8_t *use_of(int thread, moment time) { return &job->histories[thread].uses[time % USES]; }

struct event stored(struct store store) { return (struct event){store.time, store.site, store.thread, true}; }
struct event loaded(struct load load) { return (struct event){load.time, load.site, load.thread, false}; }

static bool has(moment loads, moment stores, moment latest, struct event event)
{
    if (event.time <= (event.is_store ? stores : loads) || event.time == latest)
        return true;
    if (job->histories[event.thread].now - event.time >= USES)
        return event.time < latest;
    uint8_t use = *use_of(event.thread, event.time);
    return (use & BEFORE_LATER_STORES && event.time < latest) || (use & FED_A_STORE && job->histories[event.thread].fed[event.time % USES] <= stores) ||
           (use & COUNTS_AS_LOAD && event.time <= loads);
}

bool view_has(const struct view *view, struct event event)
{
    return has(view->of[event.thread].loads, view->of[event.thread].stores, view->of[event.thread].latest, event);
}

/* Whether the event is the store, or is ordered before it. */
bool store_follows(struct store store, struct event event)
{
    const struct snapshot *snapshot = snapshot_of(store);

    if (store.thread == event.thread && has(0, 0, store.time, event))
        return true;
    return snapshot ? view_has(&snapshot->view, event) : store.thread == event.thread && event.time < store.time;
}
