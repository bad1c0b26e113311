/* One collection, from reaching the target to a capture on disk. It prints nothing of its own. */
#pragma once

#include "events/analysis.h"
#include "result/result.h"
#include "target/options.h"

struct collect_options {
    const struct analysis *analysis;
    struct request request; /* the user's part of it */
    struct target_options target;
    const char *result_template;
    bool uploads_program;
    string_list companions; /* uploaded beside the program */
    struct search_settings search;
    bool omits_source;
    uint64_t data_limit; /* bytes of capture; 0 for none */
    uint64_t window_ns;  /* keep only this much of the end; 0 for all */
};

enum collect_phase {
    PHASE_CONNECTING,
    PHASE_UPLOADING,
    PHASE_STARTING,
    PHASE_WAITING, /* for a process to attach to */
    PHASE_SAMPLING,
    PHASE_FETCHING
};

struct collect_progress {
    enum collect_phase phase;
    bool is_paused;
    uint64_t elapsed_ns, samples, lost_samples, received_bytes, capture_bytes;
    uint64_t cpu_ns;              /* what has been sampled of it */
    bool lacks_clock;             /* no event measures that */
    const char *result_directory; /* NULL while connecting */
    const char *file;             /* the one in transit, or NULL */
    uint64_t file_bytes;
};

struct collect_listener {
    /* At each change of phase, and about five times a second once the target has answered. */
    void (*progress)(void *context, const struct collect_progress *progress);

    /* A warning that should not wait for the summary. */
    void (*notice)(void *context, const char *text);
    void *context;
};

/*
 * A run that never started, or was cancelled, leaves no result. One that broke off gives both an
 * error and a result. The first interrupt stops the run; the second also gives up on files.
 */
MUST_USE struct error *collect_run(struct collect_options *options,
                                   const struct collect_listener *listener, struct result **out);
