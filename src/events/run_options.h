/*
 * The options that `sonde collect` and `sonde-collector record` share. Each splits its own command
 * line; what the values mean, and which are refused, is decided only here.
 */
#pragma once

#include "stream/request.h"

enum run_option_id {
    RUN_TARGET_PID,
    RUN_TARGET_PROCESS,
    RUN_TARGET_CGROUP,
    RUN_ANALYZE_SYSTEM,
    RUN_WAIT_FOR_PROCESS,
    RUN_FOLLOW_CHILD,
    RUN_CPU_MASK,
    RUN_DURATION,
    RUN_DURATION_TYPE,
    RUN_START_PAUSED,
    RUN_RESUME_AFTER,
    RUN_DATA_LIMIT,
    RUN_RING_BUFFER,
    RUN_KNOB,
    RUN_APP_WORKING_DIR,
    RUN_ENV,
    RUN_RUN_AS,
    RUN_OPTION_COUNT
};

struct run_option {
    const char *name;
    const char *argument; /* NULL for a boolean */
    char letter;
    bool is_on_by_default, is_for_program;
};

extern const struct run_option run_options[RUN_OPTION_COUNT];
/* Ends with NULL. */
extern const char *const duration_types[];

struct run_words {
    const string_list *values[RUN_OPTION_COUNT]; /* a boolean's are "true" or "false" */
    const string_list *program;
    const char *command; /* what stands before the program, for an example in a message */
};

/* Whoever stores the stream keeps these. 0 is no limit. */
struct run_limits {
    uint64_t data_limit; /* bytes */
    uint64_t window_ns;
};

/* Whether a boolean is on, given its values. */
bool run_option_is_on(const struct run_option *option, const string_list *values);
MUST_USE struct error *run_options_read(const struct run_words *words, struct request *request,
                                        struct run_limits *limits);
/* Shortens the request's epochs to suit a ring buffer, and returns how many cover its window. */
size_t request_fit_window(struct request *request, uint64_t window_ns);
