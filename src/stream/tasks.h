/*
 * The live processes and threads that a stream is being written about. System ids are reused,
 * so each gets an id of its own, and a process that starts another program gets a new one.
 */
#pragma once

#include "base/hash.h"
#include "stream/snapshot.h"

enum { KERNEL_PROCESS_ID = 0 };

struct process {
    uint32_t id, pid;
    char *name;
    struct address_space space;
    size_t thread_count;
    size_t inherited_mappings;
    bool is_loading;       /* inside exec, not yet seen in its own code */
    uint64_t maps_read_ns; /* when its mappings were last known in full; 0 for never */
    uint64_t born_ns;      /* of its fork or exec, by the monotonic clock; 0 if that was not seen */
    /* The encoder's notes. */
    uint32_t stated_epoch, stated_mappings;
};

struct thread {
    uint32_t id, tid;
    struct process *process;
    char *name;
    bool has_given_name; /* by an annotation, which outranks the system's name */
    uint64_t start_ns;

    uint64_t end_ns;               /* 0 while it runs */
    uint64_t source;               /* for the sampler: which of its events speaks for this thread */
    struct switch_state *switches; /* for the sampler too; freed with the thread */
    /* The encoder's notes. */
    uint32_t stated_epoch, snapshot_epoch, snapshot_changes;
    uint64_t last_use;
    struct snapshot_memory snapshot;
};

struct tasks {
    struct map processes, threads; /* by pid and by tid */
    struct process kernel;
    uint32_t last_process_id, last_thread_id;
    size_t inherited_mappings; /* the copies that the processes started with, in all */
};

struct process *tasks_find_process(const struct tasks *tasks, uint32_t pid);
struct thread *tasks_find_thread(const struct tasks *tasks, uint32_t tid);
/* Takes over the pid. With a parent, it starts with a copy of the parent's mappings. */
struct process *tasks_add_process(struct tasks *tasks, uint32_t pid, const char *name,
                                  const struct process *parent);
/* No thread with that tid may be present. */
struct thread *tasks_add_thread(struct tasks *tasks, struct process *process, uint32_t tid,
                                const char *name, uint64_t start_ns);
/* A process is freed when its last thread moves away or is removed. */
void tasks_move_thread(struct tasks *tasks, struct thread *thread, struct process *process);
void tasks_remove_thread(struct tasks *tasks, struct thread *thread);
void tasks_cleanup(struct tasks *tasks);
