/* A run's pauses and marks. Paused time belongs to no epoch, so a paused ring buffer keeps all. */
#pragma once

#include "collector/sampler.h"

struct timetable {
    uint64_t resume_at_ns; /* 0 unless a pause is to end by itself */
    uint64_t written_ns;   /* how much of the current pause the stream has */
    uint64_t epoch_start_ns;
};

/* Call it when the recorder's clock starts. */
void timetable_start(struct timetable *timetable, struct recorder *recorder);
void timetable_pause(struct timetable *timetable, struct recorder *recorder,
                     struct sampler *sampler);
void timetable_resume(struct timetable *timetable, struct recorder *recorder,
                      struct sampler *sampler);
/* A pause is written in pieces as it goes on, so that a run which is cut off still has it. */
void timetable_write_pause(struct timetable *timetable, struct recorder *recorder, uint64_t now_ns);
void timetable_mark(struct recorder *recorder, const char *name);
