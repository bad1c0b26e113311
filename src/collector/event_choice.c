#include "collector/event_choice.h"

#include "base/io.h"
#include "collector/trials.h"
#include "events/analysis.h"
#include "events/cpu_events.h"

/* Instructions take a lower level, because Intel has the highest on only one counter. */
#define HOTSPOTS_EVENTS "cycles:P,instructions:ppP"

struct choice {
    const struct event_trial *trial;
    struct recorder *recorder;
    struct event_sources sources;
    bool is_users; /* the list is the user's own, not an analysis's */
    struct buffer absences;
    size_t present_count;
};

static void choice_cleanup(struct choice *choice)
{
    event_sources_cleanup(&choice->sources);
    buffer_cleanup(&choice->absences);
}

static enum counter_need counter_need(const struct request *request)
{
    const struct analysis *analysis = analysis_find(request->analysis);
    enum counter_need need = analysis ? analysis->counters : COUNTERS_UNUSED;
    if (need != COUNTERS_OPTIONAL && need != COUNTERS_WANTED)
        return need;
    if (request->sampling_mode == SAMPLING_AS_ANALYSIS)
        return need == COUNTERS_WANTED ? need : COUNTERS_UNUSED;
    return request->sampling_mode == SAMPLING_BY_COUNTERS ? COUNTERS_WANTED : COUNTERS_UNUSED;
}

struct error *event_choice_forgo(struct recorder *recorder, const char *cause)
{
    enum counter_need need = counter_need(recorder->request);
    if (need == COUNTERS_WANTED)
        encoder_notice(recorder->encoder,
                       "fell back to the timer, so there are no cycles, instructions or CPI: no "
                       "hardware counters can be used, as %s",
                       cause);
    if (need == COUNTERS_NEEDED || need == COUNTERS_AS_LISTED)
        return error_new("%s needs %s, but %s; 'hotspots' works without",
                         recorder->request->analysis,
                         need == COUNTERS_NEEDED ? "hardware counters" : "perf events", cause);
    return NULL;
}

static bool share_cpus(const struct planned_event *a, const struct planned_event *b)
{
    return !a->cpus.count || (b->cpus.count && planned_covers_cpu(a, b->cpus.items[0]));
}

/* The latest leader in the group that is on the same CPUs, so each kind of core gets a group. */
static size_t distance_to_leader(const struct choice *choice, const struct planned_event *event)
{
    const struct planned_event *first = choice->trial->plan->items;
    for (const struct planned_event *other = event - 1; other >= first; other--)
        if (event->group && other->group == event->group && !other->leader_distance &&
            !planned_is_absent(other) && share_cpus(other, event) &&
            (choice->sources.core_count < 2 || other->cpus.count == event->cpus.count))
            return (size_t)(event - other);
    return 0;
}

static void note_absence(struct choice *choice, const char *cause)
{
    struct planned_event *event = vector_last(choice->trial->plan);
    event->info.flags = EVENT_ABSENT;
    event->info.period = event->leader_distance = 0;
    encoder_notice(choice->recorder->encoder, "%s cannot be counted: %s", event->info.name, cause);
    if (!choice->absences.size)
        buffer_printf(&choice->absences, "%s cannot be counted: %s", event->info.name, cause);
}

static void add_event(struct choice *choice, const struct event_spec *spec,
                      const struct event_code *code)
{
    struct encoder *encoder = choice->recorder->encoder;
    event_trial_add(choice->trial, code, spec, choice->recorder->request->interval_ns);
    struct planned_event *event = vector_last(choice->trial->plan);
    event->group = spec->group;
    size_t distance = event->leader_distance = distance_to_leader(choice, event);
    SCOPED(error) struct error *obstacle = event_trial_settle(choice->trial);
    if (obstacle) {
        note_absence(choice, obstacle->message);
        return;
    }
    choice->present_count++;
    if (event->leader_distance != distance)
        encoder_notice(encoder,
                       "the group of %s was split before %s: they cannot be counted at once, so "
                       "their ratios are estimates",
                       (event - distance)->info.name, code->name);
    if (spec->period && !planned_is_sampled(event))
        encoder_notice(encoder, "%s cannot be sampled here, so it has only a total", code->name);
    else if (spec->precision && !spec->takes_any_precision && !(event->info.flags & EVENT_PRECISE))
        encoder_notice(encoder,
                       "%s cannot be sampled precisely here, so its samples may land a little "
                       "after their instruction",
                       code->name);
    if (code->scale && !event->scale)
        encoder_notice(encoder,
                       "%s is given in raw counts, each of which stands for %s of its unit",
                       code->name, code->scale);
}

static struct error *add_spec(struct choice *choice, const struct event_spec *spec)
{
    SCOPED(event_codes) event_codes codes = {0};
    SCOPED(error) struct error *error = event_codes_find(&choice->sources, spec, &codes);
    if (error && choice->is_users)
        return TAKE(error);
    if (error) {
        vector_push(choice->trial->plan,
                    (struct planned_event){.info.name = event_name(&choice->sources, spec, NULL)});
        note_absence(choice, "the kernel does not know it on this CPU");
        return NULL;
    }
    FOR_EACH (code, &codes) {
        FOR_EACH (earlier, choice->trial->plan)
            if (earlier->info.name && text_equal(earlier->info.name, code->name))
                return error_usage("%s is listed twice; drop one, or give it a :name=NAME",
                                   code->name);
        add_event(choice, spec, code);
    }
    return NULL;
}

/*
 * The top-down metrics that `slots` leads are shares of one register, to be read at one go. Other
 * counted groups are too, unless the kernel may be too old to let such a group be inherited.
 */
static void choose_group_reads(const struct event_trial *trial)
{
    enum { SLOTS = 0x400 };
    FOR_EACH (event, trial->plan) {
        struct planned_event *leader = event - event->leader_distance;
        if (event != leader && !planned_is_sampled(leader) &&
            (leader->attributes.config == SLOTS || !trial->limits->missing_flags))
            leader->attributes.read_format = PERF_FORMAT_GROUP;
    }
}

static void name_uncovered_cpus(const struct choice *choice)
{
    SCOPED(vector) u32_vector online = {0};
    SCOPED(buffer) struct buffer text = {0};
    procfs_online_cpus(&online);
    FOR_EACH (cpu, &online) {
        bool is_covered = false, is_any = false;
        FOR_EACH (event, choice->trial->plan) {
            bool counts =
                planned_needs_counter(event) && !planned_is_absent(event) && !event->is_for_package;
            is_any |= counts;
            is_covered |= counts && planned_covers_cpu(event, *cpu);
        }
        if (is_any && !is_covered)
            buffer_printf(&text, text.size ? ",%u" : "%u", *cpu);
    }
    if (text.size)
        encoder_notice(choice->recorder->encoder,
                       "no hardware event covers CPUs %s, so what ran there is missing from the "
                       "counts; keep the program off them with taskset",
                       buffer_text(&text));
}

static struct error *add_list(struct choice *choice, const char *text)
{
    SCOPED(event_list) event_list list = {0};
    TRY(event_list_parse(text, &list));
    FOR_EACH (spec, &list)
        TRY(add_spec(choice, spec));
    choose_group_reads(choice->trial);
    name_uncovered_cpus(choice);
    return NULL;
}

static struct error *add_exploration_events(struct choice *choice)
{
    SCOPED(cpu_events)
    struct cpu_events events = cpu_events_choose(&choice->sources, "/proc/cpuinfo");
    encoder_property(choice->recorder->encoder, "cpu_id", buffer_text(&events.ids));
    encoder_property(choice->recorder->encoder, "cpu_cores", buffer_text(&events.cores));
    return add_list(choice, buffer_text(&events.config));
}

static struct error *add_analysis_events(struct choice *choice)
{
    struct recorder *recorder = choice->recorder;
    SCOPED(error) struct error *obstacle = trial_counters();
    if (!obstacle)
        TRY(counter_need(recorder->request) == COUNTERS_NEEDED ? add_exploration_events(choice)
                                                               : add_list(choice, HOTSPOTS_EVENTS));
    perf_plan_add_clock(choice->trial->plan, recorder->request->interval_ns);
    if (obstacle)
        return event_choice_forgo(recorder, obstacle->message);
    return choice->present_count ? NULL
                                 : event_choice_forgo(recorder, buffer_text(&choice->absences));
}

struct error *event_choice_make(const struct event_trial *trial, struct recorder *recorder)
{
    const struct request *request = recorder->request;
    enum counter_need need = counter_need(request);
    if (need == COUNTERS_UNUSED) {
        perf_plan_add_clock(trial->plan, request->interval_ns);
        return NULL;
    }
    SCOPED(choice)
    struct choice choice = {trial, recorder, .is_users = need == COUNTERS_AS_LISTED};
    event_sources_read(&choice.sources, "/sys");
    if (!choice.is_users)
        TRY(add_analysis_events(&choice));
    else
        TRY(add_list(&choice, request->event_config ? request->event_config : ""));
    if (choice.is_users && !choice.present_count)
        return error_new("%s", buffer_text(&choice.absences));

    return NULL;
}

struct error *event_choice_drop_totals(perf_plan *plan, struct encoder *encoder)
{
    static const char cause[] = "only sampled events can be limited to this cgroup, which lacks "
                                "the perf_event controller";
    FOR_EACH (event, plan) {
        if (!event->info.name || planned_is_absent(event) ||
            (planned_is_sampled(event) && planned_is_sampled(event - event->leader_distance)))
            continue;
        event->info.flags = EVENT_ABSENT;
        encoder_notice(encoder, "%s cannot be counted: %s", event->info.name, cause);
    }
    return perf_plan_count_sampled(plan) ? NULL : error_new("%s", cause);
}
