/*
 * A finalized profile: interned frames, a tree of stacks, and rows of samples. Rows refer to each
 * other by index. Index 0 of modules, files, functions, frames, locations and stacks means "none",
 * and a frame's or a stack's caller always has a lower index than itself.
 */
#pragma once

#include "base/arena.h"
#include "profile/stalls.h"
#include "stream/records.h"

/* Stored: never renumber. */
enum symbol_level { SYMBOLS_NONE = 0, SYMBOLS_TABLE = 1, SYMBOLS_DEBUG_INFO = 2 };

struct profile_module {
    const char *name, *path;
    const char *identity; /* as identity_format gives it */
    uint32_t kind, arch, symbols;
    uint64_t guessed_samples; /* whose stacks pass through code of it that has no unwind tables */
};

/* A path that was tried for a module. */
struct profile_attempt {
    uint32_t module, kind;
    const char *path, *verdict;
};

struct profile_file {
    uint32_t module, state;
    const char *path, *found_path;
    struct bytes checksum;
    struct bytes packed_text; /* compressed; empty if the text is not kept */
    uint32_t is_foreign;
};

enum function_kind { FUNCTION_NAMED = 0, FUNCTION_UNNAMED = 1, FUNCTION_MARKER = 2 };

struct profile_function {
    const char *name;
    uint32_t kind, module, file, line;
    uint64_t address; /* 0 for one that is only ever inlined */
};

/* A line of a function, and the frame that it was inlined into. */
struct profile_frame {
    uint32_t caller, function, file, line;
};

struct profile_location {
    uint32_t module, frame;
    uint64_t offset;  /* as the stream gave it; within the call, for a return address */
    uint64_t address; /* as the binary has it */
};

struct profile_stack {
    uint32_t caller, location;
};

/* The code of one function as it was linked. Sorted by module and address, like the next two. */
struct profile_routine {
    uint32_t module, is_thumb;
    uint64_t address, size, code_offset;
};

struct profile_code_line {
    uint32_t module, file, line;
    uint64_t address;
};

/* What an instruction of a driver will call once it is loaded. */
struct profile_reference {
    uint32_t module;
    uint64_t address;
    const char *name;
};

struct profile_process {
    uint32_t pid;
    const char *name;
};

/* A thread that calls exec has one row for each program. */
struct profile_thread {
    uint32_t process, tid, serial;
    const char *name;
    uint64_t start_ns, end_ns;
};

struct profile_event {
    const char *name;
    uint32_t unit, flags;
    uint64_t period;
    uint64_t counted, enabled_ns, running_ns; /* as the kernel read them, sampled or not */
};

/* One value of a sample; the rows of its further values follow, marked `continues`. */
struct profile_sample {
    uint64_t time_ns, value;
    uint32_t thread, stack, cpu;
    uint16_t event, continues;
};

/* How many samples more than one the same row of `samples` stands for. */
struct profile_repeat {
    uint64_t count;
};

#define NO_THREAD UINT32_MAX

struct profile_interval {
    uint32_t kind, thread, stack;
    uint64_t start_ns, duration_ns, object;
    const char *name;
    /* The rest is for waits, whose name says what kind of thing was waited for. */
    const char *object_name; /* such as `table_lock`; empty if the object has none */
    uint32_t waker;          /* the thread that ended the wait, plus one; 0 if it is not known */
    uint32_t waker_stack;
    /*
     * If not 0, this row stands for that many brief waits or preemptions, which took merged_ns in
     * all at some times within its span.
     */
    uint64_t merged_count, merged_ns;
};

/* How many stacks ended for one reason, an enum unwind_stop, in one module. */
struct profile_stop {
    uint32_t reason, module;
    uint64_t samples;
};

struct profile_property {
    const char *key, *value;
};

struct profile_notice {
    const char *text;
};

struct profile_run {
    uint64_t start_ns, end_ns; /* a ring buffer starts later than 0 */
    uint32_t has_end;
    struct run_end end;
    uint64_t losses[LOSS_CAUSE_COUNT];
    uint64_t received_bytes, capture_size;
    uint64_t damaged_bytes, cut_bytes, unusable_chunks;
};

struct profile {
    struct string_pool strings; /* owns all texts and blobs */
    struct profile_run run;
    VECTOR(struct profile_property) properties;
    VECTOR(struct profile_notice) notices;
    VECTOR(struct profile_event) events;
    VECTOR(struct profile_module) modules;
    VECTOR(struct profile_attempt) attempts;
    VECTOR(struct profile_file) files;
    VECTOR(struct profile_function) functions;
    VECTOR(struct profile_frame) frames;
    VECTOR(struct profile_location) locations;
    VECTOR(struct profile_stack) stacks;
    VECTOR(struct profile_routine) routines;
    VECTOR(struct profile_code_line) code_lines;
    VECTOR(struct profile_reference) references;
    VECTOR(struct profile_process) processes;
    VECTOR(struct profile_thread) threads;
    VECTOR(struct profile_sample) samples;
    VECTOR(struct profile_repeat) repeats; /* empty unless an imported format merged its samples */
    VECTOR(struct profile_interval) intervals;
    VECTOR(struct profile_stop) stops;
    struct bytes packed_code; /* the routines' bytes, compressed */
    struct stall_index stall_index;
};

#define STACK_CUT_NAME "[stack cut]"
#define UNWIND_FAILED_NAME "[unwind failed]"

/* With nothing in it, not even the rows that mean "none". */
struct profile *profile_new(void);
void profile_free(struct profile *profile);
DEFINE_CLEANUP(profile, struct profile *, profile_free)

/* Equal texts of one profile are the same pointer. */
NEVER_NULL const char *profile_text(struct profile *profile, const char *text);
struct bytes profile_blob(struct profile *profile, struct bytes bytes);
/* "" if the profile does not have it. */
NEVER_NULL const char *profile_property(const struct profile *profile, const char *key);
void profile_set_property(struct profile *profile, const char *key, const char *value);
void profile_add_notice(struct profile *profile, const char *text);

static inline uint64_t profile_sample_count(const struct profile *profile,
                                            const struct profile_sample *sample)
{
    size_t row = (size_t)(sample - profile->samples.items);
    return 1 + (row < profile->repeats.count ? profile->repeats.items[row].count : 0);
}

/* The frame that this one was inlined into, all the way out. */
uint32_t profile_outer_frame(const struct profile *profile, uint32_t frame);
const struct profile_routine *profile_routine_at(const struct profile *profile, uint32_t module,
                                                 uint64_t address);
const struct profile_code_line *profile_line_at(const struct profile *profile, uint32_t module,
                                                uint64_t address);
/* Replaces the buffer's contents by a file's text or the routines' code. */
bool profile_unpack(struct bytes packed, struct buffer *out);
/* False if the run was broken off, or its capture damaged. */
bool profile_is_complete(const struct profile *profile);
