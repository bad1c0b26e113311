#include "unwind/code_walk.h"

enum { STEP_LIMIT = 8192, PATH_LIMIT = 512, CALL_SIZE_LIMIT = 7, SHORT_FUNCTION_STEPS = 32 };

bool is_frameless(const struct code_walk *walk, const struct rule *rule)
{
    bool has_link = walk->methods->link_register != NO_REGISTER;
    return rule->kind == RULE_STEP && !rule->cfa_expression && !rule->is_signal_frame &&
           rule->cfa_register == walk->arch->sp_register &&
           rule->cfa_offset == (has_link ? 0 : walk->arch->word_size);
}

struct machine code_walk_start(const struct code_walk *walk, uint64_t elf_addr)
{
    return machine_start(elf_addr, walk->is_thumb);
}

static struct bytes code_at(const struct code_walk *walk, uint64_t elf_addr)
{
    if (!walk->generated.size)
        return tables_code_at(walk->tables, elf_addr);
    struct reader rest = reader_at(walk->generated, elf_addr - walk->generated_addr);
    return reader_bytes(&rest, rest.left);
}

struct instruction code_walk_step(const struct code_walk *walk, struct machine *machine)
{
    struct bytes code = code_at(walk, machine->pc);
    return code.size ? walk->methods->execute(machine, code, walk->tool)
                     : (struct instruction){.flow = FLOW_LOST};
}

bool code_walk_find_call(const struct code_walk *walk, struct instruction *call)
{
    unsigned alignment = walk->methods->code_alignment;
    /* Longest first: the end of a direct call can look like an indirect one. */
    for (size_t size = CALL_SIZE_LIMIT / alignment * alignment; size; size -= alignment) {
        struct machine machine = code_walk_start(walk, walk->elf_addr - size);
        *call = code_walk_step(walk, &machine);
        if (call->flow == FLOW_CALL && call->size == size)
            return true;
    }
    return false;
}

/* Whether the code at `to` is no longer the function that made the call before it. */
static bool falls_off(const struct code_walk *walk, uint64_t to)
{
    const struct function_table *functions = &walk->tables->functions;
    return functions_find(functions, to - 1) != functions_find(functions, to);
}

static bool is_known_not_to_return(const struct code_walk *walk, uint64_t elf_addr)
{
    static const char *const names[] = {
        "abort",      "exit",          "_exit",          "_Exit",           "pthread_exit",
        "longjmp",    "_longjmp",      "siglongjmp",     "__longjmp_chk",   "__stack_chk_fail",
        "__chk_fail", "__assert_fail", "__fortify_fail", "__cxa_throw",     "__cxa_rethrow",
        "err",        "errx",          "_Unwind_Resume", "_ZSt9terminatev", "__cxa_end_cleanup"};
    const struct function_symbol *function = functions_find(&walk->tables->functions, elf_addr);
    if (!function || function->start != elf_addr)
        return false;
    size_t length = strcspn(function->name, "@");
    FOR_EACH_IN_ARRAY (name, names)
        if (strlen(*name) == length && !memcmp(*name, function->name, length))
            return true;
    return false;
}

static bool returns_at_once(const struct code_walk *walk, uint64_t elf_addr)
{
    struct machine machine = code_walk_start(walk, elf_addr);
    for (size_t count = 0; count < SHORT_FUNCTION_STEPS; count++) {
        struct instruction step = code_walk_step(walk, &machine);
        if (step.flow != FLOW_NEXT && !(step.flow == FLOW_JUMP && step.is_conditional))
            return step.flow == FLOW_RETURN;
        machine.pc += step.size;
    }
    return false;
}

bool code_walk_resume(const struct code_walk *walk, struct machine *machine,
                      struct instruction call)
{
    if (falls_off(walk, machine->pc) || (call.target && is_known_not_to_return(walk, call.target)))
        return false;
    if (walk->methods->link_register != NO_REGISTER)
        machine_forget(machine, (unsigned)walk->methods->link_register);
    /* Compilers leave the stack unaligned for a small callee that they can see. */
    if (walk->methods->call_alignment && !call.is_system_call && !walk->generated.size &&
        !functions_find(&walk->tables->functions, machine->pc) &&
        !(call.target && returns_at_once(walk, call.target)))
        machine->sp_at_doubtful_call = machine->registers[walk->arch->sp_register];
    return true;
}

struct explorer {
    const struct code_walk *walk;
    struct path_search search;
    struct map visited;
    /* A call may never return and be followed by anything, so paths past one are tried last. */
    VECTOR(struct machine) branches, after_calls;
    size_t next_after_call;
    bool is_unclear;
};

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

/* Code that has tables is not kept, but they say whether a jump there leaves a frame behind. */
static enum flow flow_of_jump(const struct code_walk *walk, uint64_t target)
{
    if (is_known_not_to_return(walk, target))
        return FLOW_TRAP;
    if (code_at(walk, target).size)
        return FLOW_JUMP;
    if (walk->generated.size)
        return FLOW_LOST;
    SCOPED(arena) struct arena scratch = {0};
    struct rule_draft there;
    return cfi_rule(walk->cfi, target, &scratch, &there) && is_frameless(walk, &there.rule)
               ? FLOW_TAIL_CALL
               : FLOW_LOST;
}

static bool follow_path(struct explorer *explorer, struct machine machine)
{
    const struct code_walk *walk = explorer->walk;
    const struct path_search *search = &explorer->search;
    while (machine.pc != search->goal_addr || !search->goal_addr) {
        if (map_get(&explorer->visited, machine.pc) || explorer->visited.count >= STEP_LIMIT)
            return false;
        map_put(&explorer->visited, machine.pc, 1);
        struct machine skipped = machine;
        struct instruction step = code_walk_step(walk, &machine);
        machine.pc = skipped.pc = machine.pc + step.size;
        skipped.conditional_left = machine.conditional_left;
        if (step.is_conditional && step.flow != FLOW_NEXT && explorer->branches.count < PATH_LIMIT)
            vector_push(&explorer->branches, skipped);
        if (step.flow == FLOW_JUMP && (step.flow = flow_of_jump(walk, step.target)) == FLOW_JUMP)
            machine.pc = step.target;
        if (step.flow == FLOW_TAIL_CALL)
            leave_by_tail_call(walk, &machine);
        if (step.flow == FLOW_RETURN || step.flow == FLOW_TAIL_CALL)
            return !search->goal_addr && search->accepts(search->context, &machine);
        if (step.flow == FLOW_CALL && walk->follows_call && machine.pc == search->goal_addr)
            break;
        if (step.flow == FLOW_CALL && explorer->after_calls.count < PATH_LIMIT &&
            code_walk_resume(walk, &machine, step))
            vector_push(&explorer->after_calls, machine);
        explorer->is_unclear |= step.flow == FLOW_LOST;
        if (step.flow != FLOW_NEXT && step.flow != FLOW_JUMP)
            return false;
    }
    return search->accepts(search->context, &machine);
}

enum walk_outcome code_walk_search(const struct code_walk *walk, struct machine start,
                                   struct path_search search)
{
    struct explorer explorer = {.walk = walk, .search = search};
    bool is_found = follow_path(&explorer, start);
    while (!is_found &&
           (explorer.branches.count || explorer.next_after_call < explorer.after_calls.count))
        is_found =
            follow_path(&explorer, explorer.branches.count
                                       ? explorer.branches.items[--explorer.branches.count]
                                       : explorer.after_calls.items[explorer.next_after_call++]);
    bool is_unclear = explorer.is_unclear || explorer.visited.count >= STEP_LIMIT ||
                      explorer.after_calls.count >= PATH_LIMIT;
    map_cleanup(&explorer.visited);
    vector_free(&explorer.branches);
    vector_free(&explorer.after_calls);
    return is_found ? WALK_RETURNS : is_unclear ? WALK_UNCLEAR : WALK_NEVER_RETURNS;
}
