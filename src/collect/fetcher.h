/*
 * Brings the files that a run's modules need into the cache, while the run goes on. This is the
 * side that uses the link, and it never waits; gather.h decides what to ask for.
 */
#pragma once

#include "os/wait.h"
#include "result/result.h"
#include "stream/link.h"
#include "stream/records.h"

struct fetcher;

MUST_USE struct error *fetcher_start(const struct result *result, bool is_remote,
                                     struct fetcher **out);
void fetcher_free(struct fetcher *fetcher);
DEFINE_CLEANUP(fetcher, struct fetcher *, fetcher_free)

/* A module may be noted any number of times. */
void fetcher_note_module(struct fetcher *fetcher, uint32_t id, const struct module_info *module);
void fetcher_take_data(struct fetcher *fetcher, struct link *link, struct bytes data);
void fetcher_take_end(struct fetcher *fetcher, struct reader *message);

void fetcher_prepare(const struct fetcher *fetcher, wait_list *waits);
void fetcher_pump(struct fetcher *fetcher, struct link *link, bool has_run_ended);
bool fetcher_is_done(const struct fetcher *fetcher);
/* The name of the file that is arriving, and how much of it has; NULL if none is. */
const char *fetcher_transit(const struct fetcher *fetcher, uint64_t *size);

/* Asks for nothing more, and ignores what still arrives. */
void fetcher_abandon(struct fetcher *fetcher);
/* Abandons what is left, waits for the search to end, and says what could not be fetched. */
const string_list *fetcher_finish(struct fetcher *fetcher);
