/*
 * Runs from a function's start to the pc: undoing that is the rule. This serves where no return
 * can be reached, as in a function that never returns or has a computed jump ahead.
 */
#include "unwind/code_walk.h"

enum { SEARCH_DISTANCE = 8192, PROLOGUE_STEP_LIMIT = 24, LONGEST_RISC_INSTRUCTION = 4 };

struct prologue {
    const struct code_walk *walk;
    struct rule_draft *draft;
};

static bool is_from(struct value value, unsigned base)
{
    return value.kind == VALUE_SUM && value.base == base;
}

/* Where in the new frame a register's first value is, as an offset from the first sp; else 0. */
static int32_t find_slot(const struct code_walk *walk, const struct machine *machine, int number)
{
    for (size_t i = 0; i < machine->store_count; i++) {
        struct value address = machine->stores[i].address, value = machine->stores[i].value;
        if (is_from(address, walk->arch->sp_register) && address.offset < 0 &&
            is_from(value, (unsigned)number) && !value.offset)
            return address.offset;
    }
    return 0;
}

/* A frame pointer comes first, since another path may have moved the stack pointer further. */
static int choose_base(const struct code_walk *walk, const struct machine *machine)
{
    const struct unwind_arch *methods = walk->methods;
    int sp = walk->arch->sp_register, fp = methods->frame_register;
    if (fp != NO_REGISTER && is_from(machine->registers[fp], (unsigned)sp) &&
        machine->registers[fp].offset + methods->record_offset == find_slot(walk, machine, fp))
        return fp;
    if (is_from(machine->registers[sp], (unsigned)sp))
        return sp;
    for (int number = 0; number < SAVED_PC_REGISTER; number++)
        if (walk->arch->unfiltered_registers & REGISTER_BIT(number) &&
            number != methods->link_register && is_from(machine->registers[number], (unsigned)sp))
            return number;
    return NO_REGISTER;
}

static bool make_rule(void *context, const struct machine *machine)
{
    const struct code_walk *walk = ((struct prologue *)context)->walk;
    struct rule_draft *draft = ((struct prologue *)context)->draft;
    int link = walk->methods->link_register, base = choose_base(walk, machine);
    int32_t pushed = link == NO_REGISTER ? walk->arch->word_size : 0;
    if (base == NO_REGISTER || machine->registers[base].offset > 0)
        return false;
    draft->rule = (struct rule){.kind = RULE_STEP,
                                .cfa_register = (uint8_t)base,
                                .cfa_offset = pushed - machine->registers[base].offset,
                                .return_register = pushed ? SAVED_PC_REGISTER : (uint8_t)link};
    for (int number = 0; number < SAVED_PC_REGISTER; number++)
        if (number != walk->arch->sp_register && find_slot(walk, machine, number))
            rule_draft_saved_at(draft, (unsigned)number, find_slot(walk, machine, number) - pushed);
    if (pushed)
        rule_draft_saved_at(draft, SAVED_PC_REGISTER, -pushed);
    return pushed || find_slot(walk, machine, link) ||
           (!walk->follows_call && is_from(machine->registers[link], (unsigned)link));
}

static bool runs_from(const struct code_walk *walk, uint64_t start, struct rule_draft *draft)
{
    struct prologue prologue = {walk, draft};
    return code_walk_search(walk, code_walk_start(walk, start),
                            (struct path_search){walk->elf_addr, make_rule, &prologue}) ==
           WALK_RETURNS;
}

/* Whether the code saves its link register or, without one, sets up a frame pointer. */
static bool looks_like_prologue(const struct code_walk *walk, uint64_t elf_addr)
{
    const struct unwind_arch *methods = walk->methods;
    struct machine machine = code_walk_start(walk, elf_addr);
    for (size_t count = 0; count < PROLOGUE_STEP_LIMIT; count++) {
        struct instruction step = code_walk_step(walk, &machine);
        if (step.flow != FLOW_NEXT)
            return false;
        machine.pc += step.size;
        if (methods->link_register != NO_REGISTER) {
            if (find_slot(walk, &machine, methods->link_register))
                return true;
        } else if (find_slot(walk, &machine, methods->frame_register) != -walk->arch->word_size) {
            return false;
        } else if (choose_base(walk, &machine) == methods->frame_register) {
            return true;
        }
    }
    return false;
}

/* The size of the instruction before this address if it may belong to the same prologue; or 0. */
static size_t size_of_earlier_step(const struct code_walk *walk, uint64_t elf_addr)
{
    size_t found = 0;
    for (size_t size = walk->methods->code_alignment; size <= LONGEST_RISC_INSTRUCTION; size *= 2) {
        struct machine machine = code_walk_start(walk, elf_addr - size);
        struct instruction step = code_walk_step(walk, &machine);
        struct value sp = machine.registers[walk->arch->sp_register];
        if (step.size != size)
            continue;
        if (step.flow != FLOW_NEXT || (sp.kind == VALUE_SUM && sp.offset > 0))
            return 0;
        found = size;
    }
    return found;
}

/* The stack pointer may move before the link register is saved, as for variadic arguments. */
static uint64_t widen_prologue(const struct code_walk *walk, uint64_t elf_addr)
{
    if (walk->methods->link_register == NO_REGISTER)
        return elf_addr;
    for (size_t count = 0; count < PROLOGUE_STEP_LIMIT; count++)
        elf_addr -= size_of_earlier_step(walk, elf_addr);
    return elf_addr;
}

bool prologue_rule(const struct code_walk *walk, struct rule_draft *draft)
{
    const struct function_symbol *function =
        functions_find(&walk->tables->functions, walk->elf_addr - walk->follows_call);
    /* A cold part starts inside another function's frame. */
    if (function && *function->name && !strstr(function->name, ".cold") &&
        runs_from(walk, function->start, draft))
        return true;
    uint64_t alignment = walk->arch->id == ARCH_ARMV7 && !walk->is_thumb
                             ? LONGEST_RISC_INSTRUCTION
                             : walk->methods->code_alignment;
    uint64_t lowest = walk->elf_addr - MIN(walk->elf_addr, SEARCH_DISTANCE);
    lowest = MAX(lowest, function ? function->start : alignment);
    for (uint64_t start = walk->elf_addr - walk->follows_call * alignment;
         start >= lowest && tables_code_at(walk->tables, start).size; start -= alignment)
        if (looks_like_prologue(walk, start))
            return runs_from(walk, MAX(widen_prologue(walk, start), lowest), draft);
    return false;
}
