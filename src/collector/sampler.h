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
};
