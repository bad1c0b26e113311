/* What the host asks a collector to do. Numbers and flags are all uint64_t, for one codec. */
#pragma once

#include "base/reader.h"
#include "base/text.h"

/* The most that the kernel copies: a record's length must fit 16 bits. */
enum { STACK_SIZE_MAX = 65528 };

enum sampler_choice { SAMPLER_AUTOMATIC, SAMPLER_PERF, SAMPLER_PTRACE };

enum sampling_mode { SAMPLING_AS_ANALYSIS, SAMPLING_BY_TIMER, SAMPLING_BY_COUNTERS };

struct request {
    char *analysis;
    uint64_t interval_ns;
    uint64_t collects_stacks;
    uint64_t stack_size; /* 0 lets the collector take as much as its rings allow */
    uint64_t filters_stacks;
    uint64_t epoch_ns;
    uint64_t kept_epochs; /* by a ring buffer; 0 for all */
    uint64_t link_timeout_ns;
    uint64_t sampler;
    uint64_t sampling_mode;
    char *event_config;

    uint64_t duration_ns; /* pauses included; 0 for no limit */
    uint64_t starts_paused, resume_after_ns;

    /* What to watch, if not the launched program alone. At most one of these four is given. */
    uint64_t target_pid;
    char *target_process, *target_cgroup;
    uint64_t watches_system;
    uint64_t waits_for_process;
    uint64_t skips_children;
    char *cpu_mask;

    string_list arguments;
    string_list environment; /* NAME=VALUE, added to the target's own */
    char *working_directory;
    char *run_as;
    uint64_t runs_upload;
    uint64_t forwards_io; /* otherwise the program inherits the collector's descriptors */
};

void request_set_defaults(struct request *request);
void request_encode(struct buffer *out, const struct request *request);
MUST_USE struct error *request_decode(struct reader *in, struct request *request);
void request_cleanup(struct request *request);
