/* Runs from the pc to a return: what that does to the registers is the rule. */
#include "unwind/code_walk.h"

#include <dwarf.h>

struct epilogue {
    const struct code_walk *walk;
    struct arena *arena;
    struct rule_draft *draft;
};

static const struct expression *slot_of(struct value value, size_t count, struct arena *arena)
{
    Dwarf_Op operations[] = {
        {.atom = DW_OP_bregx, .number = value.base, .number2 = (Dwarf_Word)value.offset},
        {.atom = DW_OP_deref},
        {.atom = DW_OP_plus_uconst, .number = (Dwarf_Word)value.addend}};
    return expression_keep(arena, operations, count);
}

/* A function that realigns its stack keeps its caller's stack pointer in its frame. */
static bool make_realigned_rule(const struct epilogue *epilogue, const struct machine *machine)
{
    struct value sp = machine->registers[epilogue->walk->arch->sp_register],
                 returns_to = machine->registers[SAVED_PC_REGISTER];
    if (returns_to.kind != VALUE_LOADED_TWICE || returns_to.base != sp.base ||
        returns_to.offset != sp.offset)
        return false;
    struct rule_draft *draft = epilogue->draft;
    draft->rule = (struct rule){.kind = RULE_STEP,
                                .cfa_expression = slot_of(sp, 3, epilogue->arena),
                                .return_register = SAVED_PC_REGISTER};
    rule_draft_saved_at(draft, SAVED_PC_REGISTER, returns_to.addend - sp.addend);
    for (unsigned number = 0; number < SAVED_PC_REGISTER; number++)
        if (value_is_saved(machine->registers[number], sp.base) &&
            number != epilogue->walk->arch->sp_register)
            rule_draft_add(
                draft, (struct restore){(uint8_t)number, RESTORE_AT_EXPRESSION, 0,
                                        slot_of(machine->registers[number], 1, epilogue->arena)});
    return true;
}

/*
 * A call that never returns may be followed by the next function, whose return is not ours. The
 * stack is then out of step by one return address. With a link register, that one is unknown.
 */
static bool has_changed_function(const struct code_walk *walk, const struct machine *machine)
{
    struct value sp = machine->registers[walk->arch->sp_register],
                 at_call = machine->sp_at_doubtful_call;
    return at_call.kind == VALUE_SUM && at_call.base == sp.base &&
           (unsigned)(sp.offset - at_call.offset) % walk->methods->call_alignment;
}

static bool make_rule(void *context, const struct machine *machine)
{
    const struct epilogue *epilogue = context;
    unsigned sp_register = epilogue->walk->arch->sp_register;
    struct value sp = machine->registers[sp_register],
                 returns_to = machine->registers[SAVED_PC_REGISTER];
    if (sp.kind == VALUE_LOADED)
        return make_realigned_rule(epilogue, machine);
    bool is_in_register = returns_to.kind == VALUE_SUM && !returns_to.offset &&
                          returns_to.base != sp_register && !epilogue->walk->follows_call;
    bool is_in_frame = value_is_saved(returns_to, sp.base) && returns_to.offset < sp.offset &&
                       (sp.base != sp_register || returns_to.offset >= 0);
    if (sp.kind != VALUE_SUM || !(is_in_register || is_in_frame) ||
        (sp.base == sp_register && sp.offset < 0) || has_changed_function(epilogue->walk, machine))
        return false;
    struct rule_draft *draft = epilogue->draft;
    draft->rule =
        (struct rule){.kind = RULE_STEP,
                      .cfa_register = sp.base,
                      .cfa_offset = sp.offset,
                      .return_register = is_in_register ? returns_to.base : SAVED_PC_REGISTER};
    for (unsigned number = 0; number < UNWIND_REGISTER_COUNT; number++) {
        struct value value = machine->registers[number];
        if (value_is_saved(value, sp.base) && !(is_in_register && number == returns_to.base))
            rule_draft_saved_at(draft, number, value.offset - sp.offset);
        /* Thumb code parks its frame pointer in another register during a system call. */
        else if (value.kind == VALUE_SUM && value.base != number && !value.offset &&
                 value.base != sp_register && !epilogue->walk->follows_call &&
                 number != draft->rule.return_register &&
                 epilogue->walk->arch->unfiltered_registers & REGISTER_BIT(number))
            rule_draft_add(
                draft, (struct restore){(uint8_t)number, RESTORE_FROM_REGISTER, value.base, NULL});
    }
    return true;
}

enum walk_outcome epilogue_rule(const struct code_walk *walk, struct arena *arena,
                                struct rule_draft *draft)
{
    struct machine start = code_walk_start(walk, walk->elf_addr);
    struct instruction call;
    if (walk->follows_call && !code_walk_find_call(walk, &call))
        return WALK_UNCLEAR;
    if (walk->follows_call && !code_walk_resume(walk, &start, call))
        return WALK_NEVER_RETURNS;
    struct epilogue epilogue = {walk, arena, draft};
    return code_walk_search(walk, start, (struct path_search){0, make_rule, &epilogue});
}
