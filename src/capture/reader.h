/* Reads a capture, using every chunk that is intact. Several threads may read one at once. */
#pragma once

#include "capture/scan.h"
#include "stream/decoder.h"

struct capture_health {
    uint64_t size, raw_size;
    uint64_t chunks;        /* intact ones */
    uint64_t damaged_bytes; /* outside any intact chunk, before the last one */
    uint64_t cut_bytes;     /* after the last intact chunk */
    uint64_t missing_chunks;
    struct decoder_totals decoded;
};

struct capture_file {
    const char *path;
    struct file_view view;
    chunk_list chunks;            /* the intact ones of the samples channel */
    u64_vector epoch_ends;        /* each the index of a chunk, or their count */
    struct capture_health health; /* as far as it shows without decoding */
};

/* Whether the bytes look like a capture, even a damaged one. */
bool capture_recognize(struct bytes bytes);

/* The path must outlive it. Clean it up even after an error. */
MUST_USE struct error *capture_file_open(const char *path, struct capture_file *file);
void capture_file_cleanup(struct capture_file *file);
/* Adds to the health what only decoding shows. */
MUST_USE struct error *capture_file_read_epoch(const struct capture_file *file, size_t epoch,
                                               const struct stream_listener *listener,
                                               void *context, struct capture_health *health);
/* Tells only of facts: see decoder_skim. Most chunks have none, and are not even unpacked. */
MUST_USE struct error *capture_file_skim(const struct capture_file *file,
                                         const struct stream_listener *listener, void *context);

/* Reads no further than it must. `*analysis` starts as NULL, and stays so if none is named. */
MUST_USE struct error *capture_read_analysis(const char *path, char **analysis);
/* Reads the capture from start to end, or skims it if the listener wants only facts. */
MUST_USE struct error *capture_read(const char *path, const struct stream_listener *listener,
                                    void *context, struct capture_health *health);
