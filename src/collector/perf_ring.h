/* The buffer that the kernel writes one CPU's records into. */
#pragma once

#include "base/reader.h"
#include "collector/perf_event.h"

struct perf_ring {
    int fd;
    uint8_t *memory;
    size_t page_size, size;
    uint64_t head, tail; /* `head` is as perf_ring_note_head last saw it */
};

struct perf_record {
    uint32_t type;
    uint16_t misc;
    struct bytes body;
};

/*
 * The ring belongs to an idle event on the collector itself, so it outlives any profiled thread.
 * `size` is a power of two. False with errno set.
 */
bool perf_ring_open(struct perf_ring *ring, const struct perf_limits *limits, int cpu, size_t size,
                    uint32_t wake_at_size);
void perf_ring_close(struct perf_ring *ring);
void perf_ring_note_head(struct perf_ring *ring);
/* At most `limit` bytes of the next record's body; a record that wraps is joined in `scratch`. */
bool perf_ring_peek(const struct perf_ring *ring, size_t limit, struct buffer *scratch,
                    struct perf_record *record);
/* Gives the next record's room back to the kernel. */
void perf_ring_advance(struct perf_ring *ring);
