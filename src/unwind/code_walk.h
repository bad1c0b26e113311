/* Derives a rule from the code itself: from the way to its return, or else from its prologue. */
#pragma once

#include "image/tables.h"
#include "unwind/arch.h"
#include "unwind/cfi.h"

struct code_walk {
    const struct module_tables *tables;
    const struct cfi *cfi;
    const struct arch *arch;
    const struct unwind_arch *methods;
    void **tool;
    uint64_t elf_addr; /* of the next instruction to run */
    bool is_thumb;
    bool follows_call;
    /* A function that is in no file; the tables are then empty. */
    struct bytes generated;
    uint64_t generated_addr;
};

enum walk_outcome { WALK_RETURNS, WALK_NEVER_RETURNS, WALK_UNCLEAR };

/* Expressions are put in the arena. */
enum walk_outcome epilogue_rule(const struct code_walk *walk, struct arena *arena,
                                struct rule_draft *draft);
bool prologue_rule(const struct code_walk *walk, struct rule_draft *draft);

/* Whether the rule is that of a function's first instruction. */
bool is_frameless(const struct code_walk *walk, const struct rule *rule);

/* A new machine at this address, in the walk's instruction set. */
struct machine code_walk_start(const struct code_walk *walk, uint64_t elf_addr);
/* Runs the instruction at the machine's pc, which stays. Where no code was kept, the flow is lost.
 */
struct instruction code_walk_step(const struct code_walk *walk, struct machine *machine);
/* Finds the call that would return to the walk's address. */
bool code_walk_find_call(const struct code_walk *walk, struct instruction *call);
/* Notes that the machine comes back from a call. False if it cannot. */
bool code_walk_resume(const struct code_walk *walk, struct machine *machine,
                      struct instruction call);

struct path_search {
    /* The paths end here, if it is not 0; otherwise at the function's returns. */
    uint64_t goal_addr;
    bool (*accepts)(void *context, const struct machine *machine);
    void *context;
};

/* Tries the paths from `start` until one is accepted, which gives WALK_RETURNS. */
enum walk_outcome code_walk_search(const struct code_walk *walk, struct machine start,
                                   struct path_search search);
