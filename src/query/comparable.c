#include "query/comparable.h"

#include "profile/lacks.h"
#include "query/carried.h"
#include "query/summary.h"

#define NOT_COMPARABLE "not comparable"
/* Up to this share, the samples that were kept can stand for those that were lost. */
#define LOST_PERCENT_LIMIT 10.0

struct error *comparison_refuse(struct error *reason)
{
    reason->kind = reason->kind ? reason->kind : ERROR_INCOMPARABLE;
    return error_wrap(reason, NOT_COMPARABLE);
}

const char *comparison_refusal_reason(const struct error *error)
{
    bool is_refusal = error->kind == ERROR_INCOMPARABLE || error->kind == ERROR_INCOMPLETE;
    return is_refusal ? error->message + strlen(NOT_COMPARABLE ": ") : NULL;
}

static bool sees_only_user_code(const struct profile_event *event)
{
    const char *modifiers = strchrnul(event->name, ':');
    return event->flags & EVENT_USER_ONLY ||
           (!modifiers[strspn(modifiers, ":upPHG")] && strchr(modifiers, 'u'));
}

/* Without the modifiers that say only whose code it samples, and how precisely. */
static size_t plain_length(const char *name)
{
    const char *modifiers = strrchr(name, ':');
    return modifiers && !modifiers[strspn(modifiers, ":upPHG")] ? (size_t)(modifiers - name)
                                                                : strlen(name);
}

static bool count_the_same(const struct profile_event *a, const struct profile_event *b)
{
    size_t length = plain_length(a->name);
    return (event_is_cpu_time(a) && event_is_cpu_time(b)) ||
           (a->unit == b->unit && length == plain_length(b->name) &&
            memcmp(a->name, b->name, length) == 0);
}

bool events_are_alike(const struct view *a, size_t in_a, const struct view *b, size_t in_b)
{
    const struct profile_event *first = view_event(a, in_a), *second = view_event(b, in_b);
    /* An imported format may not say whether the kernel was hidden. */
    return count_the_same(first, second) &&
           profile_lacks_periods(a->profile) == profile_lacks_periods(b->profile) &&
           (sees_only_user_code(first) == sees_only_user_code(second) ||
            profile_is_made(a->profile) || profile_is_made(b->profile));
}

static struct error *check_events(const struct compared_run *a, const struct compared_run *b)
{
    if (events_are_alike(&a->view, a->view.weight, &b->view, b->view.weight))
        return NULL;
    const struct profile_event *first = view_event(&a->view, a->view.weight),
                               *second = view_event(&b->view, b->view.weight);
    if (!count_the_same(first, second))
        return comparison_refuse(
            error_new("different events: %s measures %s, and %s measures %s; "
                      "collect both alike, or name an event of both with --event",
                      a->name, first->name, b->name, second->name));
    if (profile_lacks_periods(a->profile) != profile_lacks_periods(b->profile))
        return comparison_refuse(
            error_new("different events: %s has only numbers of samples of %s, "
                      "without their periods; record both alike",
                      (profile_lacks_periods(a->profile) ? a : b)->name, first->name));
    return comparison_refuse(error_new("different events: %s sampled only user code, and %s the "
                                       "kernel too; collect both with the same rights",
                                       (sees_only_user_code(first) ? a : b)->name,
                                       (sees_only_user_code(first) ? b : a)->name));
}

/* Another profiler's recording ends when its program does, or does not say otherwise. */
static bool was_stopped(const struct profile *profile)
{
    return profile->run.end.reason != END_EXITED && !profile_is_imported(profile);
}

/* NULL for a sound run. */
static char *fault_of(const struct compared_run *run, const struct compared_run *finished)
{
    const struct run_end *end = &run->profile->run.end;
    if (!profile_is_complete(run->profile))
        return xasprintf("%s is partial: its run was broken off, or its capture is damaged",
                         run->name);
    if (end->reason == END_EXITED && end->exit_kind == EXIT_SIGNAL)
        return xasprintf("the program of %s failed: it was killed by signal %u", run->name,
                         end->exit_value);
    if (end->reason == END_EXITED && end->exit_kind == EXIT_CODE && end->exit_value)
        return xasprintf("the program of %s failed with exit status %u", run->name,
                         end->exit_value);
    if (was_stopped(run->profile) && finished)
        return xasprintf("%s was stopped before its program ended, and %s was not", run->name,
                         finished->name);
    SCOPED(summary) struct summary summary = summary_of(&run->view);
    double lost = percent_of(summary.lost_samples, summary.run_samples + summary.lost_samples);
    return lost > LOST_PERCENT_LIMIT
               ? xasprintf("%s is partial: %.0f%% of its samples were lost", run->name, lost)
               : NULL;
}

static struct error *check_faults(struct comparison *comparison)
{
    const struct compared_run *finished = NULL;
    FOR_EACH (run, &comparison->runs)
        if (run->profile->run.end.reason == END_EXITED && run->profile->run.end.exit_kind)
            finished = run;
    FOR_EACH (run, &comparison->runs) {
        SCOPED(heap) char *fault = fault_of(run, finished);
        if (fault && !comparison->allows_incomplete) {
            struct error *reason = error_new(
                "%s; collect it again, or look at the difference with --allow-incomplete", fault);
            reason->kind = ERROR_INCOMPLETE;
            return comparison_refuse(reason);
        }
        if (fault)
            warning_add(&comparison->warnings, "%s, so the difference may mislead", fault);
    }
    return NULL;
}

/* A program that no longer waits, or a function that is gone, is no fault of the run. */
static struct error *check_emptiness(const struct comparison *comparison)
{
    FOR_EACH (run, &comparison->runs) {
        const struct view *view = &run->view;
        bool has_weight = view_is_stall_event(view, view->weight) &&
                          (run->profile->samples.count || run->profile->stall_index.stalls.count);
        for (size_t at = 0; !has_weight && at < run->profile->samples.count; at++)
            has_weight = view_sample_is_of(view, &run->profile->samples.items[at], view->weight);
        if (!has_weight)
            return comparison_refuse(
                error_new("%s is empty: it has no samples%s%s; profile a longer run", run->name,
                          view->weight ? " of " : "",
                          view->weight ? view_event(view, view->weight)->name : ""));
    }
    return NULL;
}

static void warn_of_property(struct comparison *comparison, const char *key, const char *plural)
{
    const struct compared_run *first = comparison->runs.items;
    FOR_EACH (run, &comparison->runs) {
        const char *a = profile_property(first->profile, key),
                   *b = profile_property(run->profile, key);
        if (*a && *b && !text_equal(a, b)) {
            warning_add(&comparison->warnings,
                        "the results come from different %s: %s from %s, and %s from %s", plural,
                        first->name, a, run->name, b);
            return;
        }
    }
}

static void warn_of_circumstances(struct comparison *comparison)
{
    warn_of_property(comparison, "arch", "architectures");
    warn_of_property(comparison, "cpu_model", "CPUs");
    warn_of_property(comparison, "sampler", "samplers");
    bool is_cut = false, lacks_periods = false;
    FOR_EACH (run, &comparison->runs) {
        is_cut |= was_stopped(run->profile) || run->profile->run.start_ns;
        lacks_periods |= profile_lacks_periods(run->profile);
        for (const struct compared_run *other = comparison->runs.items; other < run; other++)
            if (other->side == run->side && text_equal(other->name, run->name))
                warning_add(&comparison->warnings,
                            "%s is given twice for one side, so the noise is underestimated",
                            run->name);
    }
    if (is_cut)
        warning_add(&comparison->warnings,
                    "not every result covers its program from start to end, so the costs compare "
                    "only if each run did the same work");
    if (lacks_periods)
        warning_add(&comparison->warnings, "the costs are numbers of samples, which compare only "
                                           "if all were taken at the same rate");
}

struct error *comparison_check_runs(struct comparison *comparison)
{
    TRY(check_faults(comparison));
    TRY(check_emptiness(comparison));
    FOR_EACH (run, &comparison->runs)
        TRY(check_events(comparison->runs.items, run));
    warn_of_circumstances(comparison);
    return NULL;
}
