/* Writes a report, once for each pair of sites, with the flag that should have ordered them and the side at fault. */
#include <inttypes.h>

#include "model.h"

static bool tells_of(struct store store, struct event event)
{
    const struct snapshot *snapshot = snapshot_of(store);

    if (store.thread == event.thread)
        return store.time > event.time;
    return snapshot && snapshot->known[event.thread] >= event.time;
}

/* The oldest signal that told a thread of the event before some time. One that also ordered the event comes first. */
static const struct signal *find_signal(int thread, moment before, struct event event)
{
    const struct history *history = &job->histories[thread];
    const struct signal *told = NULL, *ordered = NULL;

    for (uint32_t i = history->signal_count; i > 0 && history->signal_count - i < SIGNALS; i--) {
        const struct signal *signal = &history->signals[(i - 1) % SIGNALS];
        if (signal->time > before || !tells_of(signal->store, event))
            continue;
        told = signal;
        if (store_follows(signal->store, event) && (architecture->multi_copy_atomic || !event.is_store || !snapshot_of(signal->store) ||
                                                    snapshot_of(signal->store)->view.of[event.thread].latest != event.time))
            ordered = signal;
    }
    return ordered ? ordered : told;
}

static bool is_acquired(const struct thread *t, struct store flag, bool before_store, taint address)
{
    FOR_EACH_SOURCE(i, address & READ_STORES)
        if (t->dependencies.sources[i].store.thread == flag.thread && t->dependencies.sources[i].store.time >= flag.time)
            return true;
    const struct view *view = before_store ? &t->next_stores : &t->next_loads;
    return view->of[flag.thread].latest >= flag.time || view->of[flag.thread].stores >= flag.time;
}

static void describe(unsigned id, struct thread *t, struct event first, site_id second, bool second_is_store, taint address)
{
    const struct signal none = {0}, *flag = find_signal(t->id, t->history->now, first);
    bool acquired = flag && is_acquired(t, flag->store, second_is_store, address);
    bool released = flag && !acquired && store_follows(flag->store, first);
    bool relayed = false;
    site_id misfit = 0;
    moment since = first.time;

    /* Go back along the threads that passed the news on, to the one that lost the order. */
    for (int hops = 0; flag && !released && flag->store.thread != first.thread && hops < MAX_THREADS; hops++) {
        const struct signal *earlier = find_signal(flag->store.thread, flag->store.time, first);
        if (!earlier || store_follows(earlier->store, first)) {
            relayed = true;
            since = earlier ? earlier->time : UINT32_MAX;
            break;
        }
        flag = earlier;
        acquired = true;
    }
    if (!flag)
        flag = &none;
    else if (!released && snapshot_of(flag->store) && snapshot_of(flag->store)->last_fence.time >= since)
        misfit = snapshot_of(flag->store)->last_fence.site;
    else if (!acquired && t->last_fence.time >= flag->time)
        misfit = t->last_fence.site;
    emit("{\"report\":{\"id\":%u,\"first\":%u,\"first_is_store\":%s,\"second\":%u,\"second_is_store\":%s,\"flag_store\":%u,\"flag_load\":%u,"
         "\"released\":%s,\"acquired\":%s,\"relayed\":%s,\"wrong_kind\":%u}}\n",
         id, first.site, json_bool(first.is_store), second, json_bool(second_is_store), flag->store.site, flag->site,
         json_bool(released), json_bool(acquired), json_bool(relayed), misfit);
}

void report(struct thread *t, struct event first, site_id second, bool second_is_store, taint address)
{
    if (job->sites[second_is_store && !first.is_store ? first.site : second].polled)
        return;
    unsigned id = (first.site * 40503u + second) % MAX_REPORTS;
    while (job->reports[id].count && (job->reports[id].first != first.site || job->reports[id].second != second))
        id = (id + 1) % MAX_REPORTS;
    struct report *entry = &job->reports[id];
    if (!entry->count) {
        if (job->report_count == MAX_REPORTS / 2) {
            stop_tracing("there are more than 32768 reports");
            return;
        }
        job->report_count++;
        *entry = (struct report){first.site, second};
        describe(id, t, first, second, second_is_store, address);
    }
    entry->count++;
}

void report_polled(site_id site)
{
    if (!job->sites[site].polled)
        emit("{\"polled\":%u}\n", site);
    job->sites[site].polled = true;
}

/* Each process writes the job's totals as it ends, so the last ones count. */
void report_totals(void)
{
    emit("{\"totals\":{\"threads\":%u,\"accesses\":%" PRIu64 ",\"exchanges\":%" PRIu64 "}}\n", job->thread_count, job->accesses, job->exchanges);
    for (unsigned id = 0; job->report_count && id < MAX_REPORTS; id++)
        if (job->reports[id].count > 1)
            emit("{\"count\":{\"id\":%u,\"times\":%" PRIu64 "}}\n", id, job->reports[id].count);
}
