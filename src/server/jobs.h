/* The server's jobs. One thread looks after them all, and any thread may call these functions. */
#pragma once

#include "collect/control.h"

struct jobs;

MUST_USE struct error *jobs_new(struct jobs **out);
/* Stops collections, which still finalize, and waits for all to end. Further interrupts pass on. */
void jobs_finish(struct jobs *jobs);
void jobs_free(struct jobs *jobs);

/* The arguments start with the action. Only one job at a time may collect. */
MUST_USE struct error *jobs_start(struct jobs *jobs, const string_list *arguments, uint64_t *id);
/* For a quick command that asks nothing: waits for it, and gives its standard output. */
MUST_USE struct error *jobs_run(struct jobs *jobs, const string_list *arguments,
                                struct buffer *reply);

/* Those that run and the latest that have ended, oldest first. */
json_t *jobs_list(struct jobs *jobs);
MUST_USE struct error *jobs_describe(struct jobs *jobs, uint64_t id, uint64_t output_from,
                                     json_t **out);
/* Any job can be cancelled. The other commands are for a collection, and wait for their effect. */
MUST_USE struct error *jobs_command(struct jobs *jobs, uint64_t id, enum control_command command,
                                    const char *text);
/* A NULL answer declines. */
MUST_USE struct error *jobs_answer(struct jobs *jobs, uint64_t id, uint64_t prompt_id,
                                   const char *answer);
