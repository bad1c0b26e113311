#include "cli/plan.h"

#include "base/io.h"
#include "cli/reading.h"
#include "os/process.h"
#include "query/choice.h"
#include "result/names.h"

struct error *analysis_choose(const char *name, const struct analysis **out)
{
    if ((*out = analysis_find(name)))
        return NULL;
    SCOPED(string_list) string_list names = {0};
    choice_names(analyses, sizeof *analyses, &names);
    SCOPED(heap) char *program = choice_nearest(name, &names) ? NULL : process_find_command(name);
    if (program)
        return error_usage("the analysis type comes before the program: sonde collect %s -- %s",
                           analyses[0].name, name);
    return choice_error("analysis type", name, &names);
}

static struct error *apply_knob(struct request *request, const char *text)
{
    SCOPED(heap) char *copy = xstrdup(text);
    char *value = copy;
    size_t index;
    TRY(CHOOSE("knob", strsep(&value, "="), knobs, &index));
    const struct knob *knob = &knobs[index];
    if (!value || !knob->apply(request, value))
        return error_usage("--knob %s: %s takes %s, after an equals sign", text, knob->name,
                           knob->values);
    return NULL;
}

static struct error *read_program(const struct settings *settings, struct collect_options *plan)
{
    struct request *request = &plan->request;
    FOR_EACH_IN_ARRAY (option, options)
        if (option->traits & IS_FOR_PROGRAM && !settings->program.count &&
            settings->given[option - options].count)
            return error_usage("--%s is for a program that Sonde starts, but none was named",
                               option->name);
    if (!settings->program.count)
        return NULL;
    string_list_add_all(&request->arguments, &settings->program);
    FOR_EACH (variable, &settings->values[OPTION_ENV]) {
        if (!strchr(*variable, '=') || **variable == '=')
            return error_usage("--env takes NAME=VALUE, not '%s'", *variable);
        string_list_add(&request->environment, *variable);
    }
    text_replace(&request->working_directory, settings_text(settings, OPTION_APP_WORKING_DIR));
    text_replace(&request->run_as, settings_text(settings, OPTION_RUN_AS));
    string_list_add_all(&plan->companions, &settings->values[OPTION_UPLOAD_ALSO]);
    plan->uploads_program = settings_flag(settings, OPTION_UPLOAD);
    if (plan->companions.count && !plan->uploads_program)
        return error_usage("--upload-also puts files beside an uploaded program; add --upload");
    return NULL;
}

/* In billionths of its unit, which for seconds is nanoseconds. 0 and "unlimited" are no limit. */
static struct error *read_amount(const struct settings *settings, enum option_id id, uint64_t *out)
{
    const char *text = settings_text(settings, id);
    if (text && !text_equal(text, "unlimited") && !parse_duration(text, NS_PER_SECOND, out))
        return error_usage("--%s takes a number of %s, such as 2.5, not '%s'", options[id].name,
                           id == OPTION_DATA_LIMIT ? "megabytes" : "seconds", text);
    return NULL;
}

static struct error *read_limits(const struct settings *settings, struct collect_options *plan)
{
    static const char *const types[] = {"veryshort", "short", "medium", "long", NULL};
    static const uint64_t intervals_ms[] = {1, 2, 10, 100};
    struct request *request = &plan->request;
    size_t type = 0;
    uint64_t data_limit = 0;
    TRY(settings_choice(settings, OPTION_DURATION_TYPE, types, &type));
    TRY(read_amount(settings, OPTION_DURATION, &request->duration_ns));
    TRY(read_amount(settings, OPTION_RESUME_AFTER, &request->resume_after_ns));
    TRY(read_amount(settings, OPTION_RING_BUFFER, &plan->window_ns));
    TRY(read_amount(settings, OPTION_DATA_LIMIT, &data_limit));
    request->interval_ns = intervals_ms[type] * NS_PER_MS;
    request->starts_paused =
        settings_flag(settings, OPTION_START_PAUSED) || request->resume_after_ns;
    plan->data_limit = (data_limit + 999) / 1000;
    if (request->duration_ns && request->resume_after_ns >= request->duration_ns)
        return error_usage(
            "--duration includes the pause, so it must be longer than --resume-after");
    return NULL;
}

static struct error *check_subject(const struct settings *settings, const struct request *request)
{
    static const enum option_id subjects[] = {OPTION_TARGET_PID, OPTION_TARGET_PROCESS,
                                              OPTION_TARGET_CGROUP, OPTION_ANALYZE_SYSTEM};
    const char *chosen = NULL;
    FOR_EACH_IN_ARRAY (id, subjects) {
        if (!settings_is_set(settings, *id))
            continue;
        if (chosen)
            return error_usage("--%s and --%s each say what to profile; give one", chosen,
                               options[*id].name);
        chosen = options[*id].name;
    }
    if (settings->program.count && (request->target_pid || request->target_process))
        return error_usage("--%s attaches to a running process, so it takes no program ('%s')",
                           chosen, settings->program.items[0]);
    if (request->waits_for_process && !request->target_process)
        return error_usage("--wait-for-process needs the name to wait for: --target-process NAME");
    if (!chosen && !settings->program.count && !request->watches_system)
        return error_usage("there is no program to profile; name one (sonde collect %s -- ./app), "
                           "or give --target-pid or --analyze-system",
                           request->analysis);
    if (request->skips_children && (request->watches_system || request->target_cgroup))
        return error_usage(
            "--no-follow-child is for one program, not for a whole system or cgroup");
    return NULL;
}

static struct error *read_subject(const struct settings *settings, struct request *request)
{
    TRY(settings_number(settings, OPTION_TARGET_PID, &request->target_pid));
    if (settings_is_set(settings, OPTION_TARGET_PID) &&
        (!request->target_pid || request->target_pid > INT32_MAX))
        return error_usage("--target-pid %s is no process id",
                           settings_text(settings, OPTION_TARGET_PID));
    text_replace(&request->target_process, settings_text(settings, OPTION_TARGET_PROCESS));
    text_replace(&request->target_cgroup, settings_text(settings, OPTION_TARGET_CGROUP));
    text_replace(&request->cpu_mask, settings_text(settings, OPTION_CPU_MASK));
    SCOPED(vector) u32_vector cpus = {0};
    if (request->cpu_mask && (!text_to_number_list(request->cpu_mask, &cpus) || !cpus.count))
        return error_usage("--cpu-mask takes a list of CPUs such as 0,2-5, not '%s'",
                           request->cpu_mask);
    request->waits_for_process = settings_flag(settings, OPTION_WAIT_FOR_PROCESS);
    request->skips_children = !settings_flag(settings, OPTION_FOLLOW_CHILD);
    bool has_subject = settings->program.count || request->target_pid || request->target_process ||
                       request->target_cgroup;
    request->watches_system = settings_text(settings, OPTION_ANALYZE_SYSTEM)
                                  ? settings_flag(settings, OPTION_ANALYZE_SYSTEM)
                                  : request->duration_ns && !has_subject;
    return check_subject(settings, request);
}

static const char *sudo_command(const struct settings *settings)
{
    const char *text = settings_text(settings, OPTION_SUDO);
    if (!settings_flag(settings, OPTION_SUDO))
        return NULL;
    return text_equal(text, "true") ? DEFAULT_SUDO_COMMAND : text;
}

struct target_options plan_target(const struct settings *settings)
{
    return (struct target_options){
        .address = settings_text(settings, OPTION_TARGET_SYSTEM),
        .ssh_command = settings_text(settings, OPTION_SSH_COMMAND),
        .install_directory = settings_text(settings, OPTION_TARGET_INSTALL_DIR),
        .sudo_command = sudo_command(settings),
    };
}

struct error *plan_from_settings(const struct settings *settings, struct collect_options *plan)
{
    request_set_defaults(&plan->request);
    const char *type = settings_text(settings, OPTION_ANALYSIS);
    if (!type && !settings->program.count)
        return error_usage(
            "collect needs an analysis type and a program: sonde collect %s -- ./app",
            analyses[0].name);
    TRY(analysis_choose(type ? type : analyses[0].name, &plan->analysis));
    text_replace(&plan->request.analysis, plan->analysis->name);
    TRY(read_limits(settings, plan));
    FOR_EACH (knob, &settings->values[OPTION_KNOB])
        TRY(apply_knob(&plan->request, *knob));
    TRY(read_subject(settings, &plan->request));
    TRY(read_program(settings, plan));
    plan->target = plan_target(settings);
    const char *name = settings_text(settings, OPTION_RESULT_DIR);
    plan->result_template = name ? name : DEFAULT_RESULT_TEMPLATE;
    plan->omits_source = !settings_flag(settings, OPTION_EMBED_SOURCE);
    return search_from_settings(settings, &plan->search);
}

void plan_cleanup(struct collect_options *plan)
{
    request_cleanup(&plan->request);
    string_list_cleanup(&plan->companions);
    search_settings_cleanup(&plan->search);
}
