#include "collector/perf_watches.h"

#include <errno.h>
#include <unistd.h>

/* An event's totals, with all that inherited it. Older kernels leave out the last. */
struct reading {
    uint64_t value, id, lost;
};

static struct reading read_event(int fd)
{
    struct reading reading = {0};
    return fd >= 0 && read(fd, &reading, sizeof reading) > 0 ? reading : (struct reading){0};
}

static int open_into(const struct perf_watches *watches, struct perf_attributes attributes,
                     struct perf_place place, const struct perf_ring *ring)
{
    attributes.read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;
    SCOPED(fd) int fd = perf_event_open(watches->limits, attributes, place);
    return fd >= 0 && ioctl(fd, PERF_IOCTL_SET_OUTPUT, ring->fd) == 0 ? fd_take(&fd) : -1;
}

static void close_from(struct perf_watches *watches, size_t first)
{
    while (watches->all.count > first) {
        struct watch *watch = &watches->all.items[--watches->all.count];
        fd_cleanup(&watch->clock_fd);
        fd_cleanup(&watch->side_band_fd);
    }
}

bool perf_watches_add(struct perf_watches *watches, int pid, unsigned long flags)
{
    size_t first = watches->all.count;
    FOR_EACH (rings, &watches->buffers->cpus) {
        struct perf_place place = {pid, (int)rings->cpu, flags};
        /* In this order, a thread that inherits the clock has the side-band too. */
        struct watch watch = {.clock_fd = -1, .cpu = rings->cpu};
        watch.side_band_fd = open_into(watches, watches->side_band, place, &rings->side_band);
        if (watch.side_band_fd >= 0 && rings->is_sampled)
            watch.clock_fd = open_into(watches, watches->clock, place, &rings->samples);
        int cause = errno;
        vector_push(&watches->all, watch);
        if (watch.side_band_fd < 0 || (rings->is_sampled && watch.clock_fd < 0)) {
            close_from(watches, first);
            errno = cause;
            return false;
        }
    }
    for (size_t i = first; i < watches->all.count; i++)
        if (watches->all.items[i].clock_fd >= 0)
            map_put(&watches->by_event_id, read_event(watches->all.items[i].clock_fd).id, 1 + i);
    return true;
}

/* Not closed, which can take the kernel longer than the rings last. */
static void retire(struct watch *watch)
{
    watch->is_retired = true;
    ioctl(watch->clock_fd, PERF_IOCTL_DISABLE, 0);
    ioctl(watch->side_band_fd, PERF_IOCTL_DISABLE, 0);
}

bool perf_watches_is_double(struct perf_watches *watches, struct thread *thread, uint64_t event_id)
{
    uint64_t source = map_get(&watches->by_event_id, event_id), previous = thread->source;
    if (!source)
        return false;
    const struct watch *watch = &watches->all.items[source - 1];
    if (watch->is_retired)
        return true;
    thread->source = source;
    if (!previous || previous == source)
        return false;
    const struct watch *other = &watches->all.items[previous - 1];
    if (other->cpu != watch->cpu || other->is_retired)
        return false;
    retire(&watches->all.items[MAX(source, previous) - 1]);
    return true;
}

void perf_watches_set_enabled(const struct perf_watches *watches, bool is_enabled)
{
    FOR_EACH (watch, &watches->all)
        if (watch->clock_fd >= 0 && !watch->is_retired)
            ioctl(watch->clock_fd, is_enabled ? PERF_IOCTL_ENABLE : PERF_IOCTL_DISABLE, 0);
}

struct watch_totals perf_watches_read(const struct perf_watches *watches)
{
    struct watch_totals totals = watches->closed;
    FOR_EACH (watch, &watches->all) {
        struct reading clock = read_event(watch->clock_fd);
        totals.clock_ns += watch->is_retired ? 0 : clock.value;
        totals.samples_lost += clock.lost;
        totals.side_band_lost += read_event(watch->side_band_fd).lost;
    }
    return totals;
}

void perf_watches_close(struct perf_watches *watches)
{
    watches->closed = perf_watches_read(watches);
    close_from(watches, 0);
    vector_free(&watches->all);
    map_cleanup(&watches->by_event_id);
    watches->by_event_id = (struct map){0};
}
