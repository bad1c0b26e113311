/* The events of a recording, and the fields that each gives its records. */
#pragma once

#include "base/hash.h"
#include "formats/perf_data_abi.h"
#include "stream/records.h"

struct perf_event {
    uint32_t type;
    uint64_t config, period, fields, reading_format, flags, branch_format, register_mask;
    uint32_t stack_size, chain_limit;
    char *name; /* the recorder's; may be NULL */
    /* What its samples turn out to be. */
    uint64_t samples, total, least_value, greatest_value;
    uint32_t stream_id;
};

struct perf_events {
    VECTOR(struct perf_event) list;
    struct map by_id;    /* to a row plus one */
    struct map readings; /* each counter's last */
};

/* Adds the event that a perf_event_attr of any size describes. */
void perf_events_add(struct perf_events *events, struct perf_reader attributes,
                     struct perf_reader ids);
/* NULL if no event has that id. */
struct perf_event *perf_events_find(const struct perf_events *events, uint64_t id);
void perf_events_cleanup(struct perf_events *events);

/* Whose a record is, and when. */
struct perf_origin {
    const struct perf_event *event;
    uint32_t pid, tid, cpu;
    uint64_t time_ns; /* 0 if the record does not say */
};

struct perf_sample {
    struct perf_origin origin;
    uint64_t ip, period, id;
    struct perf_reader readings, chain, registers;
    bool is_32_bit, has_stack;
    struct bytes stack;
    bool is_stack_full;
};

/* For the kernel's records other than samples. Takes the trailing fields off the body. */
struct perf_origin perf_origin_take(const struct perf_events *events, struct perf_reader *body);
/* False if it is malformed or of no known event. */
bool perf_sample_read(const struct perf_events *events, struct perf_reader body,
                      struct perf_sample *sample);

typedef VECTOR(struct event_value) event_value_list;

/* By row: the sample's period or, if it read counters, how far each has moved since its last. */
void perf_sample_values(struct perf_events *events, const struct perf_sample *sample,
                        event_value_list *values);
