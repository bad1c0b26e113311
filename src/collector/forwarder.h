/* Carries a launched program's input and output over the link. */
#pragma once

#include "collector/program.h"
#include "collector/sampler.h"
#include "stream/link.h"

struct forwarder {
    struct buffer input;
    bool input_has_ended;
    bool is_unwanted[3]; /* its reader on the host has gone */
    bool is_closing, has_closed;
    size_t left_to_send[3]; /* while closing */
};

void forwarder_take_input(struct forwarder *forwarder, struct reader *message);
void forwarder_prepare(const struct forwarder *forwarder, const struct program *program,
                       const struct link *link, poll_list *waits);
void forwarder_pump(struct forwarder *forwarder, struct program *program, struct link *link);
/* Sends what has been written by now, and no more: a child left behind may never stop writing. */
void forwarder_close(struct forwarder *forwarder, const struct program *program);
