#include "cli/plan.h"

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
    if (!settings->program.count)
        return error_usage("there is no program to profile; name one: sonde collect %s -- ./app",
                           plan->analysis->name);
    string_list_add_all(&request->arguments, &settings->program);
    FOR_EACH (variable, &settings->values[OPTION_ENV]) {
        if (!strchr(*variable, '=') || **variable == '=')
            return error_usage("--env takes NAME=VALUE, not '%s'", *variable);
        string_list_add(&request->environment, *variable);
    }
    text_replace(&request->working_directory, settings_text(settings, OPTION_APP_WORKING_DIR));
    string_list_add_all(&plan->companions, &settings->values[OPTION_UPLOAD_ALSO]);
    plan->uploads_program = settings_flag(settings, OPTION_UPLOAD);
    if (plan->companions.count && !plan->uploads_program)
        return error_usage("--upload-also puts files beside an uploaded program; add --upload");
    return NULL;
}

struct error *plan_from_settings(const struct settings *settings, struct collect_options *plan)
{
    request_set_defaults(&plan->request);
    if (!settings->operands.count)
        return error_usage(
            "collect needs an analysis type and a program: sonde collect %s -- ./app",
            analyses[0].name);
    TRY(analysis_choose(settings->operands.items[0], &plan->analysis));
    text_replace(&plan->request.analysis, plan->analysis->name);
    FOR_EACH (knob, &settings->values[OPTION_KNOB])
        TRY(apply_knob(&plan->request, *knob));
    TRY(read_program(settings, plan));
    plan->target = (struct target_options){
        .address = settings_text(settings, OPTION_TARGET_SYSTEM),
        .ssh_command = settings_text(settings, OPTION_SSH_COMMAND),
        .install_directory = settings_text(settings, OPTION_TARGET_INSTALL_DIR),
    };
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
