#include "formats/perf_data_facts.h"

#include "base/io.h"
#include "events/event_names.h"
#include "events/event_types.h"

#include <inttypes.h>

enum { COMMAND_SIZE_LIMIT = 4096 };

static bool is_software(const struct perf_event *event, uint64_t config)
{
    return event->type == PERF_TYPE_SOFTWARE && event->config == config;
}

static bool is_clock(const struct perf_event *event)
{
    return is_software(event, PERF_CPU_CLOCK) || is_software(event, PERF_TASK_CLOCK);
}

bool perf_event_is_switch(const struct perf_event *event)
{
    return event->greatest_value == 1 &&
           (is_software(event, PERF_CONTEXT_SWITCHES) ||
            (event->name && text_equal(event->name, "sched:sched_switch")));
}

/* A generic event gets the name that Sonde's metrics know it by, whatever its modifiers were. */
static char *name_of(const struct perf_event *event)
{
    const char *scope = is_clock(event)                            ? ""
                        : event->flags & ATTRIBUTE_EXCLUDES_KERNEL ? ":u"
                        : event->flags & ATTRIBUTE_EXCLUDES_USER   ? ":k"
                                                                   : "";
    /* A hybrid CPU has the kind of core in the top half. */
    uint64_t pmu = event->type == PERF_TYPE_SOFTWARE ? 0 : event->config >> 32;
    const char *slash = event->name ? strchr(event->name, '/') : NULL;
    for (size_t index = 0; index < GENERIC_EVENT_COUNT; index++) {
        struct generic_event generic = generic_event_at(index);
        if (generic.type != event->type || generic.config != (uint32_t)event->config)
            continue;
        if (!pmu)
            return xasprintf("%s%s", generic.name, scope);
        return slash ? xasprintf("%.*s/%s/%s", (int)(slash - event->name), event->name,
                                 generic.name, scope + !!*scope)
                     : xasprintf("pmu%" PRIu64 "/%s/%s", pmu, generic.name, scope + !!*scope);
    }
    if (event->name)
        return xstrdup(event->name);
    return event->type == PERF_TYPE_RAW ? xasprintf("r%" PRIx64 "%s", event->config, scope)
           : event->type == PERF_TYPE_TRACEPOINT
               ? xasprintf("tracepoint-%" PRIu64, event->config)
               : xasprintf("pmu%u/config=0x%" PRIx64 "/", event->type, event->config);
}

static void state_events(struct perf_survey *survey, struct encoder *encoder)
{
    SCOPED(map) struct map uses = {0};
    SCOPED(string_list) string_list idle = {0};
    FOR_EACH (event, &survey->events.list) {
        if (!event->name)
            event->name = simpleperf_event_name(&survey->simpleperf,
                                                (size_t)(event - survey->events.list.items));
        SCOPED(heap) char *name = name_of(event);
        if (!event->samples) {
            if (!is_software(event, PERF_DUMMY) && !survey->traces)
                string_list_add(&idle, name);
            continue;
        }
        uint64_t key = hash_bytes(bytes_of_text(name)), use = map_get(&uses, key) + 1;
        map_put(&uses, key, use);
        SCOPED(heap) char *unique = use > 1 ? xasprintf("%s#%" PRIu64, name, use) : xstrdup(name);
        event->stream_id = encoder_add_event(
            encoder,
            &(struct event_info){
                unique, is_clock(event) ? UNIT_NANOSECONDS : UNIT_COUNT,
                (event->flags & ATTRIBUTE_PRECISION && !is_clock(event) ? EVENT_PRECISE : 0U) |
                    (event->least_value < event->greatest_value ? EVENT_ADAPTIVE : 0U),
                MAX(event->least_value, 1)});
        if (is_clock(event) && event->flags & (ATTRIBUTE_EXCLUDES_KERNEL | ATTRIBUTE_EXCLUDES_USER))
            encoder_notice(encoder, "only %s code was sampled, so the CPU time is only that code's",
                           event->flags & ATTRIBUTE_EXCLUDES_KERNEL ? "user" : "kernel");
        if ((event->flags & ATTRIBUTE_HAS_FREQUENCY) &&
            !(event->fields & (FIELD_PERIOD | FIELD_READ)))
            encoder_notice(
                encoder, "the samples of %s do not say their period, so each counts as 1", unique);
    }
    SCOPED(heap) char *names = string_list_join(&idle, ", ");
    if (*names)
        encoder_notice(encoder, "the recording has no samples of %.1000s", names);
}

/* What follows "--", or else the recorder's whole command, which may name the program anywhere. */
static char *command_of(const string_list *arguments)
{
    string_list words = *arguments;
    for (size_t i = 0; i + 1 < arguments->count; i++) {
        if (text_equal(arguments->items[i], "--")) {
            words = (string_list){arguments->items + i + 1, arguments->count - i - 1, 0};
            break;
        }
    }
    SCOPED(heap) char *whole = string_list_quote(&words);
    return xstrndup(whole, COMMAND_SIZE_LIMIT);
}

static char *lacks_of(uint64_t fields)
{
    static const struct {
        uint64_t fields;
        const char *word;
    } parts[] = {{FIELD_TIME, "time"},
                 {FIELD_TID, "threads"},
                 {FIELD_CHAIN | FIELD_STACK, "stacks"},
                 {FIELD_CPU, "cpus"}};
    SCOPED(string_list) string_list words = {0};
    FOR_EACH_IN_ARRAY (part, parts)
        if (!(fields & part->fields))
            string_list_add(&words, part->word);
    return string_list_join(&words, ",");
}

static void state_properties(const struct perf_survey *survey, struct encoder *encoder)
{
    uint64_t fields = 0;
    uint32_t stack_size = 0;
    FOR_EACH (event, &survey->events.list) {
        fields |= event->samples ? event->fields : 0;
        stack_size = MAX(stack_size, event->samples ? event->stack_size : 0);
    }
    const struct simpleperf *simpleperf = &survey->simpleperf;
    const char *seconds = simpleperf_fact(simpleperf, "timestamp");
    SCOPED(heap) char *command = command_of(&survey->arguments), *lacks = lacks_of(fields);
    SCOPED(heap) char *cpu_count = xasprintf("%u", survey->cpu_count);
    SCOPED(heap) char *stack_text = xasprintf("%u", stack_size);
    SCOPED(heap) char *start = seconds ? xasprintf("%s000000000", seconds) : NULL;
    const char *app = simpleperf_fact(simpleperf, "app_package_name");
    const struct {
        const char *key, *value;
    } properties[] = {
        {"analysis", "import"},
        {"imported_format", simpleperf->facts.count ? "simpleperf" : "perf.data"},
        {"lacks", lacks},
        {"sampler", "perf"},
        {"command", app ? app : command},
        {"hostname",
         survey->hostname ? survey->hostname : simpleperf_fact(simpleperf, "product_props")},
        {"kernel",
         survey->release ? survey->release : simpleperf_fact(simpleperf, "kernel_version")},
        {"arch", survey->arch ? survey->arch->name : survey->machine},
        {"cpu_model", survey->cpu_model},
        {"cpu_count", survey->cpu_count ? cpu_count : NULL},
        {"stack_size", stack_size ? stack_text : NULL},
        {"start_time_ns", start},
    };
    FOR_EACH_IN_ARRAY (property, properties)
        if (property->value && *property->value && strlen(property->value) <= COMMAND_SIZE_LIMIT)
            encoder_property(encoder, property->key, property->value);
}

bool perf_survey_is_partial(const struct perf_survey *survey)
{
    return survey->file.is_unfinished || survey->file.is_cut || survey->unreadable_bytes;
}

static void warn_of_damage(const struct perf_survey *survey, struct encoder *encoder)
{
    if (survey->file.is_unfinished)
        encoder_notice(encoder, "the recorder was killed before it finished the file: every whole "
                                "record was read, but its last samples, its build ids and its "
                                "description of the machine are missing");
    else if (survey->file.is_cut)
        encoder_notice(encoder, "the file is truncated: every whole record was read, but build ids "
                                "and the description of the machine may be missing. If it was "
                                "copied, copy it again");
    else if (survey->unreadable_bytes)
        encoder_notice(encoder,
                       "the file is damaged or cut off: its last %" PRIu64
                       " bytes of records are unreadable, and were left out",
                       survey->unreadable_bytes);
    if (survey->unreadable_samples)
        encoder_notice(encoder,
                       "%" PRIu64 " samples were left out: they are malformed, or of an event that "
                       "the file does not describe",
                       survey->unreadable_samples);
}

static void warn_of_skipped(const struct perf_survey *survey, struct encoder *encoder)
{
    SCOPED(string_list) string_list parts = {0};
    uint64_t fields = 0;
    FOR_EACH (event, &survey->events.list)
        fields |= event->samples ? event->fields : 0;
    if (survey->traces)
        string_list_add(&parts, "a processor trace (AUX data)");
    if (survey->has_tracing_data)
        string_list_add(&parts, "tracing data (the fields of tracepoints)");
    if (fields & FIELD_BRANCHES)
        string_list_add(&parts, "branch stacks");
    SCOPED(buffer) struct buffer types = {0};
    FOR_EACH (type, &survey->unknown_types)
        buffer_printf(&types, "%s%u", types.size ? ", " : "", *type);
    if (types.size)
        string_list_take(&parts, xasprintf("%" PRIu64 " unknown records (type %s)",
                                           survey->unknown_records, buffer_text(&types)));
    SCOPED(heap) char *text = string_list_join(&parts, "; ");
    if (*text)
        encoder_notice(encoder, "skipped what Sonde does not read: %s", text);
}

void perf_facts_state(struct perf_survey *survey, struct encoder *encoder)
{
    state_properties(survey, encoder);
    warn_of_damage(survey, encoder);
    state_events(survey, encoder);
    warn_of_skipped(survey, encoder);
    uint64_t lost = MAX(survey->overflowed, survey->lost_in_all) + survey->lost_by_hardware;
    if (lost)
        encoder_loss(encoder, 0, LOSS_RING_FULL, lost);
    if (survey->throttles)
        encoder_loss(encoder, 0, LOSS_THROTTLED, survey->throttles);
}

static bool is_before_4_17(const char *release)
{
    char *rest;
    unsigned long major = strtoul(release, &rest, 10);
    return *rest == '.' && (major < 4 || (major == 4 && strtoul(rest + 1, NULL, 10) < 17));
}

void perf_facts_state_last(const struct perf_stacks *stacks, struct encoder *encoder)
{
    const struct perf_survey *survey = stacks->survey;
    if (stacks->foreign_snapshots)
        encoder_notice(encoder,
                       "%" PRIu64 " stack snapshots were not unwound, as Sonde has no unwinder for "
                       "%s; record with --call-graph fp",
                       stacks->foreign_snapshots,
                       survey->machine ? survey->machine : "their architecture");
    if (stacks->with_user_chain && !survey->simpleperf.facts.count)
        encoder_notice(encoder, "the kernel found these stacks by frame pointers, so code without "
                                "them hides its callers; Sonde unwinds what 'perf record "
                                "--call-graph dwarf' records");
    if (stacks->in_guests)
        encoder_notice(encoder,
                       "%" PRIu64 " samples fell in a virtual machine or a hypervisor, and count "
                       "as [unknown]",
                       stacks->in_guests);
    if (survey->has_switches && survey->release && is_before_4_17(survey->release))
        encoder_notice(encoder, "before Linux 4.17, a preemption looks like a wait");
    if (survey->order.has_overflowed)
        encoder_notice(encoder, "the records are too far out of order to be sorted in memory, so "
                                "some samples may have no module or the wrong one; sort them with "
                                "'perf inject -b'");
}
