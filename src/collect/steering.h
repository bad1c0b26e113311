/* Passes commands on to the collector, and answers each once the collector has obeyed it. */
#pragma once

#include "collect/collect.h"
#include "collect/control.h"
#include "stream/link.h"

struct steering {
    struct control_server server;
    const char *result_directory;
    struct collect_progress progress; /* the dialogue keeps it current */
    uint64_t sent, obeyed;            /* counts of commands */
    bool is_ending, is_cancelled;
    bool is_given_up; /* told to end before the run began */
};

/* Ignored once the run is ending, and until it has begun. */
void steering_command(struct steering *steering, struct link *link, enum command command,
                      const char *text);
void steering_take_state(struct steering *steering, struct reader *message);
void steering_pump(struct steering *steering, struct link *link);
/* Answers all who still wait, and stops listening. `failure` may be NULL. */
void steering_finish(struct steering *steering, const struct error *failure);
void steering_cleanup(struct steering *steering);
