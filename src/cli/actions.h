/* The program's actions. */
#pragma once

#include "cli/settings.h"

enum { STATUS_FAILED = 1, STATUS_USAGE = 2, STATUS_REGRESSION = 3 };

/* *status is the exit status if there is no error; it starts as 0. */
typedef struct error *action_runner(const struct settings *settings, int *status);

struct action {
    const char *name;
    unsigned bit;
    const char *usage, *summary;
    action_runner *run;
};

/* Ends with a row whose name is NULL. */
extern const struct action actions[];

MUST_USE action_runner run_collect, run_command, run_report, run_finalize, run_import, run_export,
    run_archive, run_results, run_project, run_target, run_gui, run_help, run_manual,
    run_completions, run_version;

/* Prints the help of one action, and of its analysis type if `topic` names one. */
MUST_USE struct error *help_print(const struct action *action, const char *topic);
