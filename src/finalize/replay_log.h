/*
 * What a reader has found in one epoch, and not yet added to the profile. The log has a tree of
 * stacks of its own, so that the profile's is asked only once for each distinct call.
 */
#pragma once

#include "finalize/waits.h"

/* Node 0 is the root of whole stacks. */
struct log_node {
    struct code_site *site;
    uint32_t caller : 31;
    uint32_t has_guess : 1; /* once it is added, like the next */
    uint32_t stack;
};

/* A thread as one record stated it. */
struct log_thread {
    uint32_t id, tid, process_id, pid;
    const char *name, *process_name;
    uint64_t start_ns;
    uint32_t row; /* once it is added */
};

struct log_interval {
    struct interval
        interval; /* of its stack, only the snapshot's architecture and start are kept */
    const struct arch *arch;
    uint64_t snapshot_start;
    struct mapping mapping; /* the next below its call's first argument; may be zeroed */
    bool was_searched;
};

enum log_kind { LOG_SAMPLE, LOG_INTERVAL, LOG_THREAD, LOG_THREAD_END };

/* A sample's values and an interval's other fields are the next in lists of their own. */
struct log_entry {
    uint64_t time_ns;
    uint32_t thread; /* in the log's threads, or NO_THREAD; for an end, the stream's id */
    uint32_t node, cpu, value_count;
    uint8_t kind, stop;
};

struct replay_log {
    /* For the whole epoch. */
    VECTOR(struct log_node) nodes;
    struct hash_index node_index;
    size_t added_nodes;
    VECTOR(struct log_thread) threads;
    struct string_pool names;
    /* Until they are added. */
    VECTOR(struct log_entry) entries;
    VECTOR(struct event_value) values;
    VECTOR(struct log_interval) intervals;
};

/* Where logs go. */
struct replay_rows {
    struct module_set *modules;
    struct waits *waits;
    struct map processes, threads, last_rows, stops; /* each to a row plus one */
    u32_vector guessed_modules;
};

void replay_rows_cleanup(struct replay_rows *rows);

/* Empties it for a new epoch. A zeroed log needs this too. */
void replay_log_reset(struct replay_log *log);
void replay_log_cleanup(struct replay_log *log);
/* The node under which stacks hang that ended so. */
uint32_t replay_log_root(struct replay_log *log, enum unwind_stop stop);
uint32_t replay_log_node(struct replay_log *log, uint32_t caller, struct code_site *site);
/* In bytes, roughly. */
size_t replay_log_size(const struct replay_log *log);
/* Adds all that is new to the profile. How often this is done changes nothing in the profile. */
void replay_log_add(struct replay_log *log, struct replay_rows *rows);
