/* What must be known of a recording before its first sample is converted: a first pass finds it. */
#pragma once

#include "formats/perf_data_events.h"
#include "formats/perf_data_order.h"
#include "formats/simpleperf.h"

struct perf_survey {
    struct perf_file file;
    struct perf_events events;
    struct perf_order order;
    struct simpleperf simpleperf;
    struct arena arena;
    struct map build_ids; /* by the hash of a path, to an identity */

    struct map deferred_chains; /* by the hash of a tid and a cookie, to a perf_reader */

    /* Each may be NULL. */
    const char *hostname, *release, *machine, *cpu_model;
    const struct arch *arch, *arch_of_paths;
    string_list arguments; /* the recorder's */
    uint32_t cpu_count;

    uint64_t first_ns, last_ns, previous_ns;
    uint64_t samples, unreadable_samples, unreadable_bytes;
    uint64_t overflowed, lost_by_hardware, lost_in_all, throttles;
    uint64_t traces, unknown_records;
    u32_vector unknown_types;
    bool has_switches, has_tracing_data;
    event_value_list values;
};

/* A recording without samples is an error. */
MUST_USE struct error *perf_survey_make(struct bytes bytes, struct perf_survey *survey);
/* Whether the record has a place in the order of time, and which. Ask in the order of the file. */
bool perf_survey_place(struct perf_survey *survey, struct perf_record record, uint64_t *time_ns);
/* Of the kind IDENTITY_NONE if the recorder noted none for the path. */
struct identity perf_survey_build_id(const struct perf_survey *survey, const char *path);
void perf_survey_cleanup(struct perf_survey *survey);
