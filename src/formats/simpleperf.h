/* What Android's simpleperf adds to perf.data: facts about the run, and the names of what it hit.
 */
#pragma once

#include "base/arena.h"
#include "base/reader.h"
#include "base/text.h"

struct embedded_symbol {
    uint64_t address, size;
    const char *name;
};

struct embedded_file {
    uint64_t type;
    uint64_t code_address, code_offset; /* of its first code; the offset may be unknown */
    VECTOR(struct embedded_symbol) symbols;
};

struct simpleperf {
    struct arena arena;
    VECTOR(struct embedded_file) files;
    struct map by_path, by_id; /* to a row plus one */
    string_list facts;         /* keys and values in turn */
    struct buffer kernel_symbols;
};

/* Each passes over what is not simpleperf's. */
void simpleperf_read_feature(struct simpleperf *simpleperf, uint64_t feature, struct reader in);
void simpleperf_read_record(struct simpleperf *simpleperf, uint32_t type, struct reader body);

/* These three give NULL for what the file does not have. */
const char *simpleperf_fact(const struct simpleperf *simpleperf, const char *key);
char *simpleperf_event_name(const struct simpleperf *simpleperf, size_t row);
const struct embedded_file *simpleperf_file(const struct simpleperf *simpleperf, const char *path);
/* The address, as the file's symbols count, of the first byte of a mapping of it. */
uint64_t embedded_file_address(const struct embedded_file *file, uint64_t start,
                               uint64_t file_offset);
bool embedded_file_is_bytecode(const struct embedded_file *file);
void simpleperf_cleanup(struct simpleperf *simpleperf);
