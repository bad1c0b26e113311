#include "unwind/cfi.h"

#include "image/frame_ranges.h"

#include <dwarf.h>

void cfi_open(struct cfi *cfi, struct image *image)
{
    *cfi = (struct cfi){0};
    if (image->contents & HAS_EH_FRAME && frame_table_is_safe(image, image_eh_frame(image), true))
        cfi->eh_frame = dwarf_getcfi_elf(image->elf);
    if (image->contents & HAS_DEBUG_FRAME &&
        frame_table_is_safe(image, image_section(image, ".debug_frame"), false) &&
        (cfi->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL)))
        cfi->debug_frame = dwarf_getcfi(cfi->dwarf);
}

void cfi_cleanup(struct cfi *cfi)
{
    if (cfi->eh_frame)
        dwarf_cfi_end(cfi->eh_frame);
    if (cfi->dwarf)
        dwarf_end(cfi->dwarf);
}

/* libdw spells every kind of rule as an expression; the common ones are turned back. */
static struct restore compile_restore(const Dwarf_Op *operations, size_t count, struct arena *arena)
{
    bool is_value = operations[count - 1].atom == DW_OP_stack_value;
    count -= is_value;
    if (count == 1 && operations[0].atom == DW_OP_regx)
        return (struct restore){.kind = RESTORE_FROM_REGISTER,
                                .operand = (int32_t)MIN(operations[0].number, INT32_MAX)};
    if (count && operations[0].atom == DW_OP_call_frame_cfa &&
        (count == 1 || (count == 2 && operations[1].atom == DW_OP_plus_uconst)))
        return (struct restore){.kind = is_value ? RESTORE_IS_OFFSET : RESTORE_AT_OFFSET,
                                .operand = count == 2 ? (int32_t)operations[1].number : 0};
    return (struct restore){.kind = is_value ? RESTORE_IS_EXPRESSION : RESTORE_AT_EXPRESSION,
                            .expression = expression_keep(arena, operations, count)};
}

static bool compile_frame(Dwarf_Frame *frame, struct arena *arena, struct rule_draft *draft)
{
    struct rule *rule = &draft->rule;
    *rule = (struct rule){.kind = RULE_STEP};
    Dwarf_Op *operations, room[3];
    size_t count;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal_frame);
    if (return_register < 0 || return_register >= UNWIND_REGISTER_COUNT ||
        dwarf_frame_cfa(frame, &operations, &count) != 0 || !count)
        return false;
    rule->return_register = (uint8_t)return_register;
    if (count == 1 && operations[0].atom == DW_OP_bregx &&
        operations[0].number < UNWIND_REGISTER_COUNT) {
        rule->cfa_register = (uint8_t)operations[0].number;
        rule->cfa_offset = (int32_t)operations[0].number2;
    } else {
        rule->cfa_expression = expression_keep(arena, operations, count);
    }
    for (int number = 0; number < UNWIND_REGISTER_COUNT; number++) {
        if (dwarf_frame_register(frame, number, room, &operations, &count) != 0)
            return false;
        /* An undefined return address is how a thread's entry says that it has no caller. */
        if (!count && operations && number == return_register)
            rule->kind = RULE_OUTERMOST;
        if (count) {
            struct restore restore = compile_restore(operations, count, arena);
            restore.number = (uint8_t)number;
            rule_draft_add(draft, restore);
        }
    }
    return true;
}

bool cfi_rule(const struct cfi *cfi, uint64_t elf_addr, struct arena *arena,
              struct rule_draft *draft)
{
    Dwarf_CFI *const tables[] = {cfi->eh_frame, cfi->debug_frame};
    FOR_EACH_IN_ARRAY (table, tables) {
        SCOPED(heap) Dwarf_Frame *frame = NULL;
        if (*table && dwarf_cfi_addrframe(*table, elf_addr, &frame) == 0 &&
            compile_frame(frame, arena, draft))
            return true;
    }
    return false;
}

bool cfi_is_outermost(const struct cfi *cfi, uint64_t elf_addr)
{
    SCOPED(arena) struct arena scratch = {0};
    struct rule_draft draft;
    return cfi_rule(cfi, elf_addr, &scratch, &draft) && draft.rule.kind == RULE_OUTERMOST;
}
