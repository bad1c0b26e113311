/*
 * A thread for slow work beside an event loop that must never wait. It deals with the loop only by
 * asking questions, and sleeps until each is answered, so the two need no locks: a question and
 * what it points to belong to the loop until the answer.
 */
#pragma once

#include "base/error.h"

struct worker;

/* The thread takes no signals. */
MUST_USE struct error *worker_start(void (*work)(struct worker *worker, void *context),
                                    void *context, struct worker **out);

/* For the thread. False once it is dismissed, and the question may then be half answered. */
bool worker_ask(struct worker *worker, void *question);

/* For the loop: readable when there is a new question or the work is done. -1 after that. */
int worker_fd(const struct worker *worker);
/* The question that awaits its answer, or NULL. Never waits. */
void *worker_question(struct worker *worker);
void worker_answer(struct worker *worker);
/* Known from the last call of worker_question. */
bool worker_is_done(const struct worker *worker);
/* Makes its questions fail, waits for it to return, and frees it. */
void worker_dismiss(struct worker *worker);
DEFINE_CLEANUP(worker, struct worker *, worker_dismiss)
