#include "os/lock.h"
#include "unwind/arch.h"

#include <capstone/capstone.h>

struct x86 {
    csh handle;
    cs_insn *instruction;
    const x86_reg *names; /* by DWARF number */
    size_t name_count;
    unsigned sp, bp;
    int64_t word_size;
};

static int number_of(const struct x86 *cpu, x86_reg name)
{
    for (size_t number = 0; number < cpu->name_count; number++)
        if (cpu->names[number] == name)
            return (int)number;
    return NO_REGISTER;
}

static int register_operand(const struct x86 *cpu, const cs_x86_op *operand)
{
    return operand->type == X86_OP_REG ? number_of(cpu, operand->reg) : NO_REGISTER;
}

static int base_operand(const struct x86 *cpu, const cs_x86_op *operand)
{
    bool is_plain = operand->type == X86_OP_MEM && operand->mem.index == X86_REG_INVALID;
    return is_plain ? number_of(cpu, operand->mem.base) : NO_REGISTER;
}

static void pop(const struct x86 *cpu, struct machine *machine, int number)
{
    if (number != NO_REGISTER)
        machine_load(machine, (unsigned)number, cpu->sp, 0);
    machine_set(machine, cpu->sp, cpu->sp, cpu->word_size);
}

static void push(const struct x86 *cpu, struct machine *machine, int number)
{
    machine_set(machine, cpu->sp, cpu->sp, -cpu->word_size);
    machine_forget(machine, SAVED_PC_REGISTER);
    machine_store(machine, number == NO_REGISTER ? SAVED_PC_REGISTER : (unsigned)number, cpu->sp,
                  0);
}

static void assign(const struct x86 *cpu, struct machine *machine, unsigned to, unsigned id,
                   const cs_x86_op *source)
{
    int from = register_operand(cpu, source), base = base_operand(cpu, source);
    if ((id == X86_INS_ADD || id == X86_INS_SUB) && source->type == X86_OP_IMM)
        machine_set(machine, to, to,
                    id == X86_INS_ADD ? (int32_t)source->imm : -(int64_t)(int32_t)source->imm);
    else if (id == X86_INS_MOV && from != NO_REGISTER)
        machine_set(machine, to, (unsigned)from, 0);
    else if (id == X86_INS_LEA && base != NO_REGISTER)
        machine_set(machine, to, (unsigned)base, source->mem.disp);
    else if (id == X86_INS_MOV && (base == (int)cpu->sp || base == (int)cpu->bp))
        machine_load(machine, to, (unsigned)base, source->mem.disp);
    else
        machine_forget(machine, to);
}

static struct instruction jump(const struct x86 *cpu, struct instruction step)
{
    const cs_x86_op *operand = &cpu->instruction->detail->x86.operands[0];
    step.is_conditional = cpu->instruction->id != X86_INS_JMP;
    step.target = (uint64_t)operand->imm;
    if (operand->type == X86_OP_IMM)
        step.flow = FLOW_JUMP;
    else /* through a register or an indexed table it may be a switch */
        step.flow = operand->type == X86_OP_MEM && operand->mem.index == X86_REG_INVALID
                        ? FLOW_TAIL_CALL
                        : FLOW_LOST;
    return step;
}

static struct instruction call(const cs_x86_op *operand, struct instruction step)
{
    step.flow = FLOW_CALL;
    step.target = operand->type == X86_OP_IMM ? (uint64_t)operand->imm : 0;
    step.is_system_call = operand->type == X86_OP_MEM && operand->mem.segment == X86_REG_GS;
    return step;
}

static struct instruction execute(struct x86 *cpu, struct machine *machine, struct bytes code)
{
    uint64_t address = machine->pc;
    if (!cpu->instruction ||
        !cs_disasm_iter(cpu->handle, &code.data, &code.size, &address, cpu->instruction))
        return (struct instruction){.flow = FLOW_LOST};
    const cs_x86 *detail = &cpu->instruction->detail->x86;
    unsigned id = cpu->instruction->id;
    struct instruction step = {.size = cpu->instruction->size};
    int first = detail->op_count ? register_operand(cpu, &detail->operands[0]) : NO_REGISTER;
    if (cs_insn_group(cpu->handle, cpu->instruction, CS_GRP_JUMP))
        return jump(cpu, step);
    if (id == X86_INS_RET) {
        pop(cpu, machine, SAVED_PC_REGISTER);
        step.flow = FLOW_RETURN;
    } else if (id == X86_INS_CALL) {
        /* Calling the next instruction is how 32-bit code learns its own address. */
        if (detail->operands[0].type == X86_OP_IMM && (uint64_t)detail->operands[0].imm == address)
            push(cpu, machine, NO_REGISTER);
        else
            step = call(&detail->operands[0], step);
    } else if (id == X86_INS_HLT || id == X86_INS_INT3 || id == X86_INS_UD2) {
        step.flow = FLOW_TRAP;
    } else if (id == X86_INS_PUSH || id == X86_INS_PUSHFD || id == X86_INS_PUSHFQ) {
        push(cpu, machine, first);
    } else if (id == X86_INS_POP || id == X86_INS_POPFD || id == X86_INS_POPFQ) {
        pop(cpu, machine, first);
    } else if (id == X86_INS_LEAVE) {
        machine_set(machine, cpu->sp, cpu->bp, 0);
        pop(cpu, machine, (int)cpu->bp);
    } else if (first != NO_REGISTER && detail->op_count == 2 &&
               detail->operands[0].access & CS_AC_WRITE) {
        assign(cpu, machine, (unsigned)first, id, &detail->operands[1]);
    }
    return step;
}

static struct x86 *x86_open(struct x86 cpu, cs_mode mode)
{
    /* Capstone 4 sorts a table that all handles share when it decodes its first instruction. */
    static struct lock first_use;
    HOLD(&first_use);
    if (cs_open(CS_ARCH_X86, mode, &cpu.handle) == CS_ERR_OK) {
        cs_option(cpu.handle, CS_OPT_DETAIL, CS_OPT_ON);
        cpu.instruction = cs_malloc(cpu.handle);
        const uint8_t *nop = (const uint8_t[]){0x90};
        cs_disasm_iter(cpu.handle, &nop, &(size_t){1}, &(uint64_t){0}, cpu.instruction);
    }
    return xmemcopy(&cpu, sizeof cpu);
}

static void x86_close(void *tool)
{
    struct x86 *cpu = tool;
    if (cpu->instruction) {
        cs_free(cpu->instruction, 1);
        cs_close(&cpu->handle);
    }
    free(cpu);
}

static struct instruction execute_64(struct machine *machine, struct bytes code, void **tool)
{
    static const x86_reg names[] = {X86_REG_RAX, X86_REG_RDX, X86_REG_RCX, X86_REG_RBX,
                                    X86_REG_RSI, X86_REG_RDI, X86_REG_RBP, X86_REG_RSP,
                                    X86_REG_R8,  X86_REG_R9,  X86_REG_R10, X86_REG_R11,
                                    X86_REG_R12, X86_REG_R13, X86_REG_R14, X86_REG_R15};
    if (!*tool)
        *tool = x86_open(
            (struct x86){.names = names, COUNT_OF(names), .sp = 7, .bp = 6, .word_size = 8},
            CS_MODE_64);
    return execute(*tool, machine, code);
}

static struct instruction execute_32(struct machine *machine, struct bytes code, void **tool)
{
    static const x86_reg names[] = {X86_REG_EAX, X86_REG_ECX, X86_REG_EDX, X86_REG_EBX,
                                    X86_REG_ESP, X86_REG_EBP, X86_REG_ESI, X86_REG_EDI};
    if (!*tool)
        *tool = x86_open(
            (struct x86){.names = names, COUNT_OF(names), .sp = 4, .bp = 5, .word_size = 4},
            CS_MODE_32);
    return execute(*tool, machine, code);
}

/* struct sigcontext, in arch/x86/include/uapi/asm/sigcontext.h. */
static const int8_t context_64[] = {
    8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, SAVED_PC_REGISTER};
static const int8_t context_32[] = {
    7, 6, 5, 4, 3, 2, 1, 0, NO_REGISTER, NO_REGISTER, SAVED_PC_REGISTER};

static const struct signal_frame signal_frames_64[] = {
    SIGNAL_FRAME("\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 40, context_64),
    SIGNAL_FRAME("\xb8\x0f\0\0\0\x0f\x05", 40, context_64),
};
static const struct signal_frame signal_frames_32[] = {
    SIGNAL_FRAME("\x58\xb8\x77\0\0\0\xcd\x80", 20, context_32),
    SIGNAL_FRAME("\xb8\xad\0\0\0\xcd\x80", 176, context_32),
};

const struct unwind_arch unwind_x86_64 = {
    .link_register = NO_REGISTER,
    .frame_register = 6,
    .record_ends_frame = true,
    .call_alignment = 16,
    .code_alignment = 1,
    .system_calls = CODES(CODE("\x0f\x05")),
    .thread_ends =
        CODES(CODE("\x48\x89\xc7\xb8\x3c\0\0\0\x0f\x05"), CODE("\x89\xc7\x31\xc0\xb0\x3c\x0f\x05")),
    .coroutine_ends = CODES(CODE("\x48\x89\xdc")), /* mov %rbx, %rsp */
    .signal_frames = signal_frames_64,
    .signal_frame_count = COUNT_OF(signal_frames_64),
    .execute = execute_64,
    .release_tool = x86_close,
};

const struct unwind_arch unwind_i686 = {
    .link_register = NO_REGISTER,
    .frame_register = 5,
    .record_ends_frame = true,
    .call_alignment = 16,
    .code_alignment = 1,
    .system_calls = CODES(CODE("\xcd\x80")),
    .thread_ends =
        CODES(CODE("\x89\xc3\xb8\x01\0\0\0\x65\xff\x15"), CODE("\x89\xc3\xb8\x01\0\0\0\xcd\x80"),
              CODE("\x89\xc3\x31\xc0\x40\xcd\x80")),
    .coroutine_ends = CODES(CODE("\x8d\x24\x9c")), /* lea (%esp, %ebx, 4), %esp */
    .signal_frames = signal_frames_32,
    .signal_frame_count = COUNT_OF(signal_frames_32),
    .execute = execute_32,
    .release_tool = x86_close,
};
