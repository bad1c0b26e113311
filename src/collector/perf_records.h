/* Parses the kernel's records and passes them to a recorder. */
#pragma once

#include "collector/perf_old_exec.h"
#include "collector/perf_ring.h"
#include "collector/recorder.h"

struct perf_parser {
    struct recorder *recorder;
    struct old_execs old_execs;
    uint64_t period_ns;
    size_t stack_size;        /* 0 without stacks */
    uint64_t clock_offset_ns; /* from the records' clock to the monotonic one */
    u64_vector chain;
};

/* What the sampling event and the side-band event must ask for. */
uint64_t perf_sample_type(const struct perf_parser *parser);
uint64_t perf_side_band_type(void);

/* A sample's time is within this many bytes of its start. */
enum { PERF_SAMPLE_PREFIX_SIZE = 24 };

struct sample_origin {
    struct task_ids ids;
    uint64_t time_ns;
    uint64_t event_id; /* for an inherited event, that of the one that was opened */
};

struct sample_origin perf_sample_origin(const struct perf_parser *parser,
                                        const struct perf_record *record);
uint64_t perf_sample_time(const struct perf_parser *parser, const struct perf_record *record);
uint64_t perf_side_band_time(const struct perf_parser *parser, const struct perf_record *record);
void perf_parse_sample(struct perf_parser *parser, const struct perf_record *record, uint32_t cpu);
void perf_parse_side_band(struct perf_parser *parser, const struct perf_record *record);
uint64_t perf_lost_count(const struct perf_record *record);
