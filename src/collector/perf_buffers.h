/* The rings of all CPUs: how large they can be, and reading them back in the order of time. */
#pragma once

#include "collector/perf_records.h"

struct cpu_rings {
    uint32_t cpu;
    /* Apart, so that a flood of samples cannot push out the records that explain them. */
    struct perf_ring samples, side_band;
    uint64_t next_sample_ns, next_side_band_ns; /* UINT64_MAX for none */
};

struct perf_buffers {
    VECTOR(struct cpu_rings) cpus;
    struct buffer scratch;
    bool has_own_clock; /* kernels before 4.1 stamp records with a clock that we cannot read */
    uint64_t samples_lost;
};

/* Also sets the parser's stack size, from the rings that the system granted. */
MUST_USE struct error *perf_buffers_open(struct perf_buffers *buffers,
                                         const struct perf_limits *limits, const u32_vector *cpus,
                                         struct perf_parser *parser);
void perf_buffers_drain(struct perf_buffers *buffers, struct perf_parser *parser);
void perf_buffers_cleanup(struct perf_buffers *buffers);
