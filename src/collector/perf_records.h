/* Parses the kernel's records and passes them to a recorder. */
#pragma once

#include "collector/perf_old_exec.h"
#include "collector/perf_plan.h"
#include "collector/perf_ring.h"
#include "collector/recorder.h"

struct perf_parser {
    struct recorder *recorder;
    struct old_execs old_execs;
    size_t sampled_events;
    size_t stack_size;        /* 0 without stacks */
    uint64_t clock_offset_ns; /* from the records' clock to the monotonic one */
    u64_vector chain;
    struct running_period {
        uint64_t event_id, period;
        uint32_t tid;
    } running_periods[256]; /* a cache */
};

/* Makes a sampled event ask for what perf_parse_sample reads, with the run's stacks. */
void perf_shape_samples(const struct perf_parser *parser, struct perf_attributes *attributes);

/* A sample's time is within this many bytes of its start. */
enum { PERF_SAMPLE_PREFIX_SIZE = 24 };

struct sample_origin {
    struct task_ids ids;
    uint64_t time_ns;
    uint64_t event_id; /* for an inherited event, that of the one that was opened */
    uint64_t period;   /* only of an event that asks for it */
};

struct sample_origin perf_sample_origin(const struct perf_parser *parser,
                                        const struct perf_record *record);
uint64_t perf_sample_time(const struct perf_parser *parser, const struct perf_record *record);
uint64_t perf_side_band_time(const struct perf_parser *parser, const struct perf_record *record);
/* What a sample of the event stands for. */
uint64_t perf_sample_value(const struct planned_event *event, uint64_t period);
void perf_parse_sample(struct perf_parser *parser, const struct planned_event *event,
                       const struct perf_record *record, uint32_t cpu);
/* Parts of a sample. The chain lasts until the next is read. */
struct chain perf_read_kernel_chain(struct perf_parser *parser, struct reader *body);
bool perf_read_snapshot(struct reader *body, struct snapshot *snapshot);
void perf_parse_side_band(struct perf_parser *parser, const struct perf_record *record);
uint64_t perf_lost_count(const struct perf_record *record);
