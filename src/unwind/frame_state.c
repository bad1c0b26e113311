#include "unwind/frame_state.h"

#include <dwarf.h>

enum { NEARBY_WORDS = 8, EXPRESSION_DEPTH = 64, EXPRESSION_STEP_LIMIT = 1024 };

enum read_outcome frame_read_word(struct frame_state *state, uint64_t address, uint64_t *out)
{
    const struct snapshot *snapshot = state->snapshot;
    const word_list *words = snapshot->words;
    uint64_t offset = address - snapshot->start;
    if (offset >= snapshot->size || snapshot->size - offset < snapshot->arch->word_size)
        return READ_OUTSIDE_SNAPSHOT;
    size_t at = state->cursor, limit = MIN(words->count, at + NEARBY_WORDS);
    while (at < limit && words->items[at].address < address)
        at++;
    if (at == limit || words->items[at].address != address) {
        at = vector_count_up_to(words, address, address);
        at -= at > 0;
    }
    state->cursor = at;
    *out = at < words->count && words->items[at].address == address ? words->items[at].value : 0;
    return READ_OK;
}

enum read_outcome frame_read_register(struct frame_state *state, uint64_t number, uint64_t *out)
{
    const struct frame_registers *registers = &state->registers;
    if (number >= UNWIND_REGISTER_COUNT || !(registers->known & REGISTER_BIT(number)))
        return READ_UNKNOWN_REGISTER;
    *out = registers->values[number];
    return registers->saved & REGISTER_BIT(number) ? frame_read_word(state, *out, out) : READ_OK;
}

struct evaluation {
    struct frame_state *state;
    uint64_t cfa;
    uint64_t stack[EXPRESSION_DEPTH];
    size_t depth;
    enum read_outcome outcome;
};

static void fail(struct evaluation *evaluation, enum read_outcome outcome)
{
    if (evaluation->outcome == READ_OK)
        evaluation->outcome = outcome;
}

static void push(struct evaluation *evaluation, uint64_t value)
{
    if (evaluation->state->snapshot->arch->word_size == 4)
        value = (uint32_t)value;
    if (evaluation->depth == EXPRESSION_DEPTH)
        fail(evaluation, READ_BAD_EXPRESSION);
    else
        evaluation->stack[evaluation->depth++] = value;
}

static uint64_t peek(struct evaluation *evaluation, uint64_t from_top)
{
    if (from_top < evaluation->depth)
        return evaluation->stack[evaluation->depth - 1 - from_top];
    fail(evaluation, READ_BAD_EXPRESSION);
    return 0;
}

static uint64_t pop(struct evaluation *evaluation)
{
    uint64_t value = peek(evaluation, 0);
    evaluation->depth -= evaluation->depth > 0;
    return value;
}

static int64_t as_signed(const struct evaluation *evaluation, uint64_t value)
{
    return evaluation->state->snapshot->arch->word_size == 4 ? (int32_t)value : (int64_t)value;
}

static uint64_t register_value(struct evaluation *evaluation, uint64_t number)
{
    /* A procedure linkage table's rule looks at the pc, which x86 numbers like a register. */
    enum arch_id arch = evaluation->state->snapshot->arch->id;
    if ((arch == ARCH_X86_64 && number == 16) || (arch == ARCH_I686 && number == 8))
        return evaluation->state->pc;
    uint64_t value = 0;
    fail(evaluation, frame_read_register(evaluation->state, number, &value));
    return value;
}

static uint64_t apply_binary(struct evaluation *evaluation, uint8_t atom)
{
    uint64_t b = pop(evaluation), a = pop(evaluation);
    int64_t left = as_signed(evaluation, a), right = as_signed(evaluation, b);
    switch (atom) {
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_div:
        return right == -1 ? -a : right ? (uint64_t)(left / right) : 0;
    case DW_OP_mod:
        return b ? a % b : 0;
    case DW_OP_shl:
        return b < 64 ? a << b : 0;
    case DW_OP_shr:
        return b < 64 ? a >> b : 0;
    case DW_OP_shra:
        return (uint64_t)(left >> MIN(b, 63));
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_lt:
        return left < right;
    case DW_OP_le:
        return left <= right;
    case DW_OP_gt:
        return left > right;
    case DW_OP_ge:
        return left >= right;
    default:
        fail(evaluation, READ_BAD_EXPRESSION);
        return 0;
    }
}

static uint64_t dereference(struct evaluation *evaluation, uint64_t size)
{
    uint64_t value = 0;
    fail(evaluation, frame_read_word(evaluation->state, pop(evaluation), &value));
    return size < 8 ? value & ((UINT64_C(1) << size * 8) - 1) : value;
}

/* Moves the top of the stack down by `distance` places. */
static void sink(struct evaluation *evaluation, size_t distance)
{
    uint64_t top = peek(evaluation, 0);
    peek(evaluation, distance);
    if (evaluation->outcome != READ_OK)
        return;
    uint64_t *place = &evaluation->stack[evaluation->depth - 1 - distance];
    memmove(place + 1, place, distance * sizeof *place);
    *place = top;
}

static uint64_t compute(struct evaluation *evaluation, const Dwarf_Op *operation)
{
    uint8_t atom = operation->atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        return atom - (unsigned)DW_OP_lit0;
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        return operation->number;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return register_value(evaluation, atom - (unsigned)DW_OP_breg0) + operation->number;
    switch (atom) {
    case DW_OP_bregx:
        return register_value(evaluation, operation->number) + operation->number2;
    case DW_OP_call_frame_cfa:
        return evaluation->cfa;
    case DW_OP_dup:
        return peek(evaluation, 0);
    case DW_OP_over:
        return peek(evaluation, 1);
    case DW_OP_pick:
        return peek(evaluation, operation->number);
    case DW_OP_deref:
        return dereference(evaluation, 8);
    case DW_OP_deref_size:
        return dereference(evaluation, operation->number);
    case DW_OP_plus_uconst:
        return pop(evaluation) + operation->number;
    case DW_OP_neg:
        return -pop(evaluation);
    case DW_OP_not:
        return ~pop(evaluation);
    case DW_OP_abs:
        return as_signed(evaluation, peek(evaluation, 0)) < 0 ? -pop(evaluation) : pop(evaluation);
    default:
        return apply_binary(evaluation, atom);
    }
}

/* A branch counts bytes from the end of its own three. */
static size_t branch_target(const struct expression *expression, const Dwarf_Op *branch)
{
    Dwarf_Word offset = branch->offset + 3 + (Dwarf_Word)(int16_t)branch->number;
    size_t at = 0;
    while (at < expression->count && expression->operations[at].offset != offset)
        at++;
    return at;
}

enum read_outcome frame_evaluate(struct frame_state *state, const struct expression *expression,
                                 uint64_t cfa, uint64_t *out)
{
    struct evaluation evaluation = {.state = state, .cfa = cfa};
    for (size_t at = 0, steps = 0; at < expression->count && evaluation.outcome == READ_OK;
         steps++) {
        const Dwarf_Op *operation = &expression->operations[at++];
        if (steps == EXPRESSION_STEP_LIMIT)
            fail(&evaluation, READ_BAD_EXPRESSION);
        else if (operation->atom == DW_OP_skip || operation->atom == DW_OP_bra)
            at = operation->atom == DW_OP_skip || pop(&evaluation)
                     ? branch_target(expression, operation)
                     : at;
        else if (operation->atom == DW_OP_drop)
            pop(&evaluation);
        else if (operation->atom == DW_OP_swap || operation->atom == DW_OP_rot)
            sink(&evaluation, operation->atom == DW_OP_swap ? 1 : 2);
        else if (operation->atom != DW_OP_nop)
            push(&evaluation, compute(&evaluation, operation));
    }
    *out = pop(&evaluation);
    return evaluation.outcome;
}
