/*
 * Follows a family of threads with ptrace, and tells a recorder of births, execs and exits. Each
 * stop is answered at once, so that the family behaves as if it were not traced. Should the
 * collector die, the kernel lets every thread run on.
 */
#pragma once

#include "collector/ptrace_usage.h"

#include <signal.h>

struct tracee {
    struct task_ids ids;
    bool awaits_exec; /* it is still Sonde's launcher, of which the recorder hears nothing */
    /* The sampler's notes. */
    struct thread_times times; /* as last read */
    uint64_t unsampled_ns;     /* CPU time since its last sample */
    uint64_t stopped_at_running_ns, active_at_ns;
    struct {
        uint64_t due_ns; /* the tick's time; 0 if no interrupt is under way */
        uint64_t queued_ns;
    } interrupt;
};

struct tracer {
    struct recorder *recorder;
    const struct subject *subject;
    /* Called while a thread is stopped. `is_leaving` if it exits or has started another program. */
    void (*on_stop)(void *context, struct tracee *tracee, bool is_leaving);
    void *context;
    struct map tracees; /* by tid */
    int wake_fd;        /* readable after a stop; -1 if the kernel has no signalfd */
    sigset_t old_mask;
    bool is_letting_go; /* each thread is detached at its next stop, and nothing is recorded */
};

void tracer_open(struct tracer *tracer);
/* False with errno set. A thread that is already ours counts as seized. */
bool tracer_seize(struct tracer *tracer, struct task_ids ids);
/* Answers the stops that wait. Returns whether there may be more. */
bool tracer_serve(struct tracer *tracer);
/* Wakes every thread in order to detach it. */
void tracer_detach_all(struct tracer *tracer);
void tracer_cleanup(struct tracer *tracer);
/* The pid of whoever traces the thread, or 0. */
uint32_t tracer_of(uint32_t tid);
