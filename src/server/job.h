/*
 * One command that the server runs as a child, so that the page and the command line cannot
 * disagree. A job does not depend on any request, or on any open page. It has no lock: see jobs.h.
 */
#pragma once

#include "os/wait.h"
#include "server/job_history.h"

struct job_caller {
    int fd;
    struct buffer unread;
    json_t *prompt; /* while it awaits an answer */
};

struct job {
    uint64_t id;
    string_list arguments; /* the action first */
    int pid;               /* 0 once it has ended */
    int status;
    bool is_stopping, is_cancelled;
    bool is_private; /* a request waits for it, and no page hears of it */

    char *directory;
    int listener, output_fd, reply_fd;
    VECTOR(struct job_caller) callers;
    uint64_t prompt_count;

    char *phase, *result, *error; /* NULL until the command tells */
    json_t *progress;
    struct buffer reply; /* its standard output, unless that is a profiled program's */
    struct job_history history;
};

MUST_USE struct error *job_start(const char *program, const string_list *arguments,
                                 struct job **out);
void job_free(struct job *job);
DEFINE_CLEANUP(job, struct job *, job_free)

bool job_collects(const struct job *job);
bool job_is_in_phase(const struct job *job, const char *phase);
void job_prepare(const struct job *job, wait_list *waits);
/* Takes what has arrived, and notices the end. Never waits for the child. */
void job_pump(struct job *job);
void job_interrupt(struct job *job);
/* A NULL answer declines. */
MUST_USE struct error *job_answer(struct job *job, uint64_t prompt_id, const char *answer);
/* All but its history and its reply. */
json_t *job_describe(const struct job *job);
