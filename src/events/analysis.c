#include "events/analysis.h"

#include "base/io.h"
#include "events/event_list.h"

#include <strings.h>

const struct analysis analyses[] = {
    {"hotspots", "basic-hotspots", "hs", "CPU time with call stacks, by timer",
     .counters = COUNTERS_OPTIONAL},
    {"advanced-hotspots", NULL, "ah", "Cycles, instructions and CPI, with call stacks",
     .counters = COUNTERS_WANTED},
    {"lightweight-hotspots", NULL, "lh", "Cycles, instructions and CPI, without call stacks",
     .counters = COUNTERS_WANTED, .omits_stacks = true},
    {"general-exploration", NULL, "ge", "Where the pipeline's slots go, by hardware counters",
     .counters = COUNTERS_NEEDED},
    {"uarch-exploration", NULL, "ue", "The same as general-exploration",
     .counters = COUNTERS_NEEDED},
    {"threading", NULL, "tr", "Waiting, contention and concurrency", .watches_switches = true},
    {"locksandwaits", NULL, "lw", "The same as threading", .watches_switches = true},
    {"events", NULL, "ev", "Events of your choice, named in the knob event-config",
     .counters = COUNTERS_AS_LISTED},

    {0},
};

const struct analysis *analysis_find(const char *name)
{
    for (const struct analysis *analysis = analyses; analysis->name; analysis++)
        if (strcasecmp(analysis->name, name) == 0 ||
            (analysis->alias && strcasecmp(analysis->alias, name) == 0))
            return analysis;
    return NULL;
}

bool request_watches_switches(const struct request *request)
{
    const struct analysis *analysis = analysis_find(request->analysis);
    return analysis && analysis->watches_switches;
}

bool request_lists_events(const struct request *request)
{
    return request->event_config && text_equal(request->event_config, "?");
}

struct error *analysis_check_knobs(const struct request *request)
{
    enum counter_need counters = analysis_find(request->analysis)->counters;
    if (counters == COUNTERS_AS_LISTED && !request->event_config)
        return error_usage("events needs a list, such as --knob event-config=cycles,page-faults; "
                           "--knob 'event-config=?' names the target's");
    if (counters != COUNTERS_AS_LISTED && request->event_config)
        return error_usage("%s chooses its own events; --knob event-config is for the analysis "
                           "'events'",
                           request->analysis);
    if ((counters == COUNTERS_NEEDED && request->sampling_mode == SAMPLING_BY_TIMER) ||
        (counters == COUNTERS_UNUSED && request->sampling_mode == SAMPLING_BY_COUNTERS))
        return error_usage("%s cannot sample in that way; drop --knob sampling-mode",
                           request->analysis);
    SCOPED(event_list) event_list list = {0};
    return request->event_config ? event_list_parse(request->event_config, &list) : NULL;
}

bool parse_boolean(const char *text, bool *out)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *out = i % 2;
            return true;
        }
    }
    return false;
}

bool parse_duration(const char *text, uint64_t unit_ns, uint64_t *out_ns)
{
    /* By hand, because strtod would add a tenth to the collector's size. */
    static const uint64_t century_ns = NS_PER_SECOND * 3600 * 24 * 365 * 100;
    const char *point = strchrnul(text, '.');
    const char *fraction = *point ? point + 1 : "";
    SCOPED(heap) char *whole_text = xstrndup(text, (size_t)(point - text));
    uint64_t whole = 0;
    if (*whole_text ? !text_to_u64(whole_text, &whole) : !*fraction)
        return false;
    if (whole > century_ns / unit_ns || fraction[strspn(fraction, "0123456789")])
        return false;
    *out_ns = whole * unit_ns;
    for (; *fraction; fraction++)
        *out_ns += (uint64_t)(*fraction - '0') * (unit_ns /= 10);
    return true;
}

static bool apply_flag(uint64_t *flag, const char *value)
{
    bool is_set;
    if (!parse_boolean(value, &is_set))
        return false;
    *flag = is_set;
    return true;
}

static bool apply_interval(struct request *request, const char *value)
{
    /* The kernel's timer takes no period under 10 microseconds. */
    return parse_duration(value, NS_PER_MS, &request->interval_ns) &&
           request->interval_ns >= NS_PER_MS / 100 && request->interval_ns <= NS_PER_SECOND;
}

static bool apply_stacks(struct request *request, const char *value)
{
    return apply_flag(&request->collects_stacks, value);
}

static bool apply_filter(struct request *request, const char *value)
{
    return apply_flag(&request->filters_stacks, value);
}

static bool apply_stack_size(struct request *request, const char *value)
{
    uint64_t size;
    if (!text_to_u64(value, &size) || (size && size < 64) || size > 65536)
        return false;
    request->stack_size = MIN(size & ~UINT64_C(7), STACK_SIZE_MAX);
    return true;
}

static bool apply_sampling_mode(struct request *request, const char *value)
{
    request->sampling_mode = text_equal(value, "hw") ? SAMPLING_BY_COUNTERS : SAMPLING_BY_TIMER;
    return text_equal(value, "hw") || text_equal(value, "sw");
}

static bool apply_events(struct request *request, const char *value)
{
    if (!request_lists_events(request))
        text_replace(&request->event_config, value);
    return *value;
}

static bool apply_sampler(struct request *request, const char *value)
{
    static const char *const names[] = {
        [SAMPLER_AUTOMATIC] = "auto", [SAMPLER_PERF] = "perf", [SAMPLER_PTRACE] = "ptrace"};
    for (size_t choice = 0; choice < COUNT_OF(names); choice++) {
        if (text_equal(value, names[choice])) {
            request->sampler = choice;
            return true;
        }
    }
    return false;
}

static bool apply_link_timeout(struct request *request, const char *value)
{
    /* Each side speaks at least once a second. */
    return parse_duration(value, NS_PER_SECOND, &request->link_timeout_ns) &&
           (!request->link_timeout_ns || request->link_timeout_ns >= 2 * NS_PER_SECOND);
}

const struct knob knobs[] = {
    {"sampling-interval", "0.01 to 1000", "Milliseconds of CPU time between samples (default 1)",
     apply_interval},
    {"enable-stack-collection", "true or false", "Take call stacks (default true)", apply_stacks},
    {"stack-size", "64 to 65536, or 0", "Bytes of stack to copy (default 0: as many as possible)",
     apply_stack_size},
    {"stack-filter", "true or false",
     "Send only the stack words that point to code or stack (default true)", apply_filter},
    {"sampling-mode", "sw or hw",
     "Sample hotspots by the kernel's timer, or by cycles and instructions", apply_sampling_mode},
    {"event-config", "NAME[:MODIFIERS][:sa=PERIOD],... or ?",
     "For the analysis 'events': what to sample; ? lists the target's events", apply_events},

    {"sampler", "auto, perf or ptrace",
     "How to sample (default auto: perf or, failing that, ptrace for a launch)", apply_sampler},
    {"link-timeout", "2 or more, or 0",
     "Seconds of silence after which a remote link counts as dead (default 30; 0: never)",
     apply_link_timeout},
    {0},
};

const struct knob *knob_find(const char *name)
{
    for (const struct knob *knob = knobs; knob->name; knob++)
        if (strcasecmp(knob->name, name) == 0)
            return knob;
    return NULL;
}
