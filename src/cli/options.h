/* Every option, in one table that the parser, the settings files and the help all read. */
#pragma once

#include "base/memory.h"

/* Which actions take an option. */
enum {
    FOR_COLLECT = 1 << 0,
    FOR_REPORT = 1 << 1,
    FOR_FINALIZE = 1 << 2,
    FOR_EXPORT = 1 << 3,
    FOR_IMPORT = 1 << 4,
    FOR_ARCHIVE = 1 << 5,
    FOR_COMMAND = 1 << 6,
    FOR_QUERIES = FOR_REPORT | FOR_EXPORT,
    FOR_READERS = FOR_COLLECT | FOR_QUERIES | FOR_FINALIZE | FOR_IMPORT | FOR_ARCHIVE,
    FOR_ALL = 0xffff,
};

enum option_id {
    OPTION_RESULT_DIR,
    OPTION_TARGET_SYSTEM,
    OPTION_SSH_COMMAND,
    OPTION_UPLOAD,
    OPTION_UPLOAD_ALSO,
    OPTION_TARGET_INSTALL_DIR,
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
    OPTION_EVENT,
    OPTION_SEARCH_DIR,
    OPTION_SOURCE_SEARCH_DIR,
    OPTION_SOURCE_MAP,
    OPTION_EMBED_SOURCE,
    OPTION_QUIET,
    OPTION_HELP,
    OPTION_COUNT
};

enum {
    IS_ON_BY_DEFAULT = 1 << 0,
    IS_REPEATABLE = 1 << 1,
};

struct option {
    const char *name;
    char letter;
    const char *argument; /* NULL for a boolean */
    unsigned actions, traits;
    const char *summary;
};

extern const struct option options[OPTION_COUNT];
