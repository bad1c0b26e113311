#include "unwind/cfi_program.h"

#include "unwind/arch.h"

#include <dwarf.h>

enum { REMEMBERED_LIMIT = 1024, CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c };

/* Beside the kinds of restore. */
enum { COLUMN_UNDEFINED = RESTORE_IS_EXPRESSION + 1 };

struct column {
    uint32_t kind;
    uint32_t operand; /* for an expression, where its block lies in the table */
};

struct row {
    uint64_t cfa_register;
    uint32_t cfa_offset, cfa_block;
    enum { CFA_UNDEFINED, CFA_FROM_REGISTER, CFA_FROM_EXPRESSION } cfa_kind;
    uint64_t changed; /* the registers that have a column; the others keep their values */
    struct column columns[UNWIND_REGISTER_COUNT];
};

struct program {
    const struct frame_table *table;
    const struct arch *arch;
    const struct frame_common *common;
    struct reader code;
    uint64_t location;
    struct row row;
    const struct row *first_row; /* NULL while the common instructions run */
    VECTOR(struct row) remembered;
};

/* Vector and floating-point registers lead to no caller, and have no column. */
static void set_column(struct row *row, uint64_t number, uint32_t kind, uint32_t operand)
{
    if (number < UNWIND_REGISTER_COUNT) {
        row->changed |= REGISTER_BIT(number);
        row->columns[number] = (struct column){kind, operand};
    }
}

static void clear_column(struct row *row, uint64_t number)
{
    if (number < UNWIND_REGISTER_COUNT)
        row->changed &= ~REGISTER_BIT(number);
}

static void restore_column(struct program *program, uint64_t number)
{
    const struct row *first = program->first_row;
    if (!first)
        reader_fail(&program->code);
    else if (number < UNWIND_REGISTER_COUNT && first->changed & REGISTER_BIT(number))
        set_column(&program->row, number, first->columns[number].kind,
                   first->columns[number].operand);
    else
        clear_column(&program->row, number);
}

static uint32_t read_factored(struct program *program, bool is_signed)
{
    uint64_t count =
        is_signed ? (uint64_t)reader_signed_leb(&program->code) : reader_varint(&program->code);
    return (uint32_t)(count * (uint64_t)program->common->data_factor);
}

/* Most expressions are for other addresses, so they are decoded only at the end. */
static uint32_t skip_block(struct program *program)
{
    size_t place = (size_t)(program->code.next - program->table->section.bytes.data);
    reader_blob(&program->code);
    if (place > UINT32_MAX)
        reader_fail(&program->code);
    return (uint32_t)place;
}

static void change_column(struct program *program, uint8_t opcode)
{
    struct row *row = &program->row;
    uint64_t number = reader_varint(&program->code);
    switch (opcode) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        set_column(row, number, RESTORE_AT_OFFSET,
                   read_factored(program, opcode == DW_CFA_offset_extended_sf));
        break;
    case DW_CFA_GNU_negative_offset_extended:
        set_column(row, number, RESTORE_AT_OFFSET, -read_factored(program, false));
        break;
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        set_column(row, number, RESTORE_IS_OFFSET,
                   read_factored(program, opcode == DW_CFA_val_offset_sf));
        break;
    case DW_CFA_register: {
        uint64_t source = reader_varint(&program->code);
        set_column(row, number, RESTORE_FROM_REGISTER, (uint32_t)MIN(source, INT32_MAX));
        break;
    }
    case DW_CFA_expression:
        set_column(row, number, RESTORE_AT_EXPRESSION, skip_block(program));
        break;
    case DW_CFA_val_expression:
        set_column(row, number, RESTORE_IS_EXPRESSION, skip_block(program));
        break;
    case DW_CFA_undefined:
        set_column(row, number, COLUMN_UNDEFINED, 0);
        break;
    case DW_CFA_same_value:
        clear_column(row, number);
        break;
    case DW_CFA_restore_extended:
        restore_column(program, number);
        break;
    default:
        reader_fail(&program->code);
    }
}

static void change_cfa(struct program *program, uint8_t opcode)
{
    struct row *row = &program->row;
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf)
        row->cfa_kind = CFA_FROM_REGISTER;
    if (row->cfa_kind != CFA_FROM_REGISTER)
        reader_fail(&program->code);
    if (opcode != DW_CFA_def_cfa_offset && opcode != DW_CFA_def_cfa_offset_sf)
        row->cfa_register = reader_varint(&program->code);
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset)
        row->cfa_offset = (uint32_t)reader_varint(&program->code);
    else if (opcode != DW_CFA_def_cfa_register)
        row->cfa_offset = read_factored(program, true);
}

static void advance(struct program *program, uint64_t count)
{
    program->location += count * program->common->code_factor;
}

static void run_extended(struct program *program, uint8_t opcode)
{
    struct reader *code = &program->code;
    switch (opcode) {
    case DW_CFA_nop:
        break;
    case DW_CFA_set_loc:
        program->location =
            frame_read_address(code, program->common->address_encoding,
                               program->common->address_size, program->table->section);
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        advance(program, reader_uint(code, (size_t)1 << (opcode - DW_CFA_advance_loc1)));
        break;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
        change_cfa(program, opcode);
        break;
    case DW_CFA_def_cfa_expression:
        program->row.cfa_kind = CFA_FROM_EXPRESSION;
        program->row.cfa_block = skip_block(program);
        break;
    case DW_CFA_remember_state:
        if (program->remembered.count == REMEMBERED_LIMIT)
            reader_fail(code);
        else
            vector_push(&program->remembered, program->row);
        break;
    case DW_CFA_restore_state:
        if (program->remembered.count)
            program->row = program->remembered.items[--program->remembered.count];
        else
            reader_fail(code);
        break;
    case DW_CFA_GNU_args_size:
        reader_varint(code);
        break;
    /* The walk takes the signature off every return address, whatever these say. */
    case DW_CFA_AARCH64_negate_ra_state:
    case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
        if (!program->arch->signs_pointers)
            reader_fail(code);
        break;
    default:
        change_column(program, opcode);
    }
}

static bool run_until(struct program *program, struct bytes instructions, uint64_t elf_addr)
{
    program->code = reader_of(instructions);
    while (program->code.left && program->location <= elf_addr) {
        uint8_t opcode = reader_u8(&program->code), operand = opcode & 0x3f;
        if (opcode >= DW_CFA_restore)
            restore_column(program, operand);
        else if (opcode >= DW_CFA_offset)
            set_column(&program->row, operand, RESTORE_AT_OFFSET, read_factored(program, false));
        else if (opcode >= DW_CFA_advance_loc)
            advance(program, operand);
        else
            run_extended(program, opcode);
    }
    return !program->code.failed;
}

/* An operation that the walk cannot evaluate ends it, so it does not matter what follows one. */
static Dwarf_Op read_operation(struct reader *code, uint64_t offset)
{
    Dwarf_Op operation = {.atom = reader_u8(code), .offset = offset};
    uint8_t atom = operation.atom;
    if (atom >= DW_OP_const1u && atom <= DW_OP_const8s) { /* each size unsigned, then signed */
        unsigned size = 1U << (atom - DW_OP_const1u) / 2, unused = 64 - 8 * size;
        operation.number = reader_uint(code, size);
        if ((atom - DW_OP_const1u) % 2)
            operation.number = (uint64_t)((int64_t)(operation.number << unused) >> unused);
    } else if (atom == DW_OP_consts || (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)) {
        operation.number = (uint64_t)reader_signed_leb(code);
    } else if (atom == DW_OP_constu || atom == DW_OP_plus_uconst || atom == DW_OP_bregx) {
        operation.number = reader_varint(code);
        operation.number2 = atom == DW_OP_bregx ? (uint64_t)reader_signed_leb(code) : 0;
    } else if (atom == DW_OP_pick || atom == DW_OP_deref_size) {
        operation.number = reader_u8(code);
    } else if (atom == DW_OP_skip || atom == DW_OP_bra) {
        operation.number = (uint64_t)(int16_t)reader_u16(code);
    }
    if (code->failed)
        operation.atom = DW_OP_hi_user;
    return operation;
}

/* A register's expression starts with the CFA on its stack. */
static const struct expression *decode_block(const struct frame_table *table, uint32_t place,
                                             bool is_for_register, struct arena *arena)
{
    struct reader rest = reader_at(table->section.bytes, place);
    struct bytes block = reader_blob(&rest);
    SCOPED(vector) VECTOR(Dwarf_Op) operations = {0};
    vector_reserve(&operations, 1);
    if (is_for_register)
        vector_push(&operations, (Dwarf_Op){.atom = DW_OP_call_frame_cfa, .offset = UINT64_MAX});
    for (struct reader code = reader_of(block); code.left;)
        vector_push(&operations, read_operation(&code, block.size - code.left));
    return expression_keep(arena, operations.items, operations.count);
}

static void draft_rule(const struct program *program, struct arena *arena, struct rule_draft *draft)
{
    const struct row *row = &program->row;
    struct rule *rule = &draft->rule;
    *rule = (struct rule){.kind = RULE_STEP,
                          .is_signal_frame = program->common->is_signal_frame,
                          .return_register = (uint8_t)program->common->return_register};
    if (row->cfa_kind == CFA_FROM_EXPRESSION) {
        rule->cfa_expression = decode_block(program->table, row->cfa_block, false, arena);
    } else if (row->cfa_register >= UNWIND_REGISTER_COUNT) {
        rule->cfa_expression = expression_keep(
            arena, &(Dwarf_Op){DW_OP_bregx, row->cfa_register, row->cfa_offset, 0}, 1);
    } else {
        rule->cfa_register = (uint8_t)row->cfa_register;
        rule->cfa_offset = (int32_t)row->cfa_offset;
    }
    for (uint64_t left = row->changed; left; left &= left - 1) {
        uint8_t number = (uint8_t)__builtin_ctzll(left);
        struct column column = row->columns[number];
        struct restore restore = {.number = number, .kind = (uint8_t)column.kind};
        if (column.kind == RESTORE_AT_EXPRESSION || column.kind == RESTORE_IS_EXPRESSION)
            restore.expression = decode_block(program->table, column.operand, true, arena);
        else
            restore.operand = (int32_t)column.operand;
        if (column.kind != COLUMN_UNDEFINED)
            rule_draft_add(draft, restore);
        else if (number == rule->return_register) /* so a thread's entry says it has no caller */
            rule->kind = RULE_OUTERMOST;
    }
}

bool cfi_program_run(const struct frame_table *table, const struct arch *arch,
                     const struct frame_common *common, const struct frame_entry *entry,
                     uint64_t elf_addr, struct arena *arena, struct rule_draft *draft)
{
    struct program program = {table, arch, common, .row.cfa_register = arch->sp_register};
    /* Where a call pushes nothing, the CFA starts as the stack pointer. RISC-V relies on that. */
    if (unwind_arch_of(arch)->link_register != NO_REGISTER)
        program.row.cfa_kind = CFA_FROM_REGISTER;
    struct reader rest = entry->rest;
    if (common->entries_have_data)
        reader_blob(&rest);
    bool is_sound = !rest.failed && common->return_register < UNWIND_REGISTER_COUNT &&
                    run_until(&program, common->instructions, UINT64_MAX);
    const struct row first_row = program.row;
    program.first_row = &first_row;
    program.location = entry->start;
    is_sound = is_sound && run_until(&program, reader_bytes(&rest, rest.left), elf_addr) &&
               program.row.cfa_kind != CFA_UNDEFINED;
    vector_free(&program.remembered);
    if (is_sound)
        draft_rule(&program, arena, draft);
    return is_sound;
}
