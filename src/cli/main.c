#include "base/version.h"
#include "cli/actions.h"
#include "cli/console.h"
#include "cli/front.h"
#include "cli/stored.h"
#include "cli/vtune.h"
#include "image/cache_trim.h"
#include "os/heap.h"
#include "os/terminal.h"
#include "query/choice.h"
#include "server/front.h"
#include "target/embedded.h"

const struct action actions[] = {
    {"collect", FOR_COLLECT, "TYPE [options] [[--] PROGRAM [ARGUMENTS...]]",
     "Profile a program, here or on a target", run_collect},
    {"command", FOR_COMMAND, "COMMAND [options]", "Control a running collection", run_command},
    {"report", FOR_REPORT, "KIND [options]", "Show where a result's time went", run_report},
    {"gui", FOR_GUI, "[RESULT|PROJECT] [options]", "Collect and read results in a browser",
     run_gui},
    {"finalize", FOR_FINALIZE, "[options]", "Resolve a result again, with more binaries or sources",
     run_finalize},
    {"import", FOR_IMPORT, "FILE|DIR|ssh:HOST:PATH [options]",
     "Make a result from another profiler's file, an archive or a capture", run_import},
    {"archive", FOR_ARCHIVE, "-o FILE [options]", "Pack a result and its binaries into one file",
     run_archive},
    {"export", FOR_EXPORT, "--format FORMAT -o FILE [options]", "Write a result for another tool",
     run_export},
    {"results", FOR_RESULTS, "[list | rename OLD NEW | delete NAME]",
     "List, rename or delete results", run_results},
    {"target", FOR_TARGET, "check|processes|events|install|authorize [options]",
     "Check what a target can do, or set it up", run_target},
    {"project", FOR_OTHERS, "[show | create | approve]",
     "Keep this directory's target and program in sonde.ini", run_project},
    {"help", FOR_OTHERS, "[ACTION [TYPE|KIND]]", "Explain an action", run_help},
    {"manual", FOR_OTHERS, "", "Print the manual page, which 'sonde manual | man -l -' shows",
     run_manual},
    {"completions", FOR_OTHERS, "SHELL",
     "Print the script that completes these commands in a shell", run_completions},
    {"version", FOR_OTHERS, "", "Print the version, and the CPUs that can be profiled",
     run_version},
    {0},
};

struct error *run_version(const struct settings *settings, int *status)
{
    (void)status;
    TRY(settings_expect_operands(settings, 0));
    printf("sonde " SONDE_VERSION "\ncollectors:");
    for (const struct embedded_collector *collector = embedded_collectors; collector->arch;
         collector++)
        printf(" %s", collector->arch);
    putchar('\n');
    return NULL;
}

static struct error *run(char *const *arguments, struct front *front, int *status)
{
    SCOPED(vtune_command) struct vtune_command vtune = {0};
    bool is_vtunes = vtune_is_spelling(arguments);
    if (is_vtunes) {
        TRY(vtune_translate(arguments, &vtune));
        arguments = vtune.words.items;
    }
    size_t index;
    TRY(CHOOSE("action", *arguments ? *arguments : "help", actions, &index));
    const struct action *action = &actions[index];
    SCOPED(settings)
    struct settings settings = {.action = action->name,
                                .action_bit = action->bit,
                                .front = front,
                                .vtune = is_vtunes ? &vtune : NULL};
    TRY(settings_parse(&settings, arguments + (*arguments != NULL)));
    if (settings_flag(&settings, OPTION_HELP))
        return help_print(action, settings.operands.count ? settings.operands.items[0] : NULL);
    if (action->bit != FOR_OTHERS) {
        TRY(stored_apply(&settings));
        TRY(cache_limit(&(uint64_t){0})); /* a mistake is refused now, not after a long run */
    }
    if (is_vtunes)
        vtune_apply_defaults(&settings);
    struct error *error = action->run(&settings, status);
    const char *origin = error ? stored_origin(&settings, error->message) : NULL;
    return origin ? error_wrap(error, "%s", origin) : error;
}

int main(int count, char **arguments)
{
    heap_keep_medium_blocks();
    terminal_prepare();
    int status = 0;
    if (count == 2 && text_equal(path_base_name(arguments[0]), FRONT_ASKPASS_NAME))
        return front_run_askpass(arguments[0], arguments[1]);
    SCOPED(front) struct front *front = NULL;
    bool has_front = count > 2 && text_equal(arguments[1], FRONT_OPTION);
    SCOPED(error) struct error *error = has_front ? front_open(arguments[2], &front) : NULL;
    if (!error)
        error = run(arguments + (has_front ? 3 : count > 0), front, &status);
    if (!error)
        return status;
    fflush(stdout);
    if (front)
        front_tell(front, "error", error->message);
    else
        complain("%s", error->message);
    return error->is_usage ? STATUS_USAGE : STATUS_FAILED;
}
