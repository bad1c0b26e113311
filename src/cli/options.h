/* Every option, in one table that the parser, the settings files and the help all read. */
#pragma once

#include "base/text.h"

/* Which actions take an option. */
enum {
    FOR_COLLECT = 1 << 0,
    FOR_REPORT = 1 << 1,
    FOR_FINALIZE = 1 << 2,
    FOR_EXPORT = 1 << 3,
    FOR_IMPORT = 1 << 4,
    FOR_ARCHIVE = 1 << 5,
    FOR_COMMAND = 1 << 6,
    FOR_RESULTS = 1 << 7,
    FOR_GUI = 1 << 8,
    FOR_TARGET = 1 << 12,
    FOR_OTHERS = 1 << 15, /* which read no settings files */
    FOR_CONNECTING = FOR_COLLECT | FOR_TARGET,
    FOR_QUERIES = FOR_REPORT | FOR_EXPORT,
    FOR_READERS = FOR_COLLECT | FOR_QUERIES | FOR_FINALIZE | FOR_IMPORT | FOR_ARCHIVE,
    FOR_ALL = 0xffff,
};

enum option_id {
    OPTION_ANALYSIS,
    OPTION_PROGRAM,
    OPTION_RESULT_DIR,
    OPTION_TARGET_SYSTEM,
    OPTION_SSH_COMMAND,
    OPTION_UPLOAD,
    OPTION_UPLOAD_ALSO,
    OPTION_TARGET_INSTALL_DIR,
    OPTION_SUDO,
    OPTION_RUN_AS,
    OPTION_TARGET_PID,
    OPTION_TARGET_PROCESS,
    OPTION_WAIT_FOR_PROCESS,
    OPTION_TARGET_CGROUP,
    OPTION_ANALYZE_SYSTEM,
    OPTION_FOLLOW_CHILD,
    OPTION_CPU_MASK,
    OPTION_DURATION,
    OPTION_DURATION_TYPE,
    OPTION_START_PAUSED,
    OPTION_RESUME_AFTER,
    OPTION_DATA_LIMIT,
    OPTION_RING_BUFFER,
    OPTION_APP_WORKING_DIR,
    OPTION_ENV,
    OPTION_KNOB,
    OPTION_FINALIZATION_MODE,
    OPTION_SUMMARY,
    OPTION_RETURN_APP_EXITCODE,
    OPTION_FORMAT,
    OPTION_OUTPUT,
    OPTION_CSV_DELIMITER,
    OPTION_GROUP_BY,
    OPTION_FUNCTION,
    OPTION_INTERLEAVE,
    OPTION_LIMIT,
    OPTION_COLUMN,
    OPTION_SORT_ASC,
    OPTION_SORT_DESC,
    OPTION_SHOW_AS,
    OPTION_FILTER,
    OPTION_TIME_FILTER,
    OPTION_INLINE_MODE,
    OPTION_CALL_STACK_MODE,
    OPTION_WAIT_STACK,
    OPTION_EVENT,
    OPTION_BASELINE,
    OPTION_CANDIDATE,
    OPTION_FAIL_ON_REGRESSION,
    OPTION_ALLOW_INCOMPLETE,
    OPTION_SEARCH_DIR,
    OPTION_SOURCE_SEARCH_DIR,
    OPTION_SOURCE_MAP,
    OPTION_EMBED_SOURCE,
    OPTION_UNIT,
    OPTION_DECIMAL_MARK,
    OPTION_PORT,
    OPTION_BROWSER,
    OPTION_QUIET,
    OPTION_HELP,
    OPTION_COUNT
};

enum {
    IS_ON_BY_DEFAULT = 1 << 0,
    IS_REPEATABLE = 1 << 1,
    /* The rest say how an option behaves in settings files. */
    IS_ONLY_A_KEY = 1 << 2,   /* on the command line it is a word of its own */
    ADDS_UP = 1 << 3,         /* otherwise the command line's values replace a file's */
    IS_SEARCH_PLACE = 1 << 4, /* adds up, is remembered, and needs approval outside the project */
    NEEDS_APPROVAL = 1 << 5,
    IS_REMEMBERED = 1 << 6, /* by a project */
    IS_SUBJECT = 1 << 7,    /* says what to profile */
    IS_FOR_PROGRAM = 1 << 8,
    IS_ORDER = 1 << 9,
    /* A boolean that also takes a text after '=', in files and on the command line. */
    MAY_HAVE_TEXT = 1 << 15,
    OF_TARGET = NEEDS_APPROVAL | IS_REMEMBERED,
    OF_SUBJECT = NEEDS_APPROVAL | IS_SUBJECT,
    OF_PROGRAM = OF_TARGET | IS_FOR_PROGRAM,
};

struct option {
    const char *name;
    char letter;
    const char *argument; /* NULL for a boolean */
    unsigned actions, traits;
    const char *summary;
};

extern const struct option options[OPTION_COUNT];

/* By its name or letter, or as "no-NAME". NULL if there is none. */
const struct option *option_find(const char *name, bool *is_negated);
/* As they are usually written, for the action with that bit. */
void option_names(unsigned action_bit, string_list *names);
