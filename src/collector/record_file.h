/*
 * The file of a standalone capture. It never grows past its limit, and whenever writing stops,
 * what it holds can be imported. After a failed write it takes nothing more.
 */
#pragma once

#include "stream/chunk.h"

enum { RECORD_FILE_SMALLEST_LIMIT = 50000 };

struct record_file {
    const char *path; /* NULL for standard output */
    int fd;
    uint64_t size, limit;
    uint64_t promised;        /* to the rest of a carried file */
    bool skips_epoch;         /* one of its chunks did not fit, and the others depend on it */
    bool has_dropped;         /* any chunk, ever */
    bool is_ending;           /* the room that was kept for the run's end may be used */
    size_t kept_epochs;       /* 0 for all */
    u64_vector epoch_offsets; /* only for a ring buffer */
    uint32_t sequences[CHANNEL_COUNT];
    struct error *failure;
};

/* Never replaces a file. For "-", the program's output goes to standard error instead. */
MUST_USE struct error *record_file_create(struct record_file *file, const char *path,
                                          uint64_t limit, size_t kept_epochs);
/* The bytes that the limit leaves, less those that are promised or kept for the run's end. */
uint64_t record_file_allowance(const struct record_file *file);
/* The same, but no more than the disk has. */
uint64_t record_file_room(const struct record_file *file);

/* An encoder_sink. */
void record_file_add_samples(void *context, struct bytes records, bool starts_epoch);
/* One record in a chunk of its own. The caller has made sure of the room. */
void record_file_add_carried(struct record_file *file, uint64_t tag, struct bytes body);
/* Drops what a ring buffer need not keep. Files may be carried only after that. */
void record_file_end_samples(struct record_file *file);
/* Makes it durable, and returns the first failure. */
MUST_USE struct error *record_file_finish(struct record_file *file);
/* Removes a file that has no run in it. */
void record_file_discard(struct record_file *file);
void record_file_cleanup(struct record_file *file);
