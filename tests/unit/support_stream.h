/* Streams in memory: a tape of the encoder's chunks, and all that a decoder says as text. */
#pragma once

#include "stream/decoder.h"
#include "stream/encoder.h"
#include "support_test.h"

struct taped_chunk {
    struct buffer records;
    bool starts_epoch;
};

struct tape {
    struct encoder *encoder;
    VECTOR(struct taped_chunk) chunks;
};

enum { TAPE_PERIOD = 1000 };

/* Event 0 is "clock", with TAPE_PERIOD. The tape must not move afterwards. */
void tape_open(struct tape *tape);
void tape_cleanup(struct tape *tape);
/* The only thread of a new process. */
struct thread *tape_add_process(struct tape *tape, uint32_t pid, const char *name);
/* Maps a new module from its first byte. */
void tape_map(struct tape *tape, struct process *process, const char *path, uint64_t start,
              uint64_t size);
/* One period of event 0. */
void tape_sample(struct tape *tape, struct thread *thread, uint64_t time_ns, struct stack stack);

/* A line for each thing that the listener hears. Code is shown as ADDRESS@MODULE+FILE_OFFSET. */
struct transcript {
    struct decoder *decoder;
    struct buffer text;
};

/* The transcript must not move afterwards. */
void transcript_open(struct transcript *transcript);
void transcript_cleanup(struct transcript *transcript);
void transcript_play(struct transcript *transcript, const struct taped_chunk *chunk);
/* The lines that start with `prefix`. */
char *transcript_lines(struct transcript *transcript, const char *prefix);
/* The same for a whole tape, which must decode without a fault. */
char *tape_lines(struct tape *tape, const char *prefix);
