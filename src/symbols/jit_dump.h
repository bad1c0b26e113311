/* Reads jitdump, as tools/perf/Documentation/jitdump-specification.txt in Linux gives it. */
#pragma once

#include "symbols/jit_file.h"

void jit_dump_read(const struct jit_file *file, struct jit_code *code, struct jit_damage *damage);

struct jit_line {
    uint64_t offset; /* in the entry's code; the line holds until the next one's */
    uint32_t line;
    const char *path;
};

typedef VECTOR(struct jit_line) jit_line_list;

/* Sorted by offset. False if the entry's table makes no sense. */
bool jit_dump_lines(const struct jit_entry *entry, jit_line_list *out);
