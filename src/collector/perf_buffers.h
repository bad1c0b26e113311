/* The rings of all CPUs: how large they can be, and reading them back in the order of time. */
#pragma once

#include "collector/perf_records.h"
#include "collector/sampler.h"
#include "collector/subject.h"

struct cpu_rings {
    uint32_t cpu;
    bool was_offline;
    bool is_sampled; /* threads and mappings are reported from the others too */
    struct perf_ring by_role[RING_ROLE_COUNT]; /* without memory if no event needs it */
    uint64_t next_ns[RING_ROLE_COUNT];         /* of the next record; UINT64_MAX for none */
    uint64_t switches_full_at; /* where that ring was seen to be full; 0 for nowhere */
    bool has_told_fullness;
};

/* A ring tells of a loss only with its next record. Since Linux 6.0 the events count them too. */
struct loss_tally {
    uint64_t in_rings, recorded;
};

struct perf_buffers {
    VECTOR(struct cpu_rings) cpus;
    struct buffer scratch;
    bool has_own_clock; /* kernels before 4.1 stamp records with a clock that we cannot read */
    struct loss_tally samples_lost, side_band_lost;
    /* The side-band's wake-ups are paid for up to this time. A new module clears the debt. */
    uint64_t wakes_paid_until_ns;
    size_t module_count;
    /* Gives a sample's event, or NULL if it is not to be recorded. */
    const struct planned_event *(*admit)(void *context, struct sample_origin origin);
    void *context;
    struct switch_events *switches; /* NULL unless they are watched */
};

void perf_buffers_add_cpus(struct perf_buffers *buffers, const u32_vector *cpus, bool are_offline,
                           const struct subject *subject);
bool perf_buffers_cover(const struct perf_buffers *buffers, uint32_t cpu);
/* Also sets the parser's stack size, from the rings that the system granted. */
MUST_USE struct error *perf_buffers_open(struct perf_buffers *buffers,
                                         const struct perf_limits *limits,
                                         struct perf_parser *parser);
/* Adds the rings that may wake us now. Returns when to come back for the others, or UINT64_MAX. */
uint64_t perf_buffers_prepare(const struct perf_buffers *buffers, poll_list *waits);
/* Returns the time up to which it has read. */
uint64_t perf_buffers_drain(struct perf_buffers *buffers, struct perf_parser *parser);
/* Records the losses that the events have counted in all, as far as no ring has told of them. */
void perf_buffers_account(struct perf_buffers *buffers, struct recorder *recorder,
                          uint64_t samples_lost, uint64_t side_band_lost);
void perf_buffers_cleanup(struct perf_buffers *buffers);
