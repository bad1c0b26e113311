#include "cli/plan.h"

#include "cli/front.h"
#include "cli/reading.h"
#include "events/run_options.h"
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

/* The shared reader refuses these too, but cannot suggest the name that was meant. */
static struct error *check_spelling(const struct settings *settings)
{
    size_t index;
    TRY(settings_choice(settings, OPTION_DURATION_TYPE, duration_types, &index));
    FOR_EACH (knob, &settings->values[OPTION_KNOB]) {
        SCOPED(heap) char *name = xstrndup(*knob, strcspn(*knob, "="));
        TRY(CHOOSE("knob", name, knobs, &index));
    }
    return NULL;
}

static struct error *read_run(const struct settings *settings, struct collect_options *plan)
{
    SCOPED(heap) char *example = xasprintf("sonde collect %s", plan->analysis->name);
    struct run_words words = {.program = &settings->program, .command = example};
    for (size_t id = 0; id < RUN_OPTION_COUNT; id++) {
        bool is_negated;
        words.values[id] =
            &settings->values[option_find(run_options[id].name, &is_negated) - options];
    }
    struct run_limits limits = {0};
    TRY(check_spelling(settings));
    TRY(run_options_read(&words, &plan->request, &limits));
    plan->data_limit = limits.data_limit;
    plan->window_ns = limits.window_ns;
    return NULL;
}

static struct error *read_program(const struct settings *settings, struct collect_options *plan)
{
    FOR_EACH_IN_ARRAY (option, options)
        if (option->traits & IS_FOR_PROGRAM && !settings->program.count &&
            settings->given[option - options].count)
            return error_usage("--%s is for a program that Sonde starts, but none was named",
                               option->name);
    if (!settings->program.count)
        return NULL;
    string_list_add_all(&plan->companions, &settings->values[OPTION_UPLOAD_ALSO]);
    plan->uploads_program = settings_flag(settings, OPTION_UPLOAD);
    if (plan->companions.count && !plan->uploads_program)
        return error_usage("--upload-also puts files beside an uploaded program; add --upload");
    return NULL;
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
    struct target_options target = {
        .address = settings_text(settings, OPTION_TARGET_SYSTEM),
        .ssh_command = settings_text(settings, OPTION_SSH_COMMAND),
        .install_directory = settings_text(settings, OPTION_TARGET_INSTALL_DIR),
        .process_name = settings_text(settings, OPTION_TARGET_PROCESS),
        .process_id = settings_text(settings, OPTION_TARGET_PID),
        .sudo_command = sudo_command(settings),
    };
    front_take_prompts(settings->front, &target);
    return target;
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
    TRY(read_run(settings, plan));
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
