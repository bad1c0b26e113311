/* The lives of a recording's threads: births, names, time off the CPU, and ends. */
#pragma once

#include "formats/perf_data_events.h"
#include "stream/encoder.h"

/* Times count from the start of the run. */
struct perf_tasks {
    struct encoder *encoder;
    struct map absences;      /* by tid */
    uint64_t watched_ns;      /* since when no switch can have been lost */
    uint64_t continued_waits; /* those that were stated again, in a further epoch */
    bool has_lost_switches;
};

/* Made up if the recording never announced it. */
struct thread *perf_tasks_thread(struct perf_tasks *tasks, uint32_t pid, uint32_t tid);
/* Reads a fork, an exit, a name, a switch or a loss. */
void perf_tasks_read(struct perf_tasks *tasks, struct perf_record record,
                     const struct perf_origin *origin);
/* The stack with which the thread is about to leave its CPU. */
void perf_tasks_note_switch(struct perf_tasks *tasks, struct thread *thread, uint64_t time_ns,
                            struct stack stack);
/* Before an epoch ends: writes the waits so far, and forgets the threads that have ended. */
void perf_tasks_settle(struct perf_tasks *tasks, uint64_t time_ns, bool is_final);
/* Refuses a file of that size whose records have caused far more than they hold. */
MUST_USE struct error *perf_tasks_check_limits(const struct perf_tasks *tasks, uint64_t file_size);
void perf_tasks_cleanup(struct perf_tasks *tasks);
