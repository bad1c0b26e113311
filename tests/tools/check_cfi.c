/*
 * check_cfi STRIDE FILE...: compares our rule with libdw's at every STRIDE-th address of each
 * file's code. Prints where they differ, then "RULES DIFFERENCES" for each file.
 */
#include "unwind/cfi.h"

#include <dwarf.h>
#include <inttypes.h>
#include <stdio.h>

static void print_operations(struct buffer *out, const Dwarf_Op *operations, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, " %x(%d,%d)", operations[i].atom, (int)operations[i].number,
                      (int)operations[i].number2);
}

/* libdw spells every kind of rule as an expression. */
static void print_restore(struct buffer *out, const struct restore *restore)
{
    const Dwarf_Op sum[] = {{.atom = DW_OP_call_frame_cfa},
                            {.atom = DW_OP_plus_uconst, .number = (Dwarf_Word)restore->operand}};
    buffer_printf(out, "; r%d", restore->number);
    if (restore->kind == RESTORE_FROM_REGISTER)
        print_operations(out, &(Dwarf_Op){.atom = DW_OP_regx, .number = sum[1].number}, 1);
    else if (restore->expression)
        print_operations(out, restore->expression->operations, restore->expression->count);
    else
        print_operations(out, sum, restore->operand ? 2 : 1);
    if (restore->kind == RESTORE_IS_OFFSET || restore->kind == RESTORE_IS_EXPRESSION)
        print_operations(out, &(Dwarf_Op){.atom = DW_OP_stack_value}, 1);
}

static void print_ours(struct buffer *out, const struct cfi *cfi, uint64_t elf_addr)
{
    SCOPED(arena) struct arena arena = {0};
    struct rule_draft draft;
    const struct rule *rule = &draft.rule;
    if (!cfi_rule(cfi, elf_addr, &arena, &draft))
        return;
    buffer_printf(out, "r%d signal %d cfa", rule->return_register, rule->is_signal_frame);
    if (rule->cfa_expression)
        print_operations(out, rule->cfa_expression->operations, rule->cfa_expression->count);
    else
        print_operations(
            out, &(Dwarf_Op){DW_OP_bregx, rule->cfa_register, (Dwarf_Word)rule->cfa_offset, 0}, 1);
    for (size_t i = 0; i < rule->restore_count; i++)
        if (draft.restores[i].number != cfi->image->arch->sp_register ||
            draft.restores[i].kind != RESTORE_IS_OFFSET || draft.restores[i].operand)
            print_restore(out, &draft.restores[i]);
    buffer_print(out, rule->kind == RULE_OUTERMOST ? "; outermost" : "");
}

/* What libdw adds from the ABI, and our walk does unasked. */
static bool is_implied(const struct arch *arch, int number, const Dwarf_Op *operations,
                       size_t count)
{
    enum { ARM_LR = 14, ARM_PC = 15 };
    if (arch->id == ARCH_ARMV7 && number == ARM_PC)
        return operations[0].atom == DW_OP_regx && operations[0].number == ARM_LR;
    return number == arch->sp_register && count == 2 && operations[1].atom == DW_OP_stack_value;
}

static bool print_theirs(struct buffer *out, Dwarf_CFI *table, const struct arch *arch,
                         uint64_t elf_addr)
{
    SCOPED(heap) Dwarf_Frame *frame = NULL;
    Dwarf_Op *operations, room[3];
    size_t count;
    if (!table || dwarf_cfi_addrframe(table, elf_addr, &frame) != 0 ||
        dwarf_frame_cfa(frame, &operations, &count) != 0 || !count)
        return false;
    bool is_signal_frame, is_outermost = false;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    buffer_printf(out, "r%d signal %d cfa", return_register, is_signal_frame);
    print_operations(out, operations, count);
    for (int number = 0; number < UNWIND_REGISTER_COUNT &&
                         dwarf_frame_register(frame, number, room, &operations, &count) == 0;
         number++) {
        is_outermost |= !count && operations && number == return_register;
        if (count && !is_implied(arch, number, operations, count)) {
            buffer_printf(out, "; r%d", number);
            print_operations(out, operations, count);
        }
    }
    /* glibc's rawmemchr for arm64 returns through x15, which libdw takes for undefined. */
    is_outermost &= arch->id != ARCH_AARCH64 || return_register != 15;
    buffer_print(out, is_outermost ? "; outermost" : "");
    return true;
}

static struct error *check(const char *path, uint64_t stride)
{
    SCOPED(image) struct image *image = NULL;
    TRY_WHILE(image_open(path, &image), "reading %s", path);
    SCOPED(cfi) struct cfi cfi;
    cfi_open(&cfi, image);
    Dwarf *dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    Dwarf_CFI *eh_frame = dwarf_getcfi_elf(image->elf), *debug_frame = dwarf_getcfi(dwarf);
    SCOPED(buffer) struct buffer ours = {0}, theirs = {0};
    size_t rules = 0, differences = 0;
    FOR_EACH (code, &image->segments) {
        for (uint64_t at = code->elf_addr; at - code->elf_addr < code->size; at += stride) {
            ours.size = theirs.size = 0;
            print_ours(&ours, &cfi, at);
            rules += print_theirs(&theirs, eh_frame, image->arch, at) ||
                     print_theirs(&theirs, debug_frame, image->arch, at);
            if (!bytes_equal(buffer_bytes(&ours), buffer_bytes(&theirs)) && differences++ < 10)
                fprintf(stderr, "%s at %" PRIx64 "\n  ours:  %s\n  libdw: %s\n", path, at,
                        buffer_text(&ours), buffer_text(&theirs));
        }
    }
    printf("%zu %zu\n", rules, differences);
    if (eh_frame)
        dwarf_cfi_end(eh_frame);
    dwarf_end(dwarf);
    return NULL;
}

int main(int count, char **arguments)
{
    uint64_t stride = 0;
    SCOPED(error)
    struct error *error = count < 3 || !text_to_u64(arguments[1], &stride) || !stride
                              ? error_usage("usage: check_cfi STRIDE FILE...")
                              : NULL;
    for (int at = 2; at < count && !error; at++)
        error = check(arguments[at], stride);
    if (error)
        fprintf(stderr, "check_cfi: %s\n", error->message);
    return error ? 1 : 0;
}
