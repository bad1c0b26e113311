/* What a job has printed and how busy its program has been, in bounded memory however long it runs.
 */
#pragma once

#include "result/result.h"

struct cpu_point {
    double elapsed_time, cpu_time;
    bool is_paused;
    json_int_t samples;
};

struct job_history {
    struct buffer output; /* the end of it */
    uint64_t dropped_bytes;
    VECTOR(struct cpu_point) points;
    double spacing;
    VECTOR(double) marks;
};

/* Call it after adding to the output. */
void job_history_trim(struct job_history *history);
void job_history_add_progress(struct job_history *history, const json_t *progress);
/* Adds `cpu`, `marks` and, from that byte of all the output on, `output` and its bounds. */
void job_history_describe(const struct job_history *history, uint64_t output_from, bool is_whole,
                          json_t *object);
void job_history_cleanup(struct job_history *history);
