/*
 * What the readers of one capture share. Each decodes and unwinds an epoch on its own, but only the
 * one whose turn it is may touch the profile, the modules or the waits. Turns go in the order of
 * the epochs, so the profile is the same for any number of readers.
 */
#pragma once

#include "capture/reader.h"
#include "finalize/replay_log.h"
#include "os/monitor.h"

struct shared_rule {
    const struct rule_book *book;
    struct frame_place place;
    struct rule rule;
};

struct replay_team {
    const struct capture_file *file;
    size_t reader_count;

    /* For the reader whose turn it is. */
    struct replay_rows rows;
    struct capture_health health;

    /* Under the monitor. */
    struct monitor monitor;
    size_t next_epoch, turn;
    struct error *error;
    struct map modules; /* by stream id, those that were reached: a struct unwind_module each */
    VECTOR(struct shared_rule) rules;
    struct hash_index rule_index;
    struct arena arena;
};

void replay_team_open(struct replay_team *team, const struct capture_file *file,
                      struct module_set *modules, struct waits *waits);
void replay_team_cleanup(struct replay_team *team);

/* False if none is left, or one has failed. */
bool replay_team_take_epoch(struct replay_team *team, size_t *epoch);
bool replay_team_has_turn(struct replay_team *team, size_t epoch);
void replay_team_await_turn(struct replay_team *team, size_t epoch);
/* Takes over the error, which may be NULL. */
void replay_team_end_turn(struct replay_team *team, const struct capture_health *health,
                          struct error *error);

/* Waits until an earlier epoch has reached the module. NULL if none has, and the turn has come. */
const struct unwind_module *replay_team_await_module(struct replay_team *team, size_t epoch,
                                                     uint32_t stream_id);
/* In one's turn. */
NEVER_NULL const struct unwind_module *replay_team_reach_module(struct replay_team *team,
                                                                uint32_t stream_id);
/* Each rule is worked out once, and by one thread at a time, since a book is not for two. */
struct rule replay_team_find_rule(struct replay_team *team, struct rule_book *book,
                                  struct frame_place place);
