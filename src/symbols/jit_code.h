/* The generated code of one process: what lay where, and when. Times count from the run's start. */
#pragma once

#include "base/hash.h"

#define JIT_FOREVER UINT64_MAX
/* No runtime makes a function of this size: such a one is damage. */
#define JIT_SIZE_LIMIT (UINT64_C(1) << 28)

/* The bytes belong to the file that it was read from. */
struct jit_entry {
    uint64_t start, size;
    struct bytes name, code;
    struct bytes lines;  /* a jitdump's entries, checked */
    uint64_t lines_base; /* the address by which they know the start */
    /* It was announced between the first two times, and gone at the third. */
    uint64_t since_ns, time_ns, end_ns;
    bool is_timed; /* by the runtime itself */
    uint32_t order;
    uint64_t reach;  /* the highest end of this entry and those sorted before it */
    uint32_t handle; /* the owner's own */
};

/* What could not be read. */
struct jit_damage {
    uint64_t bad_lines, bad_records, bad_line_tables, cut_files, untimed_records;
};

struct jit_answer {
    struct jit_entry *entry; /* NULL if the address had no name */
    bool is_doubtful;        /* a perf map's times leave room for another answer */
    uint64_t from_ns, to_ns; /* the answer is the same in between */
};

struct jit_code {
    VECTOR(struct jit_entry) entries;
    VECTOR(struct jit_answer) answers;
    struct map by_address; /* to the last answer, plus one */
    bool is_sorted;
};

/* In the order of the files, and all before the first question. */
void jit_code_add(struct jit_code *code, struct jit_entry entry);
struct jit_answer jit_code_find(struct jit_code *code, uint64_t runtime_addr, uint64_t time_ns);
void jit_code_cleanup(struct jit_code *code);
