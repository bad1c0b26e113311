#include "collector/perf_watches.h"

#include "events/event_list.h"

#include <unistd.h>

/* Older kernels leave out `lost`. */
union reading {
    struct {
        uint64_t value, enabled_ns, running_ns, id, lost;
    } alone;
    struct {
        uint64_t count, enabled_ns, running_ns, values[EVENT_LIST_LIMIT];
    } group;
};

static void read_event(int fd, union reading *reading)
{
    memset(reading, 0, sizeof *reading);
    if (fd >= 0 && read(fd, reading, sizeof *reading) < 0)
        reading->alone.value = 0;
}

static bool belongs_on(const struct planned_event *event, const struct cpu_rings *rings)
{
    return !planned_is_absent(event) && (event->ring != RING_SAMPLES || rings->is_sampled) &&
           planned_covers_cpu(event, rings->cpu);
}

static bool open_next(struct perf_watches *watches, const struct planned_event *event,
                      const struct cpu_rings *rings, struct perf_place place)
{
    vector_push(&watches->all, (struct open_event){.fd = -1});
    if (!belongs_on(event, rings))
        return true;
    struct open_event *opened = vector_last(&watches->all);
    struct perf_attributes attributes = event->attributes;
    attributes.read_format |= PERF_FORMAT_TIME_ENABLED | PERF_FORMAT_TIME_RUNNING;
    if (!(attributes.read_format & PERF_FORMAT_GROUP))
        attributes.read_format |= PERF_FORMAT_ID | PERF_FORMAT_LOST;
    opened->fd = perf_event_open_member(watches->limits, attributes, place,
                                        (opened - event->leader_distance)->fd);
    if (opened->fd < 0 || !attributes.sample_type)
        return opened->fd >= 0;
    union reading reading;
    read_event(opened->fd, &reading);
    map_put(&watches->by_event_id, reading.alone.id, watches->all.count);
    return ioctl(opened->fd, PERF_IOCTL_SET_OUTPUT, rings->by_role[event->ring].fd) == 0;
}

static void close_from(struct perf_watches *watches, size_t first)
{
    while (watches->all.count > first)
        fd_cleanup(&watches->all.items[--watches->all.count].fd);
}

bool perf_watches_add(struct perf_watches *watches, int pid, unsigned long flags)
{
    size_t first = watches->all.count;
    FOR_EACH (rings, &watches->buffers->cpus) {
        struct perf_place place = {pid, (int)rings->cpu, flags};
        FOR_EACH (event, watches->plan) {
            if (!open_next(watches, event, rings, place)) {
                close_from(watches, first);
                return false;
            }
        }
    }
    return true;
}

size_t perf_watches_descriptors(const struct perf_watches *watches, size_t more, size_t *threads)
{
    size_t per_thread = 0, places = watches->buffers->cpus.count * watches->plan->count;
    FOR_EACH (rings, &watches->buffers->cpus)
        FOR_EACH (event, watches->plan)
            per_thread += belongs_on(event, rings);
    *threads = watches->all.count / MAX(places, 1) + more;
    return *threads * per_thread;
}

struct planned_event *perf_watches_find(const struct perf_watches *watches, uint64_t event_id)
{
    size_t source = (size_t)map_get(&watches->by_event_id, event_id);
    return source ? &watches->plan->items[(source - 1) % watches->plan->count] : NULL;
}

/*
 * The older watch is known to have the events up to `proven`, and a group goes as one. Those that
 * only count can give no proof of their own. None is closed, which can take the kernel longer than
 * the rings last.
 */
static void retire(const perf_plan *plan, struct open_event *watch, size_t proven)
{
    for (size_t i = 0; i < plan->count; i++) {
        const struct planned_event *event = &plan->items[i];
        if (i - event->leader_distance > proven && planned_is_sampled(event))
            continue;
        watch[i].is_retired = true;
        ioctl(watch[i].fd, PERF_IOCTL_DISABLE, 0);
    }
}

bool perf_watches_is_double(struct perf_watches *watches, struct thread *thread, uint64_t event_id)
{
    size_t source = (size_t)map_get(&watches->by_event_id, event_id);
    size_t previous = (size_t)thread->source, count = watches->plan->count;
    if (!source || source > watches->all.count)
        return false;
    if (watches->all.items[source - 1].is_retired)
        return true;
    thread->source = source;
    if (!previous || watches->all.items[previous - 1].is_retired)
        return false;
    size_t older = MIN(source, previous) - 1, younger = MAX(source, previous) - 1;
    size_t watches_apart = younger / count - older / count;
    if (!watches_apart || watches_apart % watches->buffers->cpus.count)
        return false;
    retire(watches->plan, &watches->all.items[younger - younger % count], older % count);
    return older % count == younger % count || watches->all.items[source - 1].is_retired;
}

void perf_watches_set_enabled(const struct perf_watches *watches, bool is_enabled)
{
    for (size_t i = 0; i < watches->all.count; i++) {
        const struct open_event *opened = &watches->all.items[i];
        const struct planned_event *event = &watches->plan->items[i % watches->plan->count];
        if (opened->fd >= 0 && !opened->is_retired && !planned_is_side_band(event) &&
            !event->leader_distance)
            ioctl(opened->fd, is_enabled ? PERF_IOCTL_ENABLE : PERF_IOCTL_DISABLE, 0);
    }
}

/* A leader that is read with its group also fills in the members, in the order of their opening. */
static void read_watch(const perf_plan *plan, const struct open_event *watch,
                       struct event_totals *totals)
{
    for (size_t i = 0; i < plan->count; i++) {
        const struct planned_event *leader = &plan->items[i - plan->items[i].leader_distance];
        bool is_grouped = leader->attributes.read_format & PERF_FORMAT_GROUP;
        if (is_grouped && leader != &plan->items[i])
            continue;
        union reading reading;
        read_event(watch[i].fd, &reading);
        totals[i] = (struct event_totals){reading.alone.value, reading.alone.enabled_ns,
                                          reading.alone.running_ns, reading.alone.lost};
        for (size_t member = i, next = 0; is_grouped && member < plan->count; member++)
            if (member - plan->items[member].leader_distance == i && watch[member].fd >= 0)
                totals[member] =
                    (struct event_totals){reading.group.values[next++], reading.group.enabled_ns,
                                          reading.group.running_ns, 0};
    }
}

void perf_watches_read(const struct perf_watches *watches, struct event_totals *totals)
{
    const perf_plan *plan = watches->plan;
    for (size_t i = 0; i < plan->count; i++)
        totals[i] = plan->items[i].closed;
    SCOPED(heap) struct event_totals *read = xcalloc(plan->count, sizeof *read);
    for (size_t first = 0; first < watches->all.count; first += plan->count) {
        const struct open_event *watch = &watches->all.items[first];
        read_watch(plan, watch, read);
        for (size_t i = 0; i < plan->count; i++) {
            totals[i].lost += read[i].lost;
            if (watch[i].is_retired || watch[i].fd < 0)
                continue;
            totals[i].value += read[i].value;
            totals[i].running_ns += read[i].running_ns;
            totals[i].enabled_ns +=
                read[planned_needs_counter(&plan->items[i]) ? plan->count - 1 : i].running_ns;
        }
    }
}

void perf_watches_close(struct perf_watches *watches)
{
    SCOPED(heap) struct event_totals *totals = xcalloc(watches->plan->count, sizeof *totals);
    perf_watches_read(watches, totals);
    for (size_t i = 0; i < watches->plan->count; i++)
        watches->plan->items[i].closed = totals[i];
    close_from(watches, 0);
}

void perf_watches_cleanup(struct perf_watches *watches)
{
    close_from(watches, 0);
    vector_free(&watches->all);
    map_cleanup(&watches->by_event_id);
    watches->by_event_id = (struct map){0};
}
