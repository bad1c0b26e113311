/* A source of samples. It tells a recorder what it sees. */
#pragma once

#include "collector/recorder.h"

#include <poll.h>

typedef VECTOR(struct pollfd) poll_list;

static inline void poll_list_add(poll_list *list, int fd, short events)
{
    if (fd >= 0)
        vector_push(list, (struct pollfd){.fd = fd, .events = events});
}

struct sampler {
    const struct sampler_operations *operations;
};

struct sampler_operations {
    /* Adds what to wait for. Returns the longest time that the wait may take. */
    uint64_t (*prepare)(struct sampler *sampler, poll_list *waits);
    void (*drain)(struct sampler *sampler);
    /* Records what the events counted, and lost, since the last call. */
    void (*account)(struct sampler *sampler);
    void (*set_enabled)(struct sampler *sampler, bool is_enabled);
    void (*close)(struct sampler *sampler);
    /*
     * Only for a sampler that holds on to threads which are to run on. It records no more, but
     * needs prepare and drain until it is closed, just before the collector exits.
     */
    void (*let_go)(struct sampler *sampler);
    /* Writes what the epoch must hold of intervals that are still open. May be NULL. */
    void (*end_epoch)(struct sampler *sampler);
};

/* Opens the sampler that was asked for, or the best one that the target allows. */
MUST_USE struct error *sampler_open(struct recorder *recorder, const struct subject *subject,
                                    struct sampler **out);
/* For a sampler to state itself. */
void sampler_describe(struct recorder *recorder, const char *name, size_t stack_size);
