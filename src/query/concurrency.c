/* How the threads' lives divide into running, being preempted and waiting. */
#include "query/waits.h"

enum { RADIX_BITS = 11, RADIX = 1 << RADIX_BITS };

struct span {
    uint64_t start_ns, end_ns;
};

static struct span overlap(struct span a, struct span b)
{
    uint64_t start_ns = MAX(a.start_ns, b.start_ns);
    return (struct span){start_ns, MAX(MIN(a.end_ns, b.end_ns), start_ns)};
}

static struct span range_of(const struct view *view)
{
    const struct selection *selection = view->selection;
    struct span run = {view->profile->run.start_ns, view->profile->run.end_ns};
    return selection->has_time_range
               ? overlap(run, (struct span){selection->from_ns, selection->to_ns})
               : run;
}

static struct span life_of(const struct profile *profile, const struct profile_thread *thread)
{
    return (struct span){thread->start_ns, thread->end_ns ? thread->end_ns : profile->run.end_ns};
}

static struct span span_of(const struct stall *stall)
{
    return (struct span){stall->start_ns, stall->end_ns};
}

static uint64_t length_of(struct span span)
{
    return span.end_ns - span.start_ns;
}

static uint64_t lives_within(const struct view *view, struct span range)
{
    const struct profile *profile = view->profile;
    uint64_t time_ns = 0;
    for (size_t id = 0; id < profile->threads.count; id++)
        if (view->sieve.takes_thread[id])
            time_ns += length_of(overlap(range, life_of(profile, &profile->threads.items[id])));
    return time_ns;
}

struct thread_time thread_time_of(const struct view *view)
{
    if (!view->stalls)
        return (struct thread_time){0};
    const uint64_t *total = view->total + view->stalls;
    struct thread_time time = {view->time ? view->total[view->time] : 0, total[PREEMPTED_TIME],
                               total[WAIT_TIME], total[WAIT_COUNT]};
    if (!selection_takes_whole_threads(view->selection))
        return time;
    uint64_t alive_ns = lives_within(view, range_of(view));
    FOR_EACH (pause, &view->profile->stall_index.pauses)
        alive_ns -= MIN(alive_ns, lives_within(view, overlap(range_of(view), span_of(pause))));
    time.running_ns = alive_ns - MIN(alive_ns, time.preempted_ns + time.waiting_ns);
    return time;
}

/* A moment at which the number of threads that could run changes. */
struct edge {
    uint64_t time_ns; /* from the start of the range */
    float threads;    /* a fraction, for a span that is only partly spent waiting */
    int32_t pauses;
};

typedef VECTOR(struct edge) edge_list;

static void add_edges(edge_list *edges, struct span range, struct span span, struct edge change)
{
    span = overlap(range, span);
    if (!length_of(span))
        return;
    vector_push(edges,
                (struct edge){span.start_ns - range.start_ns, change.threads, change.pauses});
    vector_push(edges,
                (struct edge){span.end_ns - range.start_ns, -change.threads, -change.pauses});
}

/* By radix, since qsort takes a third of a second over a million waits. */
static void sort_edges(edge_list *edges, uint64_t latest_ns)
{
    SCOPED(heap) struct edge *sorted = xreallocarray(NULL, edges->count + 1, sizeof *sorted);
    for (unsigned shift = 0; shift < 64 && latest_ns >> shift; shift += RADIX_BITS) {
        size_t places[RADIX + 1] = {0};
        FOR_EACH (edge, edges)
            places[(edge->time_ns >> shift) % RADIX + 1]++;
        for (size_t digit = 1; digit < RADIX; digit++)
            places[digit] += places[digit - 1];
        FOR_EACH (edge, edges)
            sorted[places[(edge->time_ns >> shift) % RADIX]++] = *edge;
        struct edge *spare = edges->items;
        *edges = (edge_list){sorted, edges->count, edges->count};
        sorted = spare;
    }
}

static edge_list edges_of(const struct view *view, struct span range)
{
    const struct profile *profile = view->profile;
    const struct stall_index *index = &profile->stall_index;
    edge_list edges = {0};
    vector_reserve(&edges, 2 * (index->stalls.count + profile->threads.count) + 2);
    add_edges(&edges, range, range, (struct edge){0});
    for (size_t id = 0; id < profile->threads.count; id++)
        if (view->sieve.takes_thread[id])
            add_edges(&edges, range, life_of(profile, &profile->threads.items[id]),
                      (struct edge){.threads = 1});
    FOR_EACH (pause, &profile->stall_index.pauses)
        add_edges(&edges, range, span_of(pause), (struct edge){.pauses = 1});
    FOR_EACH (stall, &index->stalls)
        if (view->sieve.takes_thread[stall->thread] && index->sites.items[stall->site].kind)
            add_edges(&edges, range, span_of(stall),
                      (struct edge){.threads = (float)-stall_density(stall)});
    sort_edges(&edges, length_of(range));
    return edges;
}

static void add_time(u64_vector *histogram, size_t threads, uint64_t time_ns)
{
    if (time_ns && threads >= histogram->count)
        vector_resize(histogram, threads + 1);
    if (time_ns)
        histogram->items[threads] += time_ns;
}

u64_vector concurrency_histogram(const struct view *view)
{
    u64_vector histogram = {0};
    if (!view->stalls)
        return histogram;
    SCOPED(vector) edge_list edges = edges_of(view, range_of(view));
    double threads = 0;
    int64_t pauses = 0;
    uint64_t since_ns = 0;
    FOR_EACH (edge, &edges) {
        /* Between two whole numbers, the time is shared so that the average holds. */
        double level = MAX(threads, 0) + 1e-9;
        uint64_t time_ns = pauses ? 0 : edge->time_ns - since_ns;
        double above = level - (double)(size_t)level;
        uint64_t above_ns = above < 1e-6 ? 0 : (uint64_t)(above * (double)time_ns);
        add_time(&histogram, (size_t)level, time_ns - above_ns);
        add_time(&histogram, (size_t)level + 1, above_ns);
        threads += edge->threads;
        pauses += edge->pauses;
        since_ns = edge->time_ns;
    }
    return histogram;
}
