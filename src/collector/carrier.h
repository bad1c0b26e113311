/*
 * Copies the files of sampled modules into a standalone capture, a piece at a time. That happens
 * during the run, so that a capture which is cut short has them too. Meanwhile they take at most
 * half of the room; what is left over waits for the end, and debug files come last.
 */
#pragma once

#include "collector/record_file.h"
#include "collector/recorder.h"
#include "stream/carried.h"

struct cargo {
    uint32_t module;
    enum carried_role role;
    bool was_put_off;
};

typedef VECTOR(struct cargo) cargo_list;

struct carrier {
    struct recorder *recorder;
    struct record_file *file;
    struct map seen;   /* the modules that were queued */
    struct map opened; /* by the hash of an identity */
    cargo_list queue, put_off, debug_files;
    size_t next;
    uint64_t looked_ns;
    bool has_run_ended;

    enum { CARRIER_IDLE, CARRIER_MEASURING, CARRIER_COPYING } state;
    struct cargo current;
    struct file_source source;
    uint64_t offset;

    uint64_t carried_count, carried_size;
    string_list warnings;
    uint64_t untold_count; /* of the warnings that were too many */
};

/* Returns whether it could go on at once. */
bool carrier_pump(struct carrier *carrier);
/* From now on files may take all the room that is left. */
void carrier_end_run(struct carrier *carrier);
/* Warns of whatever has not been carried yet. */
void carrier_finish(struct carrier *carrier);
void carrier_cleanup(struct carrier *carrier);
