#include "events/run_options.h"

#include "base/io.h"
#include "events/analysis.h"

#include <strings.h>

/* A ring buffer drops whole epochs, so it keeps up to this part more than it was asked to. */
enum { EPOCHS_IN_WINDOW = 8 };
#define SHORTEST_EPOCH_NS (100 * NS_PER_MS)

const struct run_option run_options[RUN_OPTION_COUNT] = {
    [RUN_TARGET_PID] = {.name = "target-pid", "PID"},
    [RUN_TARGET_PROCESS] = {.name = "target-process", "NAME"},
    [RUN_TARGET_CGROUP] = {.name = "target-cgroup", "CGROUP"},
    [RUN_ANALYZE_SYSTEM] = {.name = "analyze-system"},
    [RUN_WAIT_FOR_PROCESS] = {.name = "wait-for-process"},
    [RUN_FOLLOW_CHILD] = {.name = "follow-child", .is_on_by_default = true},
    [RUN_CPU_MASK] = {.name = "cpu-mask", "LIST"},
    [RUN_DURATION] = {.name = "duration", "SECONDS", 'd'},
    [RUN_DURATION_TYPE] = {.name = "target-duration-type", "TYPE"},
    [RUN_START_PAUSED] = {.name = "start-paused"},
    [RUN_RESUME_AFTER] = {.name = "resume-after", "SECONDS"},
    [RUN_DATA_LIMIT] = {.name = "data-limit", "MB"},
    [RUN_RING_BUFFER] = {.name = "ring-buffer", "SECONDS"},
    [RUN_KNOB] = {.name = "knob", "NAME=VALUE", 'k'},
    [RUN_APP_WORKING_DIR] = {.name = "app-working-dir", "DIR", .is_for_program = true},
    [RUN_ENV] = {.name = "env", "NAME=VALUE", .is_for_program = true},
    [RUN_RUN_AS] = {.name = "run-as", "USER", .is_for_program = true},
};

const char *const duration_types[] = {"veryshort", "short", "medium", "long", NULL};

bool run_option_is_on(const struct run_option *option, const string_list *values)
{
    return values->count ? !text_equal(*vector_last(values), "false") : option->is_on_by_default;
}

static const char *text_of(const struct run_words *words, enum run_option_id id)
{
    return words->values[id]->count ? *vector_last(words->values[id]) : NULL;
}

static bool is_set(const struct run_words *words, enum run_option_id id)
{
    return run_options[id].argument ? words->values[id]->count > 0
                                    : run_option_is_on(&run_options[id], words->values[id]);
}

/* In billionths of its unit, which for seconds is nanoseconds. 0 and "unlimited" are no limit. */
static struct error *read_amount(const struct run_words *words, enum run_option_id id,
                                 uint64_t *out)
{
    const char *text = text_of(words, id);
    if (text && !text_equal(text, "unlimited") && !parse_duration(text, NS_PER_SECOND, out))
        return error_usage("--%s takes a number of %s, such as 2.5, not '%s'", run_options[id].name,
                           id == RUN_DATA_LIMIT ? "megabytes" : "seconds", text);
    return NULL;
}

static struct error *read_duration_type(const char *text, struct request *request)
{
    static const uint64_t intervals_ms[] = {1, 2, 10, 100};
    for (size_t type = 0; type < COUNT_OF(intervals_ms); type++) {
        if (!text || strcasecmp(text, duration_types[type]) == 0) {
            request->interval_ns = intervals_ms[type] * NS_PER_MS;
            return NULL;
        }
    }
    return error_usage("--target-duration-type takes veryshort, short, medium or long, not '%s'",
                       text);
}

static struct error *read_limits(const struct run_words *words, struct request *request,
                                 struct run_limits *limits)
{
    uint64_t data_limit = 0;
    TRY(read_duration_type(text_of(words, RUN_DURATION_TYPE), request));
    TRY(read_amount(words, RUN_DURATION, &request->duration_ns));
    TRY(read_amount(words, RUN_RESUME_AFTER, &request->resume_after_ns));
    TRY(read_amount(words, RUN_RING_BUFFER, &limits->window_ns));
    TRY(read_amount(words, RUN_DATA_LIMIT, &data_limit));
    request->starts_paused = is_set(words, RUN_START_PAUSED) || request->resume_after_ns;
    limits->data_limit = (data_limit + 999) / 1000;
    if (request->duration_ns && request->resume_after_ns >= request->duration_ns)
        return error_usage(
            "--duration includes the pause, so it must be longer than --resume-after");
    return NULL;
}

static struct error *apply_knob(struct request *request, const char *text)
{
    SCOPED(heap) char *copy = xstrdup(text);
    char *value = copy;
    const struct knob *knob = knob_find(strsep(&value, "="));
    if (!knob)
        return error_usage("there is no knob '%s'; --help lists them", copy);
    if (!value || !knob->apply(request, value))
        return error_usage("--knob %s: %s takes %s, after an equals sign", text, knob->name,
                           knob->values);
    return NULL;
}

static struct error *check_subject(const struct run_words *words, const struct request *request)
{
    static const enum run_option_id subjects[] = {RUN_TARGET_PID, RUN_TARGET_PROCESS,
                                                  RUN_TARGET_CGROUP, RUN_ANALYZE_SYSTEM};
    const char *chosen = NULL;
    FOR_EACH_IN_ARRAY (id, subjects) {
        if (!is_set(words, *id))
            continue;
        if (chosen)
            return error_usage("--%s and --%s each say what to profile; give one", chosen,
                               run_options[*id].name);
        chosen = run_options[*id].name;
    }
    if (words->program->count && (request->target_pid || request->target_process))
        return error_usage("--%s attaches to a running process, so it takes no program ('%s')",
                           chosen, words->program->items[0]);
    if (request->waits_for_process && !request->target_process)
        return error_usage("--wait-for-process needs the name to wait for: --target-process NAME");
    if (!chosen && !words->program->count && !request->watches_system)
        return error_usage("there is no program to profile; name one (%s -- ./app), "
                           "or give --target-pid or --analyze-system",
                           words->command);
    if (request->skips_children && (request->watches_system || request->target_cgroup))
        return error_usage(
            "--no-follow-child is for one program, not for a whole system or cgroup");
    return NULL;
}

static struct error *read_subject(const struct run_words *words, struct request *request)
{
    const char *pid = text_of(words, RUN_TARGET_PID);
    if (pid && !text_to_u64(pid, &request->target_pid))
        return error_usage("--target-pid takes a whole number, not '%s'", pid);
    if (pid && (!request->target_pid || request->target_pid > INT32_MAX))
        return error_usage("--target-pid %s is no process id", pid);
    text_replace(&request->target_process, text_of(words, RUN_TARGET_PROCESS));
    text_replace(&request->target_cgroup, text_of(words, RUN_TARGET_CGROUP));
    text_replace(&request->cpu_mask, text_of(words, RUN_CPU_MASK));
    SCOPED(vector) u32_vector cpus = {0};
    if (request->cpu_mask && (!text_to_number_list(request->cpu_mask, &cpus) || !cpus.count))
        return error_usage("--cpu-mask takes a list of CPUs such as 0,2-5, not '%s'",
                           request->cpu_mask);
    request->waits_for_process = is_set(words, RUN_WAIT_FOR_PROCESS);
    request->skips_children = !is_set(words, RUN_FOLLOW_CHILD);
    bool has_subject = words->program->count || request->target_pid || request->target_process ||
                       request->target_cgroup;
    request->watches_system = text_of(words, RUN_ANALYZE_SYSTEM)
                                  ? is_set(words, RUN_ANALYZE_SYSTEM)
                                  : request->duration_ns && !has_subject;
    return check_subject(words, request);
}

static struct error *read_program(const struct run_words *words, struct request *request)
{
    string_list_add_all(&request->arguments, words->program);
    FOR_EACH (variable, words->values[RUN_ENV]) {
        if (!strchr(*variable, '=') || **variable == '=')
            return error_usage("--env takes NAME=VALUE, not '%s'", *variable);
        string_list_add(&request->environment, *variable);
    }
    text_replace(&request->working_directory, text_of(words, RUN_APP_WORKING_DIR));
    text_replace(&request->run_as, text_of(words, RUN_RUN_AS));
    return NULL;
}

struct error *run_options_read(const struct run_words *words, struct request *request,
                               struct run_limits *limits)
{
    TRY(read_limits(words, request, limits));
    request->collects_stacks = !analysis_find(request->analysis)->omits_stacks;
    FOR_EACH (knob, words->values[RUN_KNOB])
        TRY(apply_knob(request, *knob));
    if (request_lists_events(request))
        return NULL;
    TRY(analysis_check_knobs(request));

    TRY(read_subject(words, request));
    return words->program->count ? read_program(words, request) : NULL;
}

size_t request_fit_window(struct request *request, uint64_t window_ns)
{
    if (!window_ns)
        return 0;
    request->epoch_ns =
        MIN(request->epoch_ns, MAX(window_ns / EPOCHS_IN_WINDOW, SHORTEST_EPOCH_NS));
    request->kept_epochs = (window_ns - 1) / request->epoch_ns + 1;
    return (size_t)request->kept_epochs;
}
