#include "query/walk.h"

#include "query/sifting.h"

void view_list_frames(const struct view *view, uint32_t stack, shown_frame_list *frames)
{
    const struct profile *profile = view->profile;
    frames->count = 0;
    for (; stack; stack = profile->stacks.items[stack].caller) {
        size_t first = frames->count;
        for (uint32_t frame = view_frame(view, stack); frame;
             frame = profile->frames.items[frame].caller)
            vector_push(frames, (struct shown_frame){
                                    frame, .location = profile->stacks.items[stack].location});
        for (size_t at = first; at < frames->count; at++)
            frames->items[at].inline_depth = (uint32_t)(frames->count - 1 - at);
    }
    for (size_t at = 0; at < frames->count / 2; at++) {
        struct shown_frame inner = frames->items[at];
        frames->items[at] = frames->items[frames->count - 1 - at];
        frames->items[frames->count - 1 - at] = inner;
    }
}

static void add_samples(const struct view *view, size_t event, moment_list *moments)
{
    struct time_range range = selection_range(view->selection);
    FOR_EACH (sample, &view->profile->samples) {
        if (sample->time_ns < range.from_ns || sample->time_ns >= range.to_ns ||
            !view_sample_is_of(view, sample, event) || !sieve_takes(&view->sieve, sample))
            continue;
        uint64_t weight = view_sample_value(view, sample);
        if (weight)
            vector_push(moments,
                        (struct moment){sample->time_ns, .weight = weight, .thread = sample->thread,
                                        sample->stack, sample->cpu});
    }
}

static uint64_t stall_weight(const struct stall *stall, bool is_wait, double share,
                             enum stall_event event)
{
    if (event != WALL_TIME && is_wait == (event == PREEMPTED_TIME))
        return 0;
    return event == WAIT_COUNT ? MAX(part_of(stall->count, share), 1)
                               : part_of(stall->time_ns, share);
}

static void add_stalls(const struct view *view, enum stall_event event, moment_list *moments)
{
    const struct stall_index *index = &view->profile->stall_index;
    struct time_range range = selection_range(view->selection);
    FOR_EACH (stall, &index->stalls) {
        const struct stall_site *site = &index->sites.items[stall->site];
        double share = stall_share_within(stall, range.from_ns, range.to_ns);
        uint64_t weight = stall_weight(stall, site->kind, share, event);
        if (share == 0 || !weight || !sieve_takes_stall(&view->sieve, stall))
            continue;
        uint64_t start_ns = MAX(stall->start_ns, range.from_ns);
        uint32_t stack = view->selection->shows_wakers && site->kind
                             ? stall_waker_stack(index, site)
                             : site->stack;
        vector_push(moments, (struct moment){start_ns, MIN(stall->end_ns, range.to_ns) - start_ns,
                                             weight, site, stall->thread, stack, CPU_UNKNOWN});
    }
}

/* Stacks and weights settle ties, so that the order never depends on the C library's sort. */
static int moment_compare(const void *left, const void *right)
{
    const struct moment *a = left, *b = right;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    if (a->time_ns != b->time_ns)
        return u64_compare(&a->time_ns, &b->time_ns);
    if (a->stack != b->stack)
        return a->stack < b->stack ? -1 : 1;
    return u64_compare(&a->weight, &b->weight);
}

void view_list_moments(const struct view *view, moment_list *moments)
{
    if (view_is_stall_event(view, view->weight)) {
        enum stall_event event = (enum stall_event)(view->weight - view->stalls);
        add_stalls(view, event, moments);
        if (event == WALL_TIME && view->time)
            add_samples(view, view->time, moments);
    } else if (view->weight) {
        add_samples(view, view->weight, moments);
    }
    vector_sort(moments, moment_compare);
}

void view_list_stalls(const struct view *view, moment_list *moments)
{
    add_stalls(view, WALL_TIME, moments);
    vector_sort(moments, moment_compare);
}

void view_list_annotations(const struct view *view, shown_interval_list *annotations)
{
    struct time_range range = selection_range(view->selection);
    FOR_EACH (interval, &view->profile->intervals) {
        if (interval->kind > INTERVAL_FRAME || interval->kind == INTERVAL_WAIT ||
            interval->kind == INTERVAL_PREEMPTED ||
            (interval->thread != NO_THREAD && !view->sieve.takes_thread[interval->thread]))
            continue;
        uint64_t start_ns = interval->start_ns,
                 end_ns = start_ns + MIN(interval->duration_ns, UINT64_MAX - start_ns);
        if (start_ns < range.to_ns && (end_ns > range.from_ns || start_ns >= range.from_ns))
            vector_push(annotations,
                        (struct shown_interval){interval->kind, interval->thread,
                                                MAX(start_ns, range.from_ns),
                                                MIN(end_ns, range.to_ns), interval->name});
    }
}

bool moments_next_thread(const moment_list *moments, struct thread_moments *run)
{
    size_t first = run->items ? (size_t)(run->items - moments->items) + run->count : 0, end = first;
    if (first == moments->count)
        return false;
    while (end < moments->count && moments->items[end].thread == moments->items[first].thread)
        end++;
    *run = (struct thread_moments){moments->items + first, end - first};
    return true;
}

uint64_t thread_moments_weight(struct thread_moments run)
{
    uint64_t weight = 0;
    for (size_t at = 0; at < run.count; at++)
        weight += run.items[at].weight;
    return weight;
}
