/*
 * Follows the perf maps and jitdump files of the processes that generate code, and copies what is
 * added to them into the stream. Only the host understands their contents.
 */
#pragma once

#include "collector/procfs.h"
#include "stream/code_file.h"
#include "stream/tasks.h"

#define JIT_LOOK_INTERVAL_NS (20 * NS_PER_MS)

struct recorder;
struct jit_file;

struct jit_files {
    VECTOR(struct jit_file *) all;
    uint64_t last_serial, looked_ns;
    uint64_t epochs; /* that have ended */
    struct clock_reading first_reading;
    bool is_ending;
    bool must_wait; /* the link has samples to send first */
};

void jit_files_note_mapping(struct recorder *recorder, struct process *process,
                            const struct mapped_file *file, const struct module_info *module);
void jit_files_note_fork(struct recorder *recorder, struct process *child,
                         const struct process *parent);
/* Sends a little. Returns whether it could go on at once. */
bool jit_files_work(struct recorder *recorder);
/* Asks for one last look, and returns whether all is sent. */
bool jit_files_finish(struct jit_files *files);
void jit_files_cleanup(struct jit_files *files);
