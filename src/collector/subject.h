/* What a run watches, and on which CPUs. It knows no sampler. */
#pragma once

#include "base/hash.h"
#include "collector/cgroup.h"
#include "stream/request.h"

enum subject_kind {
    SUBJECT_LAUNCH,  /* a process that is held before its exec */
    SUBJECT_PROCESS, /* one that is already running */
    SUBJECT_CGROUP,
    SUBJECT_SYSTEM,
};

/* Whose sample or record something is. */
struct task_ids {
    uint32_t pid, tid;
};

typedef VECTOR(struct task_ids) task_list;

struct subject {
    enum subject_kind kind;
    char *description; /* NULL for a launch */
    uint32_t pid;
    uint64_t start_ticks; /* tells an attached process from a later owner of its pid */
    bool skips_children;
    struct cgroup cgroup;
    u32_vector cpus; /* empty for all */
};

/* Leaves the pid at 0 for a launch, and for a process that is to be waited for. */
MUST_USE struct error *subject_choose(struct subject *subject, const struct request *request);
MUST_USE struct error *subject_set_process(struct subject *subject, uint32_t pid);
/* Whether it is watched CPU by CPU, whoever runs there, and not thread by thread. */
bool subject_is_wide(const struct subject *subject);
bool subject_covers_cpu(const struct subject *subject, uint32_t cpu);
/* Of an attached process: whether any of its own threads is left. */
bool subject_is_alive(const struct subject *subject);
/* Adds the threads of an attached process and of its followed descendants, but for `known` tids. */
void subject_list_threads(const struct subject *subject, const struct map *known,
                          task_list *threads);
/* Why the kernel does not let us look into an attached process. */
MUST_USE struct error *subject_refusal(const struct subject *subject);
void subject_cleanup(struct subject *subject);
