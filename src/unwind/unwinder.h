/*
 * Registers and stack words in, code addresses out. It does no I/O: its owner supplies each
 * module's rules. One unwinder serves one thread at a time.
 */
#pragma once

#include "unwind/generated.h"
#include "unwind/rule_book.h"

/* Why a walk ended. Stored in profiles: never renumber. */
enum unwind_stop {
    STOP_WHOLE = 0,
    STOP_SNAPSHOT_FULL = 1,
    STOP_UNREADABLE_PAGE = 2,
    STOP_OTHER_STACK = 3,
    STOP_NOT_COLLECTED = 4,
    STOP_NO_RULE = 5,
    STOP_NO_BINARY = 6,
    STOP_FILTERED_REGISTER = 7,
    STOP_BAD_RETURN = 8,
    STOP_UNKNOWN_CODE = 9,
    STOP_COUNT
};

/* Whether the data ran out, as opposed to our means of reading it. */
static inline bool unwind_stop_is_cut(enum unwind_stop stop)
{
    return stop >= STOP_SNAPSHOT_FULL && stop <= STOP_NOT_COLLECTED;
}

/* What the owner knows about a module. */
struct unwind_module {
    struct rule_book *rules; /* NULL without tables */
    const segment_list *segments;
    bool is_generated;
};

#define NO_MODULE UINT32_MAX

/* One distinct place in the code, with its rule compiled once. */
struct code_site {
    uint32_t module;
    uint32_t handle; /* the owner's own; starts as 0 */
    uint64_t file_offset;
    bool follows_call;
    uint8_t mode;    /* the instruction set that its rule is for; 0 in a call chain */
    uint8_t variant; /* if not 0, which other rule than the usual one it has */
    bool is_generated;
    uint32_t generated, generated_offset; /* the owner's handle of the function here, if any */
    bool has_rule;                        /* a site of a call chain never needs one */
    struct rule rule;
};

typedef VECTOR(struct code_site *) site_list;

struct unwinder;

typedef struct unwind_module unwind_module_source(void *context, uint32_t module);

struct unwinder *unwinder_new(unwind_module_source *source, void *context);
void unwinder_free(struct unwinder *unwinder);

/* What the runtime has announced, as of the stack being unwound. */
struct generated_source {
    struct generated_code (*find)(void *context, uint64_t runtime_addr);
    /* The function with this bytecode, if the pc is in the interpreter or its trampoline. */
    struct generated_code (*find_bytecode)(void *context, uint64_t pc, uint64_t array_addr,
                                           bool *is_trampoline);
    void *context;
};

void unwinder_set_generated(struct unwinder *unwinder, struct generated_source source);

/* Stands in for rule_book_find, for unwinders on several threads that share their books. */
typedef struct rule rule_finder(void *context, struct rule_book *book, struct frame_place place);

void unwinder_set_rule_finder(struct unwinder *unwinder, rule_finder *find);

/* Appends sites, innermost first. Those found before a stop stay valid. */
enum unwind_stop unwind_stack(struct unwinder *unwinder, const struct address_space *space,
                              const struct snapshot *snapshot, site_list *out);
/* What the walk of a thread's last snapshot found. Zeroed, it knows nothing. */
struct walk_memory {
    VECTOR(struct plain_frame) frames; /* outermost first */
    enum unwind_stop stop;
    const struct arch *arch;
    enum snapshot_end end;
    uint32_t space_changes;
};

void walk_memory_cleanup(struct walk_memory *memory);

/*
 * Gives what unwind_stack would, several times faster. The memory must see every snapshot that the
 * decoder gives for its thread, and be emptied when the thread moves to another process.
 */
enum unwind_stop unwind_next_stack(struct unwinder *unwinder, const struct address_space *space,
                                   const struct snapshot *snapshot, struct walk_memory *memory,
                                   site_list *out);
/* For addresses that the target has already found. */
void unwind_chain(struct unwinder *unwinder, const struct address_space *space, struct chain chain,
                  site_list *out);
