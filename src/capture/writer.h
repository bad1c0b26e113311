/* Appends the samples channel to a file, compressed, so that a crash loses under a second. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct capture_writer;

/* Creates the file and holds its lock, which tells other commands that it is still growing. */
MUST_USE struct error *capture_writer_open(const char *path, struct capture_writer **out);
/* Makes it a ring buffer: the file keeps that many whole epochs, and at times up to twice as many.
 */
void capture_writer_keep_epochs(struct capture_writer *writer, size_t count);
MUST_USE struct error *capture_writer_add(struct capture_writer *writer, struct bytes records,
                                          bool starts_epoch);
/* Writes what has waited long enough. Call it several times a second. */
MUST_USE struct error *capture_writer_tick(struct capture_writer *writer);
MUST_USE struct error *capture_writer_flush(struct capture_writer *writer);
/* Flushes, and drops what a ring buffer need not keep. `has_end` says that the last epoch is the
 * end's own. */
MUST_USE struct error *capture_writer_finish(struct capture_writer *writer, bool has_end);
/* Of the file, as far as it is written. */
uint64_t capture_writer_size(const struct capture_writer *writer);
/* With an estimate of what is not yet written. */
uint64_t capture_writer_expected_size(const struct capture_writer *writer);
void capture_writer_close(struct capture_writer *writer);
DEFINE_CLEANUP(capture_writer, struct capture_writer *, capture_writer_close)
