/* Encodings are from the RISC-V unprivileged specification: RV64I and the C extension. */
#include "unwind/arch.h"

enum { RA = 1, SP = 2, T1 = 6, FP = 8, T3 = 28 };

static struct instruction jump_through(struct machine *machine, unsigned number,
                                       struct instruction step)
{
    machine_set(machine, SAVED_PC_REGISTER, number, 0);
    step.flow = number == RA                   ? FLOW_RETURN
                : number == T1 || number == T3 ? FLOW_TAIL_CALL
                                               : FLOW_LOST;
    return step;
}

static struct instruction jump_by(const struct machine *machine, int32_t distance,
                                  bool is_conditional, size_t size)
{
    return (struct instruction){size, FLOW_JUMP, is_conditional,
                                .target = machine->pc + (uint64_t)distance};
}

/* Gathers an immediate whose bits the instruction has from bit `top` down, in this order; -1 skips
 * one. */
static uint32_t scattered(uint32_t word, unsigned top, const int8_t *places, size_t count)
{
    uint32_t value = 0;
    for (size_t i = 0; i < count; i++)
        if (places[i] >= 0)
            value |= bits_of(word, top - (unsigned)i, 1) << places[i];
    return value;
}

#define SCATTERED(word, ...)                                                                       \
    scattered(word, 12, (const int8_t[]){__VA_ARGS__}, sizeof((const int8_t[]){__VA_ARGS__}))
#define SKIP_5 -1, -1, -1, -1, -1

static struct instruction execute_compressed(struct machine *machine, uint32_t word)
{
    struct instruction step = {.size = 2};
    unsigned first = bits_of(word, 7, 5), second = bits_of(word, 2, 5);
    switch (word & 0xe003) {
    case 0x0000: /* c.addi4spn */
        machine_set(machine, 8 + bits_of(word, 2, 3), SP, SCATTERED(word, 5, 4, 9, 8, 7, 6, 2, 3));
        step.flow = word ? FLOW_NEXT : FLOW_TRAP;
        break;
    case 0x0001: /* c.addi */
        machine_set(machine, first, first,
                    sign_extend32(SCATTERED(word, 5, SKIP_5, 4, 3, 2, 1, 0), 6));
        break;
    case 0x4001: /* c.li */
        machine_set_constant(machine, first,
                             sign_extend32(SCATTERED(word, 5, SKIP_5, 4, 3, 2, 1, 0), 6));
        break;
    case 0x2001: /* c.addiw */
    case 0x0002: /* c.slli */
    case 0x4002: /* c.lwsp */
        machine_forget(machine, first);
        break;
    case 0x4000: /* c.lw */
    case 0x6000: /* c.ld */
        machine_forget(machine, 8 + bits_of(word, 2, 3));
        break;
    case 0x8001: /* shifts and logic */
        machine_forget(machine, 8 + bits_of(word, 7, 3));
        break;
    case 0x6001: /* c.addi16sp, c.lui */
        if (first == SP)
            machine_set(machine, SP, SP,
                        sign_extend32(SCATTERED(word, 9, SKIP_5, 4, 6, 8, 7, 5), 10));
        else
            machine_set_constant(
                machine, first, sign_extend32(SCATTERED(word, 17, SKIP_5, 16, 15, 14, 13, 12), 18));
        break;
    case 0xa001: /* c.j */
        return jump_by(machine,
                       sign_extend32(SCATTERED(word, 11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5), 12), false,
                       2);
    case 0xc001: /* c.beqz */
    case 0xe001: /* c.bnez */
        return jump_by(machine,
                       sign_extend32(SCATTERED(word, 8, 4, 3, -1, -1, -1, 7, 6, 2, 1, 5), 9), true,
                       2);
    case 0x6002: /* c.ldsp */
        machine_load(machine, first, SP, SCATTERED(word, 5, SKIP_5, 4, 3, 8, 7, 6));
        break;
    case 0xe002: /* c.sdsp */
        machine_store(machine, second, SP, SCATTERED(word, 5, 4, 3, 8, 7, 6));
        break;
    case 0x8002: /* c.jr, c.mv; with bit 12: c.ebreak, c.jalr, c.add */
        if (!second && !(word & 0x1000))
            return jump_through(machine, first, step);
        if (!second)
            step.flow = first ? FLOW_CALL : FLOW_TRAP;
        else if (word & 0x1000)
            machine_add(machine, first, first, second, 1);
        else
            machine_set(machine, first, second, 0);
        break;
    default:
        break;
    }
    return step;
}

static struct instruction execute(struct machine *machine, struct bytes code, void **tool)
{
    (void)tool;
    struct reader reader = reader_of(code);
    uint32_t word = reader_u16(&reader);
    machine_set_constant(machine, 0, 0);
    if ((word & 3) != 3)
        return execute_compressed(machine, word);
    word |= (uint32_t)reader_u16(&reader) << 16;
    struct instruction step = {.size = 4};
    unsigned to = bits_of(word, 7, 5), from = bits_of(word, 15, 5), operation = word & 0x7f;
    if (operation == 0x67) { /* jalr; a stub links through t1 */
        if (to != RA)
            return jump_through(machine, from, step);
        step.flow = FLOW_CALL;
    } else if (operation == 0x6f) { /* jal */
        uint32_t distance = word >> 31 << 20 | bits_of(word, 21, 10) << 1 |
                            bits_of(word, 20, 1) << 11 | (word & 0xff000);
        step = jump_by(machine, sign_extend32(distance, 21), false, 4);
        step.flow = to == RA ? FLOW_CALL : to ? FLOW_LOST : FLOW_JUMP;
    } else if (operation == 0x63) { /* branches */
        uint32_t distance =
            word >> 31 << 12 | bits_of(word, 25, 6) << 5 | (to & 30) | (to & 1) << 11;
        return jump_by(machine, sign_extend32(distance, 13), true, 4);
    } else if ((word & 0x707f) == 0x13) { /* addi */
        machine_set(machine, to, from, (int32_t)word >> 20);
    } else if ((word & 0x707f) == 0x3003 && (from == SP || from == FP)) { /* ld */
        machine_load(machine, to, from, (int32_t)word >> 20);
    } else if ((word & 0x707f) == 0x3023 && (from == SP || from == FP)) { /* sd */
        machine_store(machine, bits_of(word, 20, 5), from, sign_extend32(word >> 25 << 5 | to, 12));
    } else if (operation == 0x37) { /* lui */
        machine_set_constant(machine, to, (int32_t)(word & 0xfffff000));
    } else if ((word & 0xbe00707f) == 0x33) { /* add, sub */
        machine_add(machine, to, from, bits_of(word, 20, 5), bits_of(word, 30, 1) ? -1 : 1);
    } else if (operation == 0x03 || (operation & 0x57) == 0x13 || operation == 0x17) {
        machine_forget(machine, to); /* any other load or arithmetic */
    }
    return step;
}

static const int8_t context[] = {SAVED_PC_REGISTER,
                                 1,
                                 2,
                                 3,
                                 4,
                                 5,
                                 6,
                                 7,
                                 8,
                                 9,
                                 10,
                                 11,
                                 12,
                                 13,
                                 14,
                                 15,
                                 16,
                                 17,
                                 18,
                                 19,
                                 20,
                                 21,
                                 22,
                                 23,
                                 24,
                                 25,
                                 26,
                                 27,
                                 28,
                                 29,
                                 30,
                                 31};

/* li a7, 139; ecall. A siginfo and the start of a ucontext come first. */
static const struct signal_frame signal_frames[] = {
    SIGNAL_FRAME("\x93\x08\xb0\x08\x73\x00\x00\x00", 128 + 176, context),
};

const struct unwind_arch unwind_riscv64 = {
    .link_register = RA,
    .frame_register = FP,
    .record_offset = -16,
    .record_ends_frame = true,
    .code_alignment = 2,
    .system_calls = CODES(CODE("\x73\x00\x00\x00")),
    .thread_ends = CODES(CODE("\x93\x08\xd0\x05\x73\x00\x00\x00")), /* li a7, 93; ecall */
    .signal_frames = signal_frames,
    .signal_frame_count = COUNT_OF(signal_frames),
    .execute = execute,
};
