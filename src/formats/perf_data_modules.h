/* A recording's mappings as modules of the stream, with what names the recording has for them. */
#pragma once

#include "formats/perf_data_survey.h"
#include "formats/perf_data_tasks.h"

/* What a mapping said beyond its module_info. */
struct perf_module {
    uint64_t inode;
    uint32_t generation;
    bool has_names;
    bool is_32_bit;
    uint64_t next_offset; /* of one that gathers pieces of generated code */
    u64_vector offsets;   /* of the kernel's and a driver's: those reached, in no order */
};

/* A process that has mapped anonymous code. */
struct perf_generator {
    uint32_t process, pid;
};

struct perf_modules {
    const struct perf_survey *survey;
    struct encoder *encoder;
    VECTOR(struct perf_module) list; /* by the stream's ids */
    VECTOR(struct perf_generator) generators;
    struct map by_key, named_ranges, kernel_addresses;
};

/* Reads a record of a mapping, or of a function that the kernel has generated. */
void perf_modules_read(struct perf_modules *modules, struct perf_tasks *tasks,
                       struct perf_record record);
/* Call it before the chain is encoded. */
void perf_modules_reach_kernel(struct perf_modules *modules, struct chain chain);
void perf_modules_add_name(struct perf_modules *modules, uint32_t id, uint64_t file_offset,
                           uint64_t size, const char *name);
void perf_modules_cleanup(struct perf_modules *modules);
