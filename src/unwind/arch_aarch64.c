/* Encodings are from the Arm Architecture Reference Manual, chapter C4. */
#include "unwind/arch.h"

enum { FP = 29, LR = 30, SP = 31 };

/* Loads and stores that may move their base. `count` is 0 for floating-point registers. */
static void transfer(struct machine *machine, uint32_t word, int32_t offset, unsigned count,
                     bool is_post, bool writes_back)
{
    unsigned base = bits_of(word, 5, 5), numbers[] = {bits_of(word, 0, 5), bits_of(word, 10, 5)};
    for (unsigned i = 0; i < count; i++) {
        if (numbers[i] == SP) /* here, 31 is the zero register */
            continue;
        if (base != SP && base != FP && bits_of(word, 22, 1))
            machine_forget(machine, numbers[i]);
        else if (base == SP || base == FP)
            (bits_of(word, 22, 1) ? machine_load : machine_store)(
                machine, numbers[i], base == FP && i ? SAVED_PC_REGISTER : base,
                (is_post ? 0 : offset) + 8 * (int32_t)i);
    }
    if (writes_back)
        machine_set(machine, base, base, offset);
}

/* Data processing other than a conditional comparison, or a load, into a general register. */
static bool writes_register(uint32_t word)
{
    return (word & 0x1c000000) == 0x10000000 ||
           ((word & 0x0e000000) == 0x0a000000 && (word & 0x1fe00000) != 0x1a400000) ||
           (word & 0x0e400000) == 0x08400000;
}

static void execute_data(struct machine *machine, uint32_t word)
{
    unsigned to = bits_of(word, 0, 5), from = bits_of(word, 5, 5);
    bool is_vector = bits_of(word, 26, 1);
    /* A pair may load its own base first. */
    machine_set(machine, SAVED_PC_REGISTER, FP, 0);
    if ((word & 0xbf800000) == 0x91000000) { /* add, sub */
        int64_t amount = (int64_t)bits_of(word, 10, 12) << 12 * bits_of(word, 22, 1);
        machine_set(machine, to, from, bits_of(word, 30, 1) ? -amount : amount);
    } else if ((word & 0x3a000000) == 0x28000000) { /* ldp, stp */
        unsigned kind = word >> 30, mode = bits_of(word, 23, 2);
        int32_t size = is_vector ? 4 << kind : kind == 2 ? 8 : 4;
        transfer(machine, word, sign_extend32(bits_of(word, 15, 7), 7) * size,
                 !is_vector && kind == 2 ? 2 : 0, mode == 1, mode & 1);
    } else if ((word & 0x3b200400) == 0x38000400) { /* ldr, str with write-back */
        transfer(machine, word, sign_extend32(bits_of(word, 12, 9), 9),
                 word >> 30 == 3 && !is_vector, !bits_of(word, 11, 1), true);
    } else if ((word & 0xff800000) == 0xf9000000) { /* ldr, str */
        transfer(machine, word, (int32_t)bits_of(word, 10, 12) * 8, 1, false, false);
    } else if ((word & 0xffe0ffe0) == 0xaa0003e0 && to != SP) { /* mov */
        machine_set(machine, to, bits_of(word, 16, 5), 0);
    } else if ((word & 0x7fc00000) == 0x52800000 && to != SP) { /* movz */
        machine_set_constant(machine, to,
                             (int32_t)(bits_of(word, 5, 16) << 16 * bits_of(word, 21, 1)));
    } else if ((word & 0xbfe0fc00) == 0x8b206000) { /* add, sub of a register */
        machine_add(machine, to, from, bits_of(word, 16, 5), bits_of(word, 30, 1) ? -1 : 1);
    } else if (to == SP ? (word & 0xbfe00000) == 0x8b200000 || (word & 0xff800000) == 0x92000000
                        : writes_register(word)) {
        machine_forget(machine, to);
    }
}

static struct instruction execute(struct machine *machine, struct bytes code, void **tool)
{
    (void)tool;
    struct reader reader = reader_of(code);
    uint32_t word = reader_u32(&reader);
    struct instruction step = {.size = 4};
    int32_t distance = 0;
    if (reader.failed || !word || (word & 0xffe0001f) == 0xd4200000) { /* udf, brk */
        step.flow = FLOW_TRAP;
    } else if ((word & 0xfffffc1f) == 0xd65f0000 ||
               (word & 0xfffffbff) == 0xd65f0bff) { /* ret, retaa */
        machine_set(machine, SAVED_PC_REGISTER, word & 0x800 ? LR : bits_of(word, 5, 5), 0);
        step.flow = FLOW_RETURN;
    } else if ((word & 0xfffffc1f) == 0xd61f0000) { /* br: tail calls use x16 or x17 */
        step.flow = bits_of(word, 6, 4) == 8 ? FLOW_TAIL_CALL : FLOW_LOST;
    } else if ((word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000) {
        step.flow = FLOW_CALL;
        distance = word >> 26 == 0x25 ? sign_extend32(word, 26) : 0;
    } else if ((word & 0xfc000000) == 0x14000000) {
        step.flow = FLOW_JUMP;
        distance = sign_extend32(word, 26);
    } else if ((word & 0xff000000) == 0x54000000 ||
               (word & 0x7c000000) == 0x34000000) { /* b.cond, cbz, tbz */
        step.flow = FLOW_JUMP;
        step.is_conditional = true;
        distance = sign_extend32(word >> 5, (word & 0x7e000000) == 0x36000000 ? 14 : 19);
    } else {
        execute_data(machine, word);
    }
    if (distance || step.flow == FLOW_JUMP)
        step.target = machine->pc + (uint64_t)distance * 4;
    return step;
}

static const int8_t context[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, SAVED_PC_REGISTER};

/* mov x8, #139; svc #0. A siginfo, the start of a ucontext and the fault address come first. */
static const struct signal_frame signal_frames[] = {
    SIGNAL_FRAME("\x68\x11\x80\xd2\x01\x00\x00\xd4", 128 + 176 + 8, context),
};

const struct unwind_arch unwind_aarch64 = {
    .link_register = LR,
    .frame_register = FP,
    .code_alignment = 4,
    .system_calls = CODES(CODE("\x01\x00\x00\xd4")),
    .thread_ends = CODES(CODE("\xa8\x0b\x80\xd2\x01\x00\x00\xd4")), /* mov x8, #93; svc #0 */
    /* mov x0, x19, perhaps after a nop */
    .coroutine_ends = CODES(CODE("\xe0\x03\x13\xaa"), CODE("\x1f\x20\x03\xd5\xe0\x03\x13\xaa")),
    .signal_frames = signal_frames,
    .signal_frame_count = COUNT_OF(signal_frames),
    .execute = execute,
};
