/*
 * Turns what a sampler sees into the stream. It follows processes, threads and mappings, and
 * asks /proc about any that it was not told of. Times here are the monotonic clock's.
 */
#pragma once

#include "collector/catalog.h"
#include "collector/jit_files.h"
#include "collector/kernel.h"
#include "collector/subject.h"

struct recorder {
    const struct request *request;
    struct encoder *encoder;
    struct tasks *tasks;
    struct catalog *catalog;
    struct kernel_view kernel;
    struct jit_files jit;
    uint32_t only_pid; /* if not 0, all other processes are ignored */
    bool is_wide;      /* it hears of whoever runs on a CPU, not only of one family */
    struct {
        const struct cgroup *cgroup; /* if set, processes outside it are ignored */
        struct map verdicts;         /* by pid */
        uint64_t cleared_ns;
    } filter;
    uint64_t start_ns;        /* UINT64_MAX until the run starts */
    uint64_t paused_since_ns; /* 0 unless paused */
    bool is_congested;        /* the link is behind: drop samples before encoding them */
    uint64_t losses[LOSS_CAUSE_COUNT];
    uint64_t side_band_lost_ns, swept_ns;
    u32_vector ended_tids;
};

void recorder_open(struct recorder *recorder, const struct request *request,
                   const struct subject *subject, encoder_sink *sink, void *context);
void recorder_cleanup(struct recorder *recorder);
/* Since the start of the run. */
uint64_t recorder_time(const struct recorder *recorder, uint64_t time_ns);

bool recorder_follows(struct recorder *recorder, uint32_t pid);
/* Whether any thread that it knows of is still running. */
bool recorder_has_live_thread(const struct recorder *recorder);
void recorder_read_maps(struct recorder *recorder, const struct thread *thread);

struct thread *recorder_thread(struct recorder *recorder, struct task_ids ids, uint64_t time_ns);
void recorder_fork(struct recorder *recorder, struct task_ids child, struct task_ids parent,
                   uint64_t time_ns);
void recorder_exec(struct recorder *recorder, struct task_ids ids, const char *name,
                   uint64_t time_ns);
void recorder_rename(struct recorder *recorder, struct task_ids ids, const char *name,
                     uint64_t time_ns);
void recorder_exit(struct recorder *recorder, struct task_ids ids, uint64_t time_ns);
void recorder_map(struct recorder *recorder, struct task_ids ids, const struct mapped_file *file);
/* `snapshot` may be NULL, and may be changed. */
void recorder_sample(struct recorder *recorder, struct thread *thread, struct sample sample,
                     struct snapshot *snapshot);
/* The same for an interval that only carries a stack. */
void recorder_point(struct recorder *recorder, struct thread *thread, struct interval point,
                    struct snapshot *snapshot);
void recorder_lose(struct recorder *recorder, enum loss_cause cause, uint64_t count);
/* Writes the losses so far, and forgets threads that can have no more samples. */
void recorder_settle(struct recorder *recorder, bool is_final);
