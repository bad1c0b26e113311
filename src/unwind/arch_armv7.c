/* Encodings are from the ARMv7-A Architecture Reference Manual, chapters A5 (ARM) and A6 (Thumb).
 */
#include "unwind/arch.h"

enum { IP = 12, SP = 13, LR = 14, PC = 15 };

static uint32_t rotate_right(uint32_t value, unsigned bits)
{
    return value >> bits | value << (-bits & 31);
}

static enum flow return_through(struct machine *machine, unsigned number)
{
    machine_set(machine, SAVED_PC_REGISTER, number, 0);
    /* Interworking code pops the return address into any register. */
    if (number == LR || number == PC || machine->registers[number].kind == VALUE_LOADED)
        return FLOW_RETURN;
    return number == IP ? FLOW_TAIL_CALL : FLOW_LOST;
}

static enum flow pop(struct machine *machine, uint32_t registers)
{
    for (unsigned number = 0; number < 16; number++) {
        if (registers >> number & 1) {
            machine_load(machine, number, SP, 0);
            machine_set(machine, SP, SP, 4);
        }
    }
    return registers >> PC & 1 ? return_through(machine, PC) : FLOW_NEXT;
}

static enum flow push(struct machine *machine, uint32_t registers)
{
    for (unsigned number = 16; number--;) {
        if (registers >> number & 1) {
            machine_set(machine, SP, SP, -4);
            machine_store(machine, number, SP, 0);
        }
    }
    return FLOW_NEXT;
}

/* A load or store of one register, or of two if `second` is one. */
struct transfer {
    bool is_load, is_indexed, is_up, writes_back;
    unsigned base, first;
    int second;
    uint32_t distance;
};

static enum flow run_transfer(struct machine *machine, struct transfer move)
{
    if (move.base != SP)
        return move.is_load && move.first == PC ? (move.base == IP ? FLOW_TAIL_CALL : FLOW_LOST)
                                                : FLOW_NEXT;
    int64_t offset = move.is_up ? move.distance : -(int64_t)move.distance;
    void (*access)(struct machine *, unsigned, unsigned, int64_t) =
        move.is_load ? machine_load : machine_store;
    access(machine, move.first, SP, move.is_indexed ? offset : 0);
    if (move.second != NO_REGISTER)
        access(machine, (unsigned)move.second, SP, (move.is_indexed ? offset : 0) + 4);
    if (move.writes_back)
        machine_set(machine, SP, SP, offset);
    return move.is_load && move.first == PC ? return_through(machine, PC) : FLOW_NEXT;
}

static enum flow assign(struct machine *machine, unsigned to, unsigned from, int64_t amount)
{
    if (to == PC)
        return amount ? FLOW_LOST : return_through(machine, from);
    machine_set(machine, to, from, amount);
    return FLOW_NEXT;
}

static enum flow clobber(struct machine *machine, unsigned to)
{
    machine_forget(machine, to);
    return to == PC ? FLOW_LOST : FLOW_NEXT;
}

/* vpush and vpop have the same low 28 bits in both instruction sets. */
static bool moves_vectors(struct machine *machine, uint32_t word)
{
    bool is_push = (word & 0x0fbf0e00) == 0x0d2d0a00, is_pop = (word & 0x0fbf0e00) == 0x0cbd0a00;
    if (is_push || is_pop)
        machine_set(machine, SP, SP, (int64_t)(word & 0xff) * (is_push ? -4 : 4));
    return is_push || is_pop;
}

static enum flow execute_arm(struct machine *machine, uint32_t word, int32_t *distance)
{
    unsigned to = bits_of(word, 12, 4), base = bits_of(word, 16, 4),
             operation = bits_of(word, 21, 4);
    bool is_indexed = bits_of(word, 24, 1);
    struct transfer move = {bits_of(word, 20, 1),
                            is_indexed,
                            bits_of(word, 23, 1),
                            !is_indexed || bits_of(word, 21, 1),
                            base,
                            to,
                            NO_REGISTER,
                            word & 0xfff};
    if ((word & 0x0e000000) == 0x0a000000)
        *distance = 8 + sign_extend32(word, 24) * 4 + (word >> 28 == 0xf && is_indexed ? 2 : 0);
    if (word >> 28 == 0xf)
        return (word & 0x0e000000) == 0x0a000000 ? FLOW_CALL : FLOW_NEXT;
    if ((word & 0x0e000000) == 0x0a000000)
        return is_indexed ? FLOW_CALL : FLOW_JUMP;
    if ((word & 0x0fffffd0) == 0x012fff10)
        return word & 0x20 ? FLOW_CALL : return_through(machine, word & 15);
    /* add pc, pc, rN: into a table of branches or an unrolled loop, all in this frame. */
    if ((word & 0x0ffff010) == 0x008ff000) {
        *distance = 8;
        return FLOW_JUMP;
    }
    if ((word & 0x0ff000f0) == 0x07f000f0)
        return FLOW_TRAP;
    if ((word & 0x0fff0000) == 0x092d0000 || (word & 0x0fff0000) == 0x08bd0000)
        return (move.is_load ? pop : push)(machine, word & 0xffff);
    if ((word & 0x0e400000) == 0x04000000)
        return run_transfer(machine, move);
    if ((word & 0x0e5000d0) == 0x004000d0 && to < LR) { /* ldrd, strd */
        move.is_load = !(word & 0x20);
        move.second = (int)to + 1;
        move.distance = bits_of(word, 8, 4) << 4 | (word & 15);
        return run_transfer(machine, move);
    }
    if ((word & 0x0e000000) == 0x02000000 && (operation == 2 || operation == 4)) { /* sub, add */
        int64_t amount = rotate_right(word & 0xff, bits_of(word, 8, 4) * 2);
        return assign(machine, to, base, operation == 2 ? -amount : amount);
    }
    if ((word & 0x0fef0ff0) == 0x01a00000)
        return assign(machine, to, word & 15, 0);
    bool is_arithmetic =
        !(word & 0x0c000000) && (operation & 12) != 8 && (word & 0x02000090) != 0x90;
    if (!moves_vectors(machine, word) && (is_arithmetic || (word & 0x0e100010) == 0x06100000) &&
        (to == SP || to == PC))
        return clobber(machine, to);
    return FLOW_NEXT;
}

static enum flow execute_narrow(struct machine *machine, uint32_t half, int32_t *distance,
                                bool *is_conditional)
{
    unsigned high_to = (half & 7) | bits_of(half, 7, 1) << 3, high_from = bits_of(half, 3, 4),
             low = bits_of(half, 8, 3);
    if ((half & 0xfe00) == 0xb400)
        return push(machine, (half & 0xff) | bits_of(half, 8, 1) << LR);
    if ((half & 0xfe00) == 0xbc00)
        return pop(machine, (half & 0xff) | bits_of(half, 8, 1) << PC);
    if ((half & 0xff00) == 0xb000)
        return assign(machine, SP, SP, (int64_t)(half & 0x7f) * (half & 0x80 ? -4 : 4));
    if ((half & 0xf800) == 0xa800)
        return assign(machine, low, SP, (int64_t)(half & 0xff) * 4);
    if ((half & 0xf000) == 0x3000)
        return assign(machine, low, low, (int64_t)(half & 0xff) * (half & 0x800 ? -1 : 1));
    if ((half & 0xf000) == 0x9000)
        return run_transfer(machine, (struct transfer){half & 0x800, true, true, false, SP, low,
                                                       NO_REGISTER, (half & 0xff) * 4});
    if ((half & 0xff00) == 0x4600)
        return assign(machine, high_to, high_from, 0);
    if ((half & 0xff00) == 0x4400)
        return clobber(machine, high_to);
    if (half == 0x4778) /* bx pc: a stub that changes to ARM code */
        return FLOW_TAIL_CALL;
    if ((half & 0xff00) == 0x4700)
        return half & 0x80 ? FLOW_CALL : return_through(machine, high_from);
    if ((half & 0xff00) == 0xbf00 && half & 15)
        machine->conditional_left = (uint8_t)(4 - __builtin_ctz(half & 15));
    if ((half & 0xfe00) == 0xde00)
        return half & 0x100 ? FLOW_NEXT : FLOW_TRAP;
    if ((half & 0xf000) == 0xd000)
        *distance = sign_extend32(half, 8) * 2;
    else if ((half & 0xf500) == 0xb100) /* cbz, cbnz */
        *distance = (int32_t)(bits_of(half, 3, 5) << 1 | bits_of(half, 9, 1) << 6);
    else if ((half & 0xf800) == 0xe000)
        *distance = sign_extend32(half, 11) * 2;
    else
        return FLOW_NEXT;
    *is_conditional |= (half & 0xf800) != 0xe000;
    return FLOW_JUMP;
}

static enum flow execute_wide_branch(uint32_t word, int32_t *distance, bool *is_conditional)
{
    uint32_t sign = bits_of(word, 26, 1), j1 = bits_of(word, 13, 1), j2 = bits_of(word, 11, 1),
             low = (word & 0x7ff) << 1;
    if (word & 0x5000) {
        *distance = sign_extend32(sign << 24 | (j1 ^ sign ^ 1) << 23 | (j2 ^ sign ^ 1) << 22 |
                                      bits_of(word, 16, 10) << 12 | low,
                                  25);
        return word & 0x4000 ? FLOW_CALL : FLOW_JUMP;
    }
    if (bits_of(word, 23, 3) == 7) /* no condition: a hint, a barrier or udf */
        return (word & 0xfff0f000) == 0xf7f0a000 ? FLOW_TRAP : FLOW_NEXT;
    *distance =
        sign_extend32(sign << 20 | j2 << 19 | j1 << 18 | bits_of(word, 16, 6) << 12 | low, 21);
    *is_conditional = true;
    return FLOW_JUMP;
}

static enum flow execute_wide(struct machine *machine, uint32_t word, int32_t *distance,
                              bool *is_conditional)
{
    unsigned base = bits_of(word, 16, 4), first = bits_of(word, 12, 4), to = bits_of(word, 8, 4);
    bool is_load = bits_of(word, 20, 1);
    uint32_t immediate = bits_of(word, 26, 1) << 11 | bits_of(word, 12, 3) << 8 | (word & 0xff);
    if ((word & 0xf8008000) == 0xf0008000)
        return execute_wide_branch(word, distance, is_conditional);
    if (word >> 16 == 0xe92d || word >> 16 == 0xe8bd)
        return (is_load ? pop : push)(machine, word & 0xffff);
    if ((word & 0xfff0ffe0) == 0xe8d0f000) /* tbb, tbh */
        return FLOW_LOST;
    if ((word & 0xfe400000) == 0xe8400000 && word & 0x01200000) /* ldrd, strd */
        return run_transfer(machine, (struct transfer){is_load, bits_of(word, 24, 1),
                                                       bits_of(word, 23, 1), bits_of(word, 21, 1),
                                                       base, first, (int)to, (word & 0xff) * 4});
    if ((word & 0xffe00000) == 0xf8c00000)
        return run_transfer(machine, (struct transfer){is_load, true, true, false, base, first,
                                                       NO_REGISTER, word & 0xfff});
    if ((word & 0xffe00800) == 0xf8400800)
        return run_transfer(machine,
                            (struct transfer){is_load, word & 0x400, word & 0x200, word & 0x100,
                                              base, first, NO_REGISTER, word & 0xff});
    if ((word & 0xfff0f000) == 0xf850f000)
        return FLOW_LOST;
    bool is_add = (word & 0xfbe08000) == 0xf1000000, is_sub = (word & 0xfbe08000) == 0xf1a00000;
    if ((is_add || is_sub) && to != PC && (immediate < 0x100 || immediate >= 0x400)) {
        int64_t amount =
            immediate < 0x100 ? immediate : rotate_right(0x80 | (immediate & 0x7f), immediate >> 7);
        return assign(machine, to, base, is_add ? amount : -amount);
    }
    if (((word & 0xfbf08000) == 0xf2000000 || (word & 0xfbf08000) == 0xf2a00000) &&
        to != PC) /* addw, subw */
        return assign(machine, to, base, word & 0x00800000 ? -(int64_t)immediate : immediate);
    bool is_arithmetic = (word & 0xfe000000) == 0xea000000 || (word & 0xf8008000) == 0xf0000000;
    return !moves_vectors(machine, word) && is_arithmetic && to == SP ? clobber(machine, SP)
                                                                      : FLOW_NEXT;
}

static struct instruction execute(struct machine *machine, struct bytes code, void **tool)
{
    (void)tool;
    struct reader reader = reader_of(code);
    struct instruction step = {.is_conditional = machine->conditional_left > 0};
    machine->conditional_left -= step.is_conditional;
    int32_t distance = 0;
    if (machine->is_thumb) {
        uint32_t half = reader_u16(&reader);
        step.flow = half >= 0xe800 ? execute_wide(machine, half << 16 | reader_u16(&reader),
                                                  &distance, &step.is_conditional)
                                   : execute_narrow(machine, half, &distance, &step.is_conditional);
        if (step.flow == FLOW_JUMP || (step.flow == FLOW_CALL && half >= 0xe800))
            distance += 4;
        if (step.flow == FLOW_CALL && half >= 0xe800 && !reader.failed && !(code.data[3] & 0x10))
            distance -= (int32_t)(machine->pc & 2); /* blx counts from a whole word */
    } else {
        uint32_t word = reader_u32(&reader);
        step.is_conditional = word >> 28 < 0xe;
        step.flow = execute_arm(machine, word, &distance);
    }
    step.size = code.size - reader.left;
    if (distance || step.flow == FLOW_JUMP)
        step.target = (uint32_t)(machine->pc + (uint64_t)distance);
    return reader.failed ? (struct instruction){.flow = FLOW_LOST} : step;
}

static const int8_t context[] = {0, 1, 2,  3,  4,  5,  6,  7,
                                 8, 9, 10, 11, 12, 13, 14, SAVED_PC_REGISTER};

enum { PLAIN_OFFSET = 32, WITH_SIGINFO_OFFSET = 128 + PLAIN_OFFSET };

/* sigreturn (119) and rt_sigreturn (173) into r7, in ARM, narrow and wide Thumb code; then svc. */
static const struct signal_frame signal_frames[] = {
    SIGNAL_FRAME("\x77\x70\xa0\xe3\x00\x00\x00\xef", PLAIN_OFFSET, context),
    SIGNAL_FRAME("\x77\x27\x00\xdf", PLAIN_OFFSET, context),
    SIGNAL_FRAME("\x4f\xf0\x77\x07\x00\xdf", PLAIN_OFFSET, context),
    SIGNAL_FRAME("\xad\x70\xa0\xe3\x00\x00\x00\xef", WITH_SIGINFO_OFFSET, context),
    SIGNAL_FRAME("\xad\x27\x00\xdf", WITH_SIGINFO_OFFSET, context),
    SIGNAL_FRAME("\x4f\xf0\xad\x07\x00\xdf", WITH_SIGINFO_OFFSET, context),
};

const struct unwind_arch unwind_armv7 = {
    .link_register = LR,
    .frame_register = NO_REGISTER,
    .code_alignment = 2,
    .system_calls = CODES(CODE("\x00\x00\x00\xef"), CODE("\x00\xdf")),
    /* exit (1) into r7, in ARM, narrow and wide Thumb code; then svc. */
    .thread_ends = CODES(CODE("\x01\x70\xa0\xe3\x00\x00\x00\xef"), CODE("\x01\x27\x00\xdf"),
                         CODE("\x4f\xf0\x01\x07\x00\xdf")),
    .coroutine_ends = CODES(CODE("\x04\x00\xb0\xe1")), /* movs r0, r4 */
    .signal_frames = signal_frames,
    .signal_frame_count = COUNT_OF(signal_frames),
    .execute = execute,
};
