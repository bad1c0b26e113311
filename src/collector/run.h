/* One collection, from opening the sampler to the stream's last record. It knows no link. */
#pragma once

#include "collector/annotations.h"
#include "collector/process_search.h"
#include "collector/program.h"
#include "collector/timetable.h"
#include "stream/link.h"

enum run_state {
    RUN_IDLE,
    RUN_WAITING, /* for a process to start */
    RUN_SAMPLING,
    RUN_ENDING, /* waiting for the program's status and the last identities */
    RUN_ENDED,
};

struct run_setting {
    encoder_sink *sink;
    void *context;
    const char *upload_directory;
    int link_fds[2];
};

struct run {
    enum run_state state;
    struct request request;
    struct run_setting setting;
    struct subject subject;
    struct process_wait wait;
    struct recorder recorder;
    struct program program;
    struct annotations annotations;
    struct sampler *sampler;
    struct sampler *parting; /* the sampler, once it was told to let go */
    struct run_end end;
    uint64_t end_ns;
    struct timetable timetable;
    uint64_t flushed_ns, accounted_ns;
    bool has_work;
};

static inline bool run_has_begun(const struct run *run)
{
    return run->state >= RUN_SAMPLING;
}

/* Carries out run->request. */
MUST_USE struct error *run_start(struct run *run, const struct run_setting *setting);
/* Adds what to wait for, and returns the longest time that the wait may take. */
uint64_t run_prepare(struct run *run, poll_list *waits);
/* Fails only if the process that was waited for cannot be watched. */
MUST_USE struct error *run_step(struct run *run);
/* Does nothing unless the run is sampling. `text` names a mark. */
void run_obey(struct run *run, enum command command, const char *text);
void run_cleanup(struct run *run);
