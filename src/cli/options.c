#include "cli/options.h"

/* clang-format off */
const struct option options[OPTION_COUNT] = {
    [OPTION_ANALYSIS] = {"analysis", 0, "TYPE", FOR_COLLECT, IS_ONLY_A_KEY | IS_REMEMBERED,
        "The analysis type"},
    [OPTION_PROGRAM] = {"program", 0, "COMMAND", FOR_COLLECT, IS_ONLY_A_KEY | OF_SUBJECT,
        "The program and its arguments, quoted as for a shell"},
    [OPTION_RESULT_DIR] = {"result-dir", 'r', "RESULT", FOR_READERS | FOR_COMMAND, NEEDS_APPROVAL,
        "A result, or a template such as r@@@{at} (default: the next, or the latest)"},
    [OPTION_TARGET_SYSTEM] = {"target-system", 't', "TARGET", FOR_CONNECTING, OF_TARGET,
        "local, ssh:[USER@]HOST[:PORT], android:[SERIAL], tizen:[SERIAL] or exec:COMMAND"},
    [OPTION_SSH_COMMAND] = {"ssh-command", 0, "COMMAND", FOR_CONNECTING | FOR_IMPORT, OF_TARGET,
        "The ssh to run, such as 'ssh -F lab.conf'; also $SONDE_SSH"},
    [OPTION_UPLOAD] = {"upload", 0, NULL, FOR_COLLECT, OF_PROGRAM,
        "PROGRAM is a file here: copy it to the target and run it there"},
    [OPTION_UPLOAD_ALSO] = {"upload-also", 0, "PATH", FOR_COLLECT, IS_REPEATABLE | OF_PROGRAM,
        "A library or data to put beside the uploaded program"},
    [OPTION_TARGET_INSTALL_DIR] = {"target-install-dir", 0, "DIR", FOR_CONNECTING, OF_TARGET,
        "Where the collector goes on the target"},
    [OPTION_SUDO] = {"sudo", 0, NULL, FOR_CONNECTING, MAY_HAVE_TEXT | OF_TARGET,
        "Run the collector, but not the program, as root: through sudo, or COMMAND"},
    [OPTION_RUN_AS] = {"run-as", 0, "USER", FOR_COLLECT, OF_PROGRAM,
        "Run the program as this user; needs --sudo or a root login"},
    [OPTION_TARGET_PID] = {"target-pid", 0, "PID", FOR_COLLECT, OF_SUBJECT,
        "Attach to this process"},
    [OPTION_TARGET_PROCESS] = {"target-process", 0, "NAME", FOR_COLLECT, OF_SUBJECT,
        "Attach to the process of this name"},
    [OPTION_WAIT_FOR_PROCESS] = {"wait-for-process", 0, NULL, FOR_COLLECT, OF_SUBJECT,
        "Attach when a process of that name next starts"},
    [OPTION_TARGET_CGROUP] = {"target-cgroup", 0, "CGROUP", FOR_COLLECT, OF_SUBJECT,
        "Everything in a cgroup, systemd unit or container, across restarts"},
    [OPTION_ANALYZE_SYSTEM] = {"analyze-system", 0, NULL, FOR_COLLECT, OF_SUBJECT,
        "The whole system, with or without a PROGRAM; implied by --duration alone"},
    [OPTION_FOLLOW_CHILD] = {"follow-child", 0, NULL, FOR_COLLECT, IS_ON_BY_DEFAULT,
        "Leave out the processes that the program starts"},
    [OPTION_CPU_MASK] = {"cpu-mask", 0, "LIST", FOR_COLLECT, 0,
        "Sample only on these CPUs, such as 0,2-5"},
    [OPTION_DURATION] = {"duration", 'd', "SECONDS", FOR_COLLECT, NEEDS_APPROVAL,
        "Stop after this long, pauses included"},
    [OPTION_DURATION_TYPE] = {"target-duration-type", 0, "TYPE", FOR_COLLECT, 0,
        "veryshort, short, medium or long: a sample every 1, 2, 10 or 100 ms"},
    [OPTION_START_PAUSED] = {"start-paused", 0, NULL, FOR_COLLECT, 0,
        "Take no samples until 'sonde command resume'"},
    [OPTION_RESUME_AFTER] = {"resume-after", 0, "SECONDS", FOR_COLLECT, 0,
        "Start paused, and resume after this long"},
    [OPTION_DATA_LIMIT] = {"data-limit", 0, "MB", FOR_COLLECT, 0,
        "Stop when the capture has this size"},
    [OPTION_RING_BUFFER] = {"ring-buffer", 0, "SECONDS", FOR_COLLECT, 0,
        "Keep only this much of the end of the run"},
    [OPTION_APP_WORKING_DIR] = {"app-working-dir", 0, "DIR", FOR_COLLECT, OF_PROGRAM,
        "The program's working directory"},
    [OPTION_ENV] = {"env", 0, "NAME=VALUE", FOR_COLLECT, IS_REPEATABLE | ADDS_UP | OF_PROGRAM,
        "A variable for the program's environment"},
    [OPTION_KNOB] = {"knob", 'k', "NAME=VALUE", FOR_COLLECT, IS_REPEATABLE | ADDS_UP,
        "A setting of the analysis; 'sonde help collect TYPE' lists them"},
    [OPTION_FINALIZATION_MODE] = {"finalization-mode", 0, "MODE", FOR_COLLECT, 0,
        "full (default), or deferred to the first report"},
    [OPTION_SUMMARY] = {"summary", 0, NULL,
        FOR_COLLECT | FOR_FINALIZE | FOR_IMPORT, IS_ON_BY_DEFAULT,
        "Print no summary at the end"},
    [OPTION_RETURN_APP_EXITCODE] = {"return-app-exitcode", 0, NULL, FOR_COLLECT, IS_FOR_PROGRAM,
        "Exit with the program's status"},
    [OPTION_FORMAT] = {"format", 0, "FORMAT", FOR_TARGET | FOR_QUERIES | FOR_COMMAND | FOR_RESULTS, 0,
        "text (default), csv or json; for export, one of its formats"},
    [OPTION_OUTPUT] = {"report-output", 'o', "FILE", FOR_QUERIES | FOR_ARCHIVE, NEEDS_APPROVAL,
        "Write to this file; - is standard output"},
    [OPTION_CSV_DELIMITER] = {"csv-delimiter", 0, "CHARACTER", FOR_REPORT, 0,
        "One character, or comma (default), semicolon, colon or tab"},
    [OPTION_GROUP_BY] = {"group-by", 0, "KEY,...", FOR_REPORT, IS_REPEATABLE,
        "function, module, process, thread, cpuid, source-file, source-line, address, task, "
        "wait-kind, wait-object, waker"},
    [OPTION_FUNCTION] = {"function", 0, "NAME", FOR_REPORT, 0,
        "For source and assembly: the function to list (default: the hottest)"},
    [OPTION_INTERLEAVE] = {"interleave", 0, NULL, FOR_REPORT, 0,
        "For source and assembly: show each line above its instructions"},
    [OPTION_LIMIT] = {"limit", 0, "N", FOR_REPORT, 0,
        "Show only N rows; 0 for all (default, except on a terminal)"},
    [OPTION_COLUMN] = {"column", 0, "NAME,...", FOR_REPORT, IS_REPEATABLE,
        "Show only these columns, named as in CSV"},
    [OPTION_SORT_ASC] = {"sort-asc", 0, "COLUMN", FOR_REPORT, IS_ORDER,
        "Sort by a column, rising"},
    [OPTION_SORT_DESC] = {"sort-desc", 0, "COLUMN", FOR_REPORT, IS_ORDER,
        "Sort by a column, falling"},
    [OPTION_SHOW_AS] = {"show-as", 0, "FORM", FOR_REPORT, 0,
        "Show costs as samples, values or percent"},
    [OPTION_FILTER] = {"filter", 0, "KEY=VALUE", FOR_QUERIES, IS_REPEATABLE,
        "Only samples that fall here; KEY!=VALUE leaves them out"},
    [OPTION_TIME_FILTER] = {"time-filter", 0, "FROM:TO", FOR_QUERIES, 0,
        "Only samples between these seconds of the run"},
    [OPTION_INLINE_MODE] = {"inline-mode", 0, "on|off", FOR_QUERIES, 0,
        "Whether inlined functions are frames (default on)"},
    [OPTION_CALL_STACK_MODE] = {"call-stack-mode", 0, "MODE", FOR_QUERIES, 0,
        "all (default); user-only or user-plus-one fold system code into its callers"},
        [OPTION_WAIT_STACK] = {"wait-stack", 0, "WHOSE", FOR_QUERIES, 0,
        "waiter (default), or waker for the stack that ended each wait"},
    [OPTION_EVENT] = {"event", 0, "NAME", FOR_QUERIES, 0,
        "The event that weighs samples (default: the first); with waits also wait-time, "
        "wait-count, preempted-time or wall-time"},
    [OPTION_SEARCH_DIR] = {"search-dir", 0, "DIR", FOR_READERS, IS_REPEATABLE | IS_SEARCH_PLACE,
        "A tree with binaries and debug files; the result remembers it"},
    [OPTION_SOURCE_SEARCH_DIR] = {"source-search-dir", 0, "DIR",
        FOR_READERS, IS_REPEATABLE | IS_SEARCH_PLACE,
        "A tree with source files; the result remembers it"},
    [OPTION_SOURCE_MAP] = {"source-map", 0, "OLD=NEW", FOR_READERS, IS_REPEATABLE | IS_SEARCH_PLACE,
        "Rewrite the start of source paths"},
    [OPTION_EMBED_SOURCE] = {"embed-source", 0, NULL, FOR_READERS, IS_ON_BY_DEFAULT,
        "Keep source text out of the result"},
    [OPTION_UNIT] = {"unit", 0, "UNIT", FOR_IMPORT, 0,
        "What folded stacks or DTrace counted: samples (the default), bytes, count, or CPU time "
        "in s, ms, us or ns"},
    [OPTION_DECIMAL_MARK] = {"decimal-mark", 0, "MARK", FOR_IMPORT, 0,
        "point or comma, for a file whose numbers do not show it"},
    [OPTION_PORT] = {"port", 0, "N", FOR_GUI, 0,
        "The port on 127.0.0.1 (default: 7663, or any if that is in use)"},
    [OPTION_BROWSER] = {"browser", 0, NULL, FOR_GUI, IS_ON_BY_DEFAULT,
        "Only print the address"},
    [OPTION_QUIET] = {"quiet", 'q', NULL, FOR_ALL, 0,
        "No progress line and no colour"},
    [OPTION_HELP] = {"help", 'h', NULL, FOR_ALL, 0,
        "Show this help"},
};
/* clang-format on */

const struct option *option_find(const char *name, bool *is_negated)
{
    FOR_EACH_IN_ARRAY (option, options) {
        *is_negated = !option->argument && text_starts_with(name, "no-") &&
                      text_equal(option->name, name + 3);
        if (*is_negated || text_equal(option->name, name) ||
            (*name && *name == option->letter && !name[1]))
            return option;
    }
    return NULL;
}

void option_names(unsigned action_bit, string_list *names)
{
    FOR_EACH_IN_ARRAY (option, options)
        if (option->actions & action_bit)
            string_list_take(
                names,
                xasprintf("%s%s", option->traits & IS_ON_BY_DEFAULT ? "no-" : "", option->name));
}
