#include "unwind/code_walk.h"

enum { STEP_LIMIT = 8192, PATH_LIMIT = 512 };

struct explorer {
    const struct code_walk *walk;
    struct map visited;
    /* A call may never return and be followed by anything, so paths past one are tried last. */
    VECTOR(struct machine) branches, after_calls;
    size_t next_after_call;
    bool is_unclear;
};

static bool starts_function(const struct code_walk *walk, uint64_t elf_addr)
{
    const struct function_symbol *function = functions_find(&walk->tables->functions, elf_addr);
    return function && function->start == elf_addr;
}

/* Whether the path has left the function that made the call, without a jump. */
static bool falls_off(const struct code_walk *walk, uint64_t from, uint64_t to)
{
    const struct function_table *functions = &walk->tables->functions;
    const struct function_symbol *function = functions_find(functions, from);
    return starts_function(walk, to) ||
           (function && to >= function->end && !functions_find(functions, to));
}

static bool make_rule(const struct code_walk *walk, const struct machine *machine,
                      struct rule_draft *draft)
{
    unsigned sp_register = walk->arch->sp_register, alignment = walk->methods->call_alignment;
    struct value sp = machine->registers[sp_register],
                 returns_to = machine->registers[SAVED_PC_REGISTER];
    bool is_in_register =
        returns_to.kind == VALUE_SUM && !returns_to.offset && returns_to.base != sp_register;
    bool is_in_frame = returns_to.kind == VALUE_LOADED && returns_to.base == sp.base &&
                       returns_to.offset < sp.offset;
    if (sp.kind != VALUE_SUM || !(is_in_register || is_in_frame))
        return false;
    if (sp.base == sp_register &&
        (sp.offset < 0 || (walk->follows_call && alignment && (unsigned)sp.offset % alignment)))
        return false;
    draft->rule =
        (struct rule){.kind = RULE_STEP,
                      .cfa_register = sp.base,
                      .cfa_offset = sp.offset,
                      .return_register = is_in_register ? returns_to.base : SAVED_PC_REGISTER};
    for (unsigned number = 0; number < UNWIND_REGISTER_COUNT; number++) {
        struct value value = machine->registers[number];
        if (value.kind == VALUE_LOADED && value.base == sp.base &&
            !(is_in_register && number == returns_to.base))
            rule_draft_saved_at(draft, number, value.offset - sp.offset);
    }
    return true;
}

/* The function jumped to will return for us. */
static void leave_by_tail_call(const struct code_walk *walk, struct machine *machine)
{
    unsigned sp = walk->arch->sp_register;
    if (walk->methods->link_register != NO_REGISTER) {
        machine_set(machine, SAVED_PC_REGISTER, (unsigned)walk->methods->link_register, 0);
        return;
    }
    machine_load(machine, SAVED_PC_REGISTER, sp, 0);
    machine_set(machine, sp, sp, walk->arch->word_size);
}

static void note_call(const struct code_walk *walk, struct machine *machine)
{
    if (walk->methods->link_register != NO_REGISTER)
        machine_forget(machine, (unsigned)walk->methods->link_register);
}

static bool follow_path(struct explorer *explorer, struct machine machine, struct rule_draft *draft)
{
    const struct code_walk *walk = explorer->walk;
    while (!map_get(&explorer->visited, machine.pc) && explorer->visited.count < STEP_LIMIT) {
        map_put(&explorer->visited, machine.pc, 1);
        struct bytes code = tables_code_at(walk->tables, machine.pc);
        if (!code.size)
            return false;
        struct machine skipped = machine;
        struct instruction step = walk->methods->execute(&machine, code, walk->tool);
        uint64_t next = machine.pc + step.size;
        skipped.pc = next;
        skipped.conditional_left = machine.conditional_left;
        if (step.is_conditional && step.flow != FLOW_NEXT && explorer->branches.count < PATH_LIMIT)
            vector_push(&explorer->branches, skipped);
        if (step.flow == FLOW_JUMP && !tables_code_at(walk->tables, step.target).size)
            step.flow = FLOW_TAIL_CALL;
        if (step.flow == FLOW_TAIL_CALL)
            leave_by_tail_call(walk, &machine);
        if (step.flow == FLOW_RETURN || step.flow == FLOW_TAIL_CALL)
            return make_rule(walk, &machine, draft);
        explorer->is_unclear |= step.flow == FLOW_LOST;
        if (step.flow == FLOW_LOST || step.flow == FLOW_TRAP ||
            (step.flow == FLOW_CALL && falls_off(walk, machine.pc, next)))
            return false;
        machine.pc = step.flow == FLOW_JUMP ? step.target : next;
        if (step.flow == FLOW_CALL) {
            note_call(walk, &machine);
            if (explorer->after_calls.count < PATH_LIMIT)
                vector_push(&explorer->after_calls, machine);
            return false;
        }
    }
    return false;
}

enum walk_outcome code_walk_rule(const struct code_walk *walk, struct rule_draft *draft)
{
    struct machine start = {.pc = walk->elf_addr, .is_thumb = walk->is_thumb};
    for (unsigned number = 0; number < SAVED_PC_REGISTER; number++)
        start.registers[number] = (struct value){VALUE_SUM, (uint8_t)number, 0};
    if (walk->follows_call && falls_off(walk, start.pc - 1, start.pc))
        return WALK_NEVER_RETURNS;
    if (!tables_code_at(walk->tables, start.pc).size)
        return WALK_UNCLEAR;
    if (walk->follows_call)
        note_call(walk, &start);
    struct explorer explorer = {.walk = walk};
    bool returns = follow_path(&explorer, start, draft);
    while (!returns &&
           (explorer.branches.count || explorer.next_after_call < explorer.after_calls.count))
        returns = follow_path(&explorer,
                              explorer.branches.count
                                  ? explorer.branches.items[--explorer.branches.count]
                                  : explorer.after_calls.items[explorer.next_after_call++],
                              draft);
    bool is_unclear = explorer.is_unclear || explorer.visited.count >= STEP_LIMIT ||
                      explorer.after_calls.count >= PATH_LIMIT;
    map_cleanup(&explorer.visited);
    vector_free(&explorer.branches);
    vector_free(&explorer.after_calls);
    return returns ? WALK_RETURNS : is_unclear ? WALK_UNCLEAR : WALK_NEVER_RETURNS;
}
