#include "finalize/waits.h"

#include "base/io.h"
#include "finalize/wait_kinds.h"

#include <inttypes.h>

struct waiter {
    struct switch_point point;
    uint32_t waker, waker_stack;
    uint32_t running_stack; /* of its last sample, unless it has waited since */
    size_t last_wait;       /* a row, plus one */
};

void waits_open(struct waits *waits, struct module_set *modules)
{
    *waits = (struct waits){.modules = modules, .profile = modules->builder->profile};
}

void waits_cleanup(struct waits *waits)
{
    FOR_EACH_ENTRY (entry, &waits->threads)
        free(map_entry_pointer(entry));
    map_cleanup(&waits->threads);
    vector_free(&waits->placed);
    vector_free(&waits->thinned_rows);
}

static struct waiter *waiter_of(struct waits *waits, uint64_t id)
{
    struct waiter *waiter = map_get_pointer(&waits->threads, id);
    if (!waiter)
        map_put_pointer(&waits->threads, id, waiter = xcalloc(1, sizeof *waiter));
    return waiter;
}

void waits_note_sample(struct waits *waits, const struct decoded_thread *thread, uint32_t stack)
{
    waiter_of(waits, thread->id)->running_stack = stack;
}

static struct switch_point point_of(const struct waits *waits, const struct decoded_thread *thread,
                                    const struct interval *interval)
{
    const struct snapshot *snapshot = interval->stack.snapshot;
    return (struct switch_point){.arch = snapshot ? snapshot->arch : NULL,
                                 .call = interval->call,
                                 .sp = snapshot ? snapshot->start : 0,
                                 .place = data_place_find(waits->modules, &thread->process->space,
                                                          interval->call.arguments[0])};
}

/* A long wait comes in pieces, one for each epoch. */
static struct profile_interval *earlier_piece(struct waits *waits, const struct waiter *waiter,
                                              const struct interval *interval)
{
    if (interval->kind != INTERVAL_WAIT || !(interval->off_cpu.flags & OFF_CPU_CONTINUES) ||
        !waiter->last_wait)
        return NULL;
    struct profile_interval *row = &waits->profile->intervals.items[waiter->last_wait - 1];
    return row->start_ns + row->duration_ns == interval->start_ns ? row : NULL;
}

static struct profile_interval *add_row(struct waits *waits, const struct decoded_thread *thread,
                                        uint32_t kind, uint64_t start_ns)
{
    const char *name = kind == INTERVAL_WAIT ? wait_kind_name(WAIT_UNKNOWN) : "";
    waits->has_rows = true;
    vector_push(&waits->profile->intervals,
                (struct profile_interval){.kind = kind,
                                          .thread = thread->handle,
                                          .start_ns = start_ns,
                                          .name = profile_text(waits->profile, name),
                                          .object_name = profile_text(waits->profile, "")});
    return vector_last(&waits->profile->intervals);
}

static void take_merged(struct waits *waits, const struct decoded_thread *thread,
                        const struct interval *interval)
{
    struct profile_interval *row = add_row(waits, thread, interval->kind, interval->start_ns);
    row->duration_ns = interval->duration_ns;
    row->merged_count = interval->off_cpu.merged_count;
    row->merged_ns = MIN(interval->off_cpu.merged_ns, interval->duration_ns);
    if (interval->off_cpu.flags & OFF_CPU_IS_THINNED)
        vector_push(&waits->thinned_rows, waits->profile->intervals.count - 1);
}

static void take_single(struct waits *waits, const struct decoded_thread *thread,
                        const struct interval *interval, uint32_t own_stack)
{
    struct waiter *waiter = waiter_of(waits, thread->id);
    const struct off_cpu *off_cpu = &interval->off_cpu;
    bool is_wait = interval->kind == INTERVAL_WAIT;
    uint64_t ready_ns = is_wait ? MIN(off_cpu->ready_ns, interval->duration_ns) : 0;
    struct profile_interval *row = earlier_piece(waits, waiter, interval);
    if (!row)
        row = add_row(waits, thread, interval->kind, interval->start_ns);
    size_t index = (size_t)(row - waits->profile->intervals.items);
    row->duration_ns += interval->duration_ns - ready_ns;
    if (!row->stack && off_cpu->flags & OFF_CPU_HAS_POINT) {
        row->stack = waiter->point.stack;
        vector_push(&waits->placed, (struct placed_row){index, waiter->point});
    }
    /* A preemption strikes wherever the thread runs, as a sample does. */
    if (!row->stack)
        row->stack = own_stack || is_wait ? own_stack : waiter->running_stack;
    if (!is_wait)
        return;
    if (interval->object)
        row->object = interval->object;
    if (*interval->name)
        row->name = profile_text(waits->profile, interval->name);
    if (off_cpu->flags & OFF_CPU_HAS_WAKER) {
        row->waker = waiter->waker;
        row->waker_stack = waiter->waker_stack;
    }
    waiter->last_wait = index + 1;
    waiter->running_stack = row->stack;
    if (ready_ns) {
        row = add_row(waits, thread, INTERVAL_PREEMPTED, row->start_ns + row->duration_ns);
        row->duration_ns = ready_ns;
        row->stack = waiter->running_stack;
    }
}

bool waits_take(struct waits *waits, const struct decoded_thread *thread,
                const struct interval *interval, uint32_t stack, bool was_searched)
{
    if (interval->kind == INTERVAL_UNWATCHED) {
        waits->unwatched_ns += interval->duration_ns;
    } else if (thread && interval->kind == INTERVAL_SWITCH) {
        struct switch_point *point = &waiter_of(waits, thread->id)->point;
        *point = point_of(waits, thread, interval);
        point->stack = stack;
        point->was_searched = was_searched;
    } else if (thread && interval->kind == INTERVAL_WAKING) {
        struct waiter *woken = waiter_of(waits, interval->object);
        woken->waker = thread->handle + 1;
        woken->waker_stack = stack;
    } else if (!thread ||
               (interval->kind != INTERVAL_WAIT && interval->kind != INTERVAL_PREEMPTED)) {
        return false;
    } else if (interval->off_cpu.merged_count) {
        take_merged(waits, thread, interval);
    } else {
        take_single(waits, thread, interval, stack);
    }
    return true;
}

static void announce(struct waits *waits)
{
    struct profile *profile = waits->profile;
    uint64_t thinned = 0, thinned_ns = 0, searched = 0;
    FOR_EACH (row, &waits->thinned_rows) {
        thinned += profile->intervals.items[*row].merged_count;
        thinned_ns += profile->intervals.items[*row].merged_ns;
    }
    FOR_EACH (placed, &waits->placed)
        searched += placed->point.was_searched;
    SCOPED(string_list) string_list notices = {0};
    if (thinned)
        string_list_take(&notices,
                         xasprintf("switches were too frequent for a stack at each: %" PRIu64
                                   " brief waits and preemptions (%.3f s) count in full, but are "
                                   "shared out among the stacks of their threads' other brief ones",
                                   thinned, (double)thinned_ns / NS_PER_SECOND));
    if (searched)
        string_list_take(&notices,
                         xasprintf("the callers of %" PRIu64 " wait%s were found by searching the "
                                   "stack, since /proc gives no frame or link register; as root "
                                   "(--sudo) they are exact",
                                   searched, searched == 1 ? "" : "s"));
    if (waits->unwatched_ns)
        string_list_take(&notices,
                         xasprintf("switch records were lost, so for %.3f s no waits are known and "
                                   "all threads count as running; run as root (--sudo), or raise "
                                   "the limit on locked memory (ulimit -l)",
                                   (double)waits->unwatched_ns / NS_PER_SECOND));
    FOR_EACH (notice, &notices)
        profile_add_notice(profile, *notice);
}

/*
 * A thread runs whenever it lives and does not wait, so the rows of one that called exec must not
 * overlap. The stream has no time for an exec, but the thread ran from its last record until then.
 */
static void divide_lives(struct profile *profile)
{
    SCOPED(vector) u64_vector last_ns = {0};
    SCOPED(map) struct map by_serial = {0};
    vector_resize(&last_ns, profile->threads.count);
    FOR_EACH (sample, &profile->samples)
        last_ns.items[sample->thread] = MAX(last_ns.items[sample->thread], sample->time_ns);
    FOR_EACH (row, &profile->intervals)
        if (row->thread != NO_THREAD &&
            (row->kind == INTERVAL_WAIT || row->kind == INTERVAL_PREEMPTED))
            last_ns.items[row->thread] =
                MAX(last_ns.items[row->thread], row->start_ns + row->duration_ns);
    FOR_EACH (thread, &profile->threads) {
        struct profile_thread *before = map_get_pointer(&by_serial, thread->serial);
        if (before)
            thread->start_ns = before->end_ns =
                MAX(last_ns.items[before - profile->threads.items], before->start_ns + 1);
        map_put_pointer(&by_serial, thread->serial, thread);
    }
}

void waits_finish(struct waits *waits, const struct profile *earlier)
{
    if (!waits->has_rows && !waits->unwatched_ns)
        return;
    divide_lives(waits->profile);
    waits_name(waits, earlier);
    announce(waits);
    waits_share_thinned(waits);
}
