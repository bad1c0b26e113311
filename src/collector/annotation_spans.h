/* Pairs the beginnings and ends of a program's tasks and frames into the stream's intervals. */
#pragma once

#include "collector/annotation_files.h"
#include "collector/recorder.h"

struct annotation_spans {
    struct recorder *recorder;
    struct map tasks;  /* by tid: the innermost one that is open */
    struct map frames; /* by a hash of the process, the name and the id */
    size_t open_count;
    uint64_t trusted_since_ns, dropped;
};

/* Passes over records that are neither a task, a frame nor a mark. */
void annotation_spans_take(struct annotation_spans *spans, struct thread *thread,
                           const struct sonde_v1_record *record);
/* Ends the tasks of threads that ended before that time, each with its thread. */
void annotation_spans_close_ended(struct annotation_spans *spans, uint64_t before_ns);
/* Ends all tasks. A frame without an end is no frame. */
void annotation_spans_close_all(struct annotation_spans *spans, uint64_t end_ns);
/* Drops all that began before that time. */
void annotation_spans_abandon(struct annotation_spans *spans, uint64_t time_ns);
void annotation_spans_cleanup(struct annotation_spans *spans);
