/*
 * A stall is a time that a thread spent off the CPU: a wait or a preemption. The index holds the
 * profile's stalls in the compact form that queries read. It is derived, and never stored.
 */
#pragma once

#include "base/vector.h"

struct profile;

/* What the stalls that no report tells apart have in common. Texts are interned. */
struct stall_site {
    uint32_t stack;       /* ends in a marker, such as [waiting: mutex table_lock] */
    uint32_t waker_stack; /* 0 if the waker is unknown; a lone marker if only its thread is */
    const char *kind;     /* NULL for a preemption */
    const char *object;   /* its name, else its address; NULL for none */
};

struct stall {
    uint64_t start_ns, end_ns;
    uint64_t time_ns; /* less than the span, if it stands for several brief ones */
    uint32_t count, thread, site;
};

struct stall_index {
    uint32_t unknown_waker; /* a stack of one marker */
    VECTOR(struct stall_site) sites;
    VECTOR(struct stall) stalls;
    VECTOR(struct stall) pauses; /* only their spans count: nothing is known of threads in them */
};

/* Adds the markers to the profile's stacks, so it comes once, after the profile is saved. */
void profile_index_stalls(struct profile *profile);

static inline uint32_t stall_waker_stack(const struct stall_index *index,
                                         const struct stall_site *site)
{
    return site->waker_stack ? site->waker_stack : index->unknown_waker;
}

/* The share of its span that was spent off the CPU. */
static inline double stall_density(const struct stall *stall)
{
    uint64_t span_ns = stall->end_ns - stall->start_ns;
    return stall->time_ns == span_ns ? 1 : (double)stall->time_ns / (double)span_ns;
}

/* The share of its span that lies in the range. */
static inline double stall_share_within(const struct stall *stall, uint64_t from_ns, uint64_t to_ns)
{
    if (stall->start_ns >= from_ns && stall->end_ns <= to_ns)
        return stall->start_ns < to_ns;
    uint64_t start_ns = MAX(stall->start_ns, from_ns), end_ns = MIN(stall->end_ns, to_ns);
    return start_ns < end_ns
               ? (double)(end_ns - start_ns) / (double)(stall->end_ns - stall->start_ns)
               : 0;
}
