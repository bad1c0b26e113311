/* Findings about time off the CPU: waits, preemption, and work that one thread does alone. */
#include "base/io.h"
#include "query/finding_parts.h"
#include "query/waits.h"

/* Starting and ending a program takes about this long, whatever it does. */
#define SHORTEST_RUN_NS (100 * NS_PER_MS)

/*
 * Most waits are those of threads with nothing to do. Unless it is for a lock, a wait therefore
 * counts for no more than the time in which no thread ran at all.
 */
static const struct wait_rule {
    const char *kind, *words;
    bool is_contention;
    double weight; /* a thread that waits for another is less the cause than what that one does */
} wait_rules[] = {
    {"mutex", "waiting for a mutex", true, 1},
    {"rwlock", "waiting for a read-write lock", true, 1},
    {"page-fault", "waiting for pages to be read in", true, 1},
    {"io", "waiting for input or output", false, 1},
    {"sleep", "sleeping", false, 1},
    {"poll", "waiting for descriptors", false, 0.5},
    {"barrier", "waiting at a barrier", false, 0.5},
    {"condition", "waiting for a condition", false, 0.5},
    {"semaphore", "waiting for a semaphore", false, 0.5},
    {"join", "waiting for a thread to end", false, 0},
    {"child", "waiting for a child process", false, 0},
    {NULL, "waiting", false, 0.5},
};

static const struct wait_rule *rule_for(const char *kind)
{
    const struct wait_rule *rule = wait_rules;
    while (rule->kind && !text_equal(rule->kind, kind))
        rule++;
    return rule;
}

static void describe_wait(const struct inquiry *inquiry, const struct wait_row *row,
                          uint64_t thread_ns, uint64_t idle_ns)
{
    const struct profile *profile = inquiry->view->profile;
    const struct wait_rule *rule = rule_for(row->kind);
    double percent = 100 * (double)row->time_ns / (double)thread_ns;
    double rank_ns =
        rule->weight * (double)(rule->is_contention ? row->time_ns : MIN(row->time_ns, idle_ns));
    if (100 * rank_ns < FINDING_MIN_PERCENT * (double)inquiry->active_ns || percent < 0.5)
        return;
    /* An address says nothing that the place does not say better. */
    bool has_name = row->object && !text_starts_with(row->object, "0x");
    SCOPED(heap)
    char *what = has_name ? xasprintf("waiting for `%s`", row->object) : xstrdup(rule->words);
    bool has_place =
        profile->functions.items[row->function].kind != FUNCTION_MARKER && row->function;
    SCOPED(heap) char *place = has_place ? finding_place(profile, row->tally->frame) : xstrdup("");
    finding_add(inquiry,
                (struct finding){rule->is_contention ? "contention" : "waiting",
                                 .percent = percent,
                                 rank_ns,
                                 {"waits", has_place ? row->function : 0,
                                  .filter = xasprintf("wait-kind=%s", row->kind)}},
                "of thread time is spent %s%s%s.", what, has_place ? " in " : "", place);
}

void find_in_waits(const struct inquiry *inquiry)
{
    const struct view *view = inquiry->view;
    struct thread_time time = thread_time_of(view);
    uint64_t thread_ns = time.running_ns + time.preempted_ns + time.waiting_ns;
    if (!thread_ns || inquiry->active_ns < SHORTEST_RUN_NS)
        return;
    static const enum group_key keys[] = {KEY_FUNCTION, KEY_WAIT_KIND, KEY_WAIT_OBJECT};
    SCOPED(vector) wait_rows rows = wait_rows_by(view, keys, COUNT_OF(keys));
    SCOPED(vector) u64_vector concurrency = concurrency_histogram(view);
    FOR_EACH (row, &rows)
        describe_wait(inquiry, row, thread_ns, concurrency.count ? concurrency.items[0] : 0);
    /* It stretches whatever else is wrong, so it never comes before that. */
    if (time.preempted_ns > time.running_ns / 2 && time.preempted_ns > thread_ns / 10)
        finding_add(inquiry,
                    (struct finding){"preemption",
                                     .percent = 100 * (double)time.preempted_ns / (double)thread_ns,
                                     (double)MIN(time.preempted_ns, inquiry->busy_ns) / 10,
                                     {"hotspots", .event = "preempted-time"}},
                    "of thread time is spent waiting for a CPU: more threads were ready, in this "
                    "program or others, than there are CPUs.");
}

static void find_time_off_the_cpu(const struct inquiry *inquiry)
{
    const struct summary *summary = inquiry->summary;
    if (inquiry->view->stalls || summary->counted_ns > inquiry->active_ns / 2)
        return;
    double idle_ns = (double)(inquiry->active_ns - summary->counted_ns);
    finding_add(inquiry,
                (struct finding){"off-cpu",
                                 .percent = 100 * idle_ns / (double)inquiry->active_ns,
                                 idle_ns,
                                 {.report = "summary"}},
                "of the elapsed time or more, no thread was running: the threading analysis shows "
                "whether they were blocked or had no CPU.");
}

static void find_serial_work(const struct inquiry *inquiry)
{
    const struct view *view = inquiry->view;
    uint64_t cpu_count = 0;
    text_to_u64(profile_property(view->profile, "cpu_count"), &cpu_count);
    /* A main thread and one helper are no attempt at parallel work. */
    if (inquiry->summary->thread_count < 2 + inquiry->summary->process_count || cpu_count < 2 ||
        view->sample_count < FINDING_MIN_SAMPLES)
        return;
    size_t busiest = 0;
    uint64_t total = view->total[view->time], busiest_ns = 0;
    for (size_t id = 0; id < view->profile->threads.count; id++) {
        busiest = view_thread_cost(view, id)[view->time] > busiest_ns ? id : busiest;
        busiest_ns = view_thread_cost(view, busiest)[view->time];
    }
    const struct profile_thread *thread = &view->profile->threads.items[busiest];
    /* Where the others do next to nothing, they are a runtime's helpers and no workers. */
    if (busiest_ns > total - total / 5 && busiest_ns < total - total / 30)
        finding_add(inquiry,
                    (struct finding){"serial",
                                     .percent = 100 * (double)busiest_ns / (double)total,
                                     (double)busiest_ns / 8,
                                     {"hotspots", .filter = xasprintf("thread=%u", thread->tid)}},
                    "of CPU time is spent on one thread of %zu, `%s` (%u).",
                    inquiry->summary->thread_count, thread->name, thread->tid);
}

/* Both compare figures of the whole run, and need a count of all its CPU time. */
void find_in_threads(const struct inquiry *inquiry)
{
    const struct view *view = inquiry->view;
    if (!view->time || !view_event(view, view->time)->counted ||
        selection_is_narrowed(view->selection) || inquiry->active_ns < SHORTEST_RUN_NS)
        return;
    find_time_off_the_cpu(inquiry);
    find_serial_work(inquiry);
}
