/* `sonde target`: what is done to a target apart from collecting. */
#include "base/version.h"
#include "cli/actions.h"
#include "cli/check_output.h"
#include "cli/plan.h"
#include "cli/target_lists.h"
#include "cli/vocabulary.h"
#include "os/terminal.h"
#include "query/choice.h"
#include "target/authorize.h"

static struct error *check(const struct settings *settings, struct target *target)
{
    size_t is_json = 0;
    TRY(settings_choice(settings, OPTION_FORMAT, status_formats, &is_json));
    SCOPED(target_check) struct target_check findings = {0};
    TRY(target_check_run(target, &findings));
    struct console console = console_for(stdout, settings_flag(settings, OPTION_QUIET));
    (is_json ? check_print_json : check_print_text)(&console, &findings);
    return console_close(&console);
}

static struct error *install(const struct settings *settings, struct target *target)
{
    if (!target_is_remote(target))
        return error_usage("this machine needs no collector installed; name a target with -t");
    target->is_installing = true;
    SCOPED(target_check) struct target_check findings = {0};
    TRY(target_check_run(target, &findings));
    const char *replaced = target->replaced_version;
    if (!settings_flag(settings, OPTION_QUIET))
        complain("the collector " SONDE_VERSION " is installed on %s as %s%s%s", target->name,
                 target->collector_path, replaced ? ", in place of a build of " : "",
                 replaced ? replaced : "");
    return NULL;
}

static struct error *authorize(const struct settings *settings, struct target *target)
{
    (void)settings;
    return target_authorize(target);
}

static struct error *(*const runners[])(const struct settings *settings, struct target *target) = {
    [TARGET_CHECK] = check,
    [TARGET_INSTALL] = install,
    [TARGET_AUTHORIZE] = authorize,
    [TARGET_PROCESSES] = print_processes,
    [TARGET_EVENTS] = print_target_events,
};

static void show_notice(void *context, const char *text)
{
    (void)context;
    complain("%s", text);
}

struct error *run_target(const struct settings *settings, int *status)
{
    (void)status;
    size_t index;
    TRY(settings_expect_operands(settings, 1));
    if (!settings->operands.count)
        return error_usage("target needs a task, as in: sonde target check -t ssh:board");
    TRY(CHOOSE("task", settings->operands.items[0], target_tasks, &index));
    struct target_options how = plan_target(settings);
    SCOPED(target) struct target *target = NULL;
    TRY(target_new(&how, &target));
    target->notice = show_notice;
    interrupts_catch(true);
    struct error *error = runners[index](settings, target);
    interrupts_catch(false);
    return error;
}
