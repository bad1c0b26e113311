/*
 * Puts records in order of time. A first pass notes their times, so that the second holds a record
 * back only while an earlier one is still to come, whether or not the recorder marked its rounds.
 */
#pragma once

#include "formats/perf_data_file.h"

struct held_record {
    uint64_t time_ns, number;
    struct perf_record record;
};

struct perf_order {
    u64_vector earliest; /* of each block of records; in the second pass, of all from there on */
    uint64_t count;
    VECTOR(struct held_record) held;
    size_t held_size;
    bool has_overflowed; /* some records were let go too early, to bound the memory */
    perf_record_visitor *visit;
    void *context;
};

void perf_order_note(struct perf_order *order, uint64_t time_ns);
/* Starts the second pass, which must add the same records with the same times. */
void perf_order_start(struct perf_order *order, perf_record_visitor *visit, void *context);
void perf_order_add(struct perf_order *order, uint64_t time_ns, struct perf_record record);
void perf_order_finish(struct perf_order *order);
void perf_order_cleanup(struct perf_order *order);
