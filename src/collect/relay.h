/*
 * Connects a remote program to our standard input, output and error. A slow reader holds up the
 * program, as it would locally, but never the link.
 */
#pragma once

#include "collect/collect.h"
#include "os/wait.h"
#include "stream/link.h"

struct relay {
    const struct collect_listener *listener;
    bool reads_input;
    bool is_broken[3];
    bool has_output_ended;
    struct buffer waiting; /* pieces in the order of their arrival: a descriptor, then a blob */
    size_t written;        /* of the first piece */
};

MUST_USE struct error *relay_take_output(struct relay *relay, struct reader *message);
void relay_prepare(const struct relay *relay, const struct link *link, wait_list *waits);
void relay_pump(struct relay *relay, struct link *link);
/* Whether the program's last byte has been passed on. */
bool relay_is_done(const struct relay *relay);
void relay_cleanup(struct relay *relay);
