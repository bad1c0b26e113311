/*
 * Builds a result from a format that names its frames itself. Texts are copied, and NULL, "" or 0
 * stands for what the format does not say. The property `lacks` follows from what was never given.
 */
#pragma once

#include "base/error.h"
#include "profile/builder.h"

struct made_profile {
    struct builder builder; /* its profile takes properties, such as `hostname`, and notices */
    struct hash_index modules, locations, processes, threads;
    uint32_t carried;     /* a bit for each enum lack that does not hold */
    uint64_t duration_ns; /* of the run, if the format states it */
    bool overflows;
};

struct made_frame {
    const char *function; /* mangled or not; without one it is named after its module */
    const char *file;
    uint32_t line, function_line;
};

struct made_thread {
    uint32_t pid, tid;
    const char *process, *name;
};

struct made_sample {
    uint32_t stack, thread, event;
    uint64_t value;
    uint64_t count; /* of the samples that it stands for; 0 if the format does not say */
    bool continues; /* it is a further event's value of the same samples as the one before */
    bool has_time, has_cpu;
    uint64_t time_ns; /* on any clock */
    uint32_t cpu;
};

/* `format` is a short name, such as "pprof". */
void made_profile_open(struct made_profile *made, const char *format);
void made_profile_cleanup(struct made_profile *made);

/*
 * These give the same number for the same arguments. The first event is the usual weight, and one
 * in nanoseconds that is called cpu-clock is CPU time. A period of 0 becomes the samples' mean.
 */
uint32_t made_event(struct made_profile *made, const char *name, enum event_unit unit,
                    uint64_t period);
uint32_t made_module(struct made_profile *made, const char *path, const char *build_id);
uint32_t made_thread(struct made_profile *made, struct made_thread thread);
/* A place in the code. Each of its frames, of which it may have none, is inlined into the next. */
uint32_t made_location(struct made_profile *made, uint32_t module, uint64_t address,
                       const struct made_frame *frames, size_t frame_count);
/* `caller` is 0 for the outermost. */
uint32_t made_stack(struct made_profile *made, uint32_t caller, uint32_t location);
/* The same, for a format that has only names. */
uint32_t made_call(struct made_profile *made, uint32_t caller, const char *module,
                   const char *function);

/* Thread 0 serves for a format that has none. */
void made_add_sample(struct made_profile *made, struct made_sample sample);
/* Writes the profile and the manifest. A profile without samples is an error. */
MUST_USE struct error *made_profile_save(struct made_profile *made, const char *directory);
