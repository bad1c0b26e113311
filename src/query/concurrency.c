/* How the threads' lives divide into running, being preempted and waiting. */
#include "query/waits.h"

enum { LONGEST_INSERTION = 64 };

struct period {
    uint64_t start_ns, end_ns;
};

static struct period overlap(struct period a, struct period b)
{
    uint64_t start_ns = MAX(a.start_ns, b.start_ns);
    return (struct period){start_ns, MAX(MIN(a.end_ns, b.end_ns), start_ns)};
}

static struct period range_of(const struct view *view)
{
    const struct selection *selection = view->selection;
    struct period run = {view->profile->run.start_ns, view->profile->run.end_ns};
    return selection->has_time_range
               ? overlap(run, (struct period){selection->from_ns, selection->to_ns})
               : run;
}

static struct period life_of(const struct profile *profile, const struct profile_thread *thread)
{
    return (struct period){thread->start_ns, thread->end_ns ? thread->end_ns : profile->run.end_ns};
}

static struct period span_of(const struct stall *stall)
{
    return (struct period){stall->start_ns, stall->end_ns};
}

static uint64_t length_of(struct period span)
{
    return span.end_ns - span.start_ns;
}

static uint64_t lives_within(const struct view *view, struct period range)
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

/*
 * Edges are dealt into buckets of time, of which each is then sorted alone: a qsort of them all
 * takes a third of a second over a million waits. The first round only counts.
 */
struct dealing {
    struct period range;
    unsigned shift;
    size_t *places; /* by bucket: its size, and in the second round its next free place */
    struct edge *edges;
};

static inline void deal(const struct dealing *dealing, struct edge edge)
{
    size_t place = dealing->places[edge.time_ns >> dealing->shift]++;
    if (dealing->edges)
        dealing->edges[place] = edge;
}

static inline void deal_period(const struct dealing *dealing, struct period span,
                               struct edge change)
{
    uint64_t start_ns = dealing->range.start_ns;
    span = overlap(dealing->range, span);
    if (!length_of(span))
        return;
    deal(dealing, (struct edge){span.start_ns - start_ns, change.threads, change.pauses});
    deal(dealing, (struct edge){span.end_ns - start_ns, -change.threads, -change.pauses});
}

static void deal_all(const struct dealing *dealing, const struct view *view)
{
    const struct profile *profile = view->profile;
    const struct stall_index *index = &profile->stall_index;
    deal_period(dealing, dealing->range, (struct edge){0});
    for (size_t id = 0; id < profile->threads.count; id++)
        if (view->sieve.takes_thread[id])
            deal_period(dealing, life_of(profile, &profile->threads.items[id]),
                        (struct edge){.threads = 1});
    FOR_EACH (pause, &index->pauses)
        deal_period(dealing, span_of(pause), (struct edge){.pauses = 1});
    FOR_EACH (stall, &index->stalls)
        if (view->sieve.takes_thread[stall->thread] && index->sites.items[stall->site].kind)
            deal_period(dealing, span_of(stall),
                        (struct edge){.threads = (float)-stall_density(stall)});
}

static int edge_compare(const void *left, const void *right)
{
    return COMPARE(((const struct edge *)left)->time_ns, ((const struct edge *)right)->time_ns);
}

static void sort_bucket(struct edge *edges, size_t count)
{
    for (size_t sorted = 1; sorted < count; sorted++) {
        struct edge edge = edges[sorted];
        size_t place = sorted;
        for (; place && edges[place - 1].time_ns > edge.time_ns; place--)
            edges[place] = edges[place - 1];
        edges[place] = edge;
        if (sorted - place > LONGEST_INSERTION) {
            qsort(edges, count, sizeof *edges, edge_compare);
            return;
        }
    }
}

static edge_list edges_of(const struct view *view, struct period range)
{
    struct dealing dealing = {.range = range};
    while (length_of(range) >> dealing.shift > view->profile->stall_index.stalls.count / 4 + 1)
        dealing.shift++;
    size_t bucket_count = (size_t)(length_of(range) >> dealing.shift) + 1, count = 0;
    SCOPED(heap) size_t *places = xcalloc(bucket_count, sizeof *places);
    dealing.places = places;
    deal_all(&dealing, view);
    for (size_t bucket = 0; bucket < bucket_count; bucket++) {
        count += places[bucket];
        places[bucket] = count - places[bucket];
    }
    dealing.edges = xcalloc(count + 1, sizeof *dealing.edges);
    deal_all(&dealing, view);
    for (size_t bucket = 0, first = 0; bucket < bucket_count; first = places[bucket++])
        sort_bucket(dealing.edges + first, places[bucket] - first);
    return (edge_list){dealing.edges, count, count};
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
