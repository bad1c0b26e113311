/*
 * The perf events of the threading analysis: a record of every switch and, where the kernel allows
 * them, samples with the stack at each switch and at each waking. Those two are rationed.
 */
#pragma once

#include "collector/perf_watches.h"
#include "collector/wait_poller.h"

struct switch_events {
    struct switch_tracker tracker;
    struct wait_poller poller;
    const struct subject *subject;
    struct perf_watches *watches;
    struct perf_parser *parser;
    size_t woken_offset; /* of the woken thread's id in the tracepoint's data */
    uint64_t until_ns;   /* later records say nothing */
    uint64_t drained_ns, poll_at_ns;
    /* Each stack moves this time on. While it is too far ahead, none is taken. */
    uint64_t paid_until_ns;
    bool is_thinning;
};

/* Adds to the watches' plan, or says why this kernel cannot tell of switches. */
MUST_USE struct error *switch_events_plan(struct perf_watches *watches, struct perf_parser *parser,
                                          const struct subject *subject,
                                          struct switch_events **out);
/* perf_shape_samples for the events that it planned with stacks. */
void switch_events_shape(const struct perf_parser *parser, struct perf_attributes *attributes);

/* Each of the following does nothing with NULL. */
void switch_events_free(struct switch_events *events);
/* When switch_events_drained is due again. */
uint64_t switch_events_deadline_ns(const struct switch_events *events);
/* After the rings were read, from that time on. */
void switch_events_drained(struct switch_events *events, uint64_t time_ns);
/* The first comes before the events are disabled, and the second after they are enabled. */
void switch_events_stop(struct switch_events *events, struct perf_buffers *buffers);
void switch_events_start(struct switch_events *events);
void switch_events_end_epoch(struct switch_events *events);

/* From the rings. */
void switch_events_take_switch(struct switch_events *events, const struct perf_record *record);
void switch_events_take_stack(struct switch_events *events, const struct perf_record *record);
void switch_events_take_loss(struct switch_events *events);
