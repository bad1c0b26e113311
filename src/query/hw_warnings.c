#include "query/hw_warnings.h"

#include "query/hw_counts.h"

enum { UNSAMPLED_PERCENT = 20, UNSAMPLED_PERIODS = 10 };

/* The collector's notices explain the events that it could not open. */
static void warn_of_absence(const struct profile *profile, warning_list *out)
{
    SCOPED(string_list) string_list stuck = {0}, unscheduled = {0};
    FOR_EACH (event, &profile->events)
        if (!(event->flags & EVENT_ABSENT) && event_is_absent(profile, event))
            string_list_add(event->running_ns ? &stuck : &unscheduled, event->name);
    if (stuck.count) {
        SCOPED(heap) char *names = string_list_join(&stuck, ", ");
        warning_add(out,
                    "counters that stayed at zero while the program ran are shown as absent: %s",
                    names);
        warning_explain(out, "Emulators and some hypervisors accept events that they do not count; "
                             "collect on the hardware itself");
    }
    if (unscheduled.count) {
        SCOPED(heap) char *names = string_list_join(&unscheduled, ", ");
        warning_add(out, "events that never got a counter are shown as absent: %s", names);
        warning_explain(out, "Collect for longer or with fewer events, and stop whatever else uses "
                             "the counters, such as the sysctl kernel.nmi_watchdog");
    }
}

/* A thread has a counter on each CPU, and leaves less than one period unsampled in each. */
static double most_left_by_threads(const struct profile *profile, const struct summary *summary,
                                   const struct event_reading *event)
{
    uint64_t cpu_count = 1;
    text_to_u64(profile_property(profile, "cpu_count"), &cpu_count);
    return (double)summary->thread_count * (double)cpu_count * event_step(event);
}

static void warn_of_unsampled_events(const struct view *view, const struct summary *summary,
                                     warning_list *out)
{
    SCOPED(string_list) string_list names = {0};
    bool may_be_threads = false, may_be_lateness = false;
    FOR_EACH (event, &summary->events.list) {
        if (!event->is_sampled || event->is_total || event->source == view->time)
            continue;
        double rest = (double)event_unexplained(&summary->events, event, summary->lost_samples);
        double percent = 100 * rest / (double)MAX(event->count, 1);
        if (percent < UNSAMPLED_PERCENT || rest <= UNSAMPLED_PERIODS * event_step(event))
            continue;
        string_list_take(&names, xasprintf("%.0f%% of %s", percent, event->name));
        double by_threads = most_left_by_threads(view->profile, summary, event);
        may_be_threads |= by_threads > rest / 2;
        may_be_lateness |= by_threads < rest;
    }
    if (!names.count)
        return;
    SCOPED(heap) char *list = string_list_join(&names, ", ");
    warning_add(out, "%s had no samples, so the rows add up to less than the summary's count",
                list);
    if (may_be_threads)
        warning_explain(out, "A thread gets none for its last part of a period; for short threads, "
                             "collect with a shorter --knob sampling-interval or NAME:sa=PERIOD");
    if (may_be_lateness)
        warning_explain(out, "A counter whose interrupt comes late skips periods, as on a busy "
                             "hypervisor or emulator; for that, collect with a longer --knob "
                             "sampling-interval or NAME:sa=PERIOD");
}

/* With a clock, the warning about unsampled time says this, and how much it matters. */
static void warn_of_hidden_kernel(const struct view *view, warning_list *out)
{
    SCOPED(string_list) string_list names = {0};
    FOR_EACH (event, &view->profile->events)
        if ((event->flags & (EVENT_USER_ONLY | EVENT_ABSENT)) == EVENT_USER_ONLY &&
            !text_ends_with(event->name, ":u") && !text_ends_with(event->name, "/u"))
            string_list_add(&names, event->name);
    if (view->time || !names.count)
        return;
    SCOPED(heap) char *list = string_list_join(&names, ", ");
    warning_add(out,
                "only user code was counted for %s, as kernel.perf_event_paranoid hides the "
                "kernel from this user",
                list);
    warning_explain(out, SEE_KERNEL_ADVICE);
    vector_last(out)->is_minor = true;
}

void warn_of_events(const struct view *view, const struct summary *summary, warning_list *out)
{
    warn_of_absence(view->profile, out);
    warn_of_unsampled_events(view, summary, out);
    warn_of_hidden_kernel(view, out);
}
