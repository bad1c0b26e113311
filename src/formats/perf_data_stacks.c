#include "formats/perf_data_stacks.h"

enum { PC = -1, NONE = -2 };

/* The DWARF number of each register of the kernel's arch/ARCH/include/uapi/asm/perf_regs.h. */
static int dwarf_number(enum arch_id arch, int index)
{
    static const int i686[] = {0, 3, 1, 2, 6, 7, 5, 4, PC}, x86_64[] = {0, 3, 2, 1, 4, 5, 6, 7, PC};
    switch (arch) {
    case ARCH_X86_64:
        return index <= 8 ? x86_64[index] : index >= 16 && index < 24 ? index - 8 : NONE;
    case ARCH_I686:
        return index <= 8 ? i686[index] : NONE;
    case ARCH_AARCH64:
        return index < 32 ? index : index == 32 ? PC : NONE;
    case ARCH_ARMV7: /* older arm64 kernels have the pc only in their own place for it */
        return index < 15 ? index : index == 15 || index == 32 ? PC : NONE;
    default:
        return index == 0 ? PC : index < 32 ? index : NONE;
    }
}

static const struct arch *thread_arch(const struct arch *machine, bool is_32_bit)
{
    static const enum arch_id family[ARCH_COUNT][2] = {
        [ARCH_X86_64] = {ARCH_X86_64, ARCH_I686},
        [ARCH_I686] = {ARCH_X86_64, ARCH_I686},
        [ARCH_AARCH64] = {ARCH_AARCH64, ARCH_ARMV7},
        [ARCH_ARMV7] = {ARCH_AARCH64, ARCH_ARMV7},
        [ARCH_RISCV64] = {ARCH_RISCV64},
    };
    return machine ? arch_by_id(family[machine->id][is_32_bit]) : NULL;
}

static bool take_snapshot(struct perf_stacks *stacks, const struct perf_sample *sample)
{
    struct snapshot *snapshot = &stacks->snapshot;
    const struct arch *arch = thread_arch(stacks->survey->arch, sample->is_32_bit);
    stacks->foreign_snapshots += !arch;
    if (!arch)
        return false;
    *snapshot =
        (struct snapshot){.arch = arch,
                          .end = sample->is_stack_full ? SNAPSHOT_FULL : SNAPSHOT_UNREADABLE,
                          .size = sample->stack.size,
                          .memory = sample->stack.data};
    struct perf_reader slots = sample->registers;
    for (uint64_t left = sample->origin.event->register_mask; left; left &= left - 1) {
        uint64_t value = perf_u64(&slots) & UINT64_MAX >> (64 - 8 * arch->word_size);
        int number = dwarf_number(arch->id, __builtin_ctzll(left));
        if (number == PC)
            snapshot->registers.pc = value;
        else if (number != NONE)
            registers_set(&snapshot->registers, (unsigned)number, value);
    }
    snapshot->start = snapshot->registers.values[arch->sp_register];
    return snapshot->registers.pc && snapshot->start &&
           snapshot->start < UINT64_MAX - snapshot->size;
}

/* The sampled address is the innermost, though a precise event's chain starts a little later. */
static void start_at(u64_vector *chain, uint64_t ip, bool keeps_first)
{
    if (!chain->count || (keeps_first && chain->items[0] != ip))
        vector_splice(chain, 0, 0, 1);
    chain->items[0] = ip;
}

/* Returns whether a part was left out: a guest's, or a deferred one that never came. */
static bool split_chain(struct perf_stacks *stacks, const struct perf_sample *sample, unsigned mode)
{
    u64_vector *leaf = mode == MODE_KERNEL ? &stacks->kernel : &stacks->user, *part = leaf;
    bool is_simpleperf = stacks->survey->simpleperf.facts.count, has_gap = false;
    for (struct perf_reader chain = sample->chain; chain.in.left;) {
        uint64_t address = perf_u64(&chain);
        if (address == CONTEXT_USER_DEFERRED) {
            const struct perf_reader *deferred = map_get_pointer(
                &stacks->survey->deferred_chains, hash_pair(sample->origin.tid, perf_u64(&chain)));
            for (chain = deferred ? *deferred : (struct perf_reader){0}; chain.in.left;)
                vector_push(&stacks->user, perf_u64(&chain));
            has_gap |= !deferred;
            break;
        }
        if (address >= CONTEXT_LOWEST)
            part = address == CONTEXT_KERNEL ? &stacks->kernel
                   : address == CONTEXT_USER ? &stacks->user
                                             : NULL;
        else if (part) /* simpleperf has already moved each caller's address into the call */
            vector_push(part, address + (is_simpleperf && part->count));
        has_gap |= !part;
    }
    if (mode != MODE_KERNEL)
        stacks->kernel.count = 0;
    if (sample->origin.event->fields & FIELD_IP)
        start_at(leaf, sample->ip, is_simpleperf);
    return has_gap;
}

/* Where code keeps no frame pointer, the kernel follows whatever that register holds. */
static bool drop_false_callers(u64_vector *chain, const struct process *process)
{
    size_t count = chain->count;
    while (chain->count > 1 && !address_space_find(&process->space, *vector_last(chain)))
        chain->count--;
    return chain->count < count;
}

struct stack perf_stack_of(struct perf_stacks *stacks, const struct perf_sample *sample,
                           unsigned mode, struct process *process)
{
    static const uint64_t nowhere = 0;
    if (mode > MODE_USER) {
        stacks->in_guests++;
        return (struct stack){.user = {&nowhere, 1}, .is_cut = true};
    }
    const struct perf_event *event = sample->origin.event;
    stacks->kernel.count = stacks->user.count = 0;
    bool is_cut = split_chain(stacks, sample, mode) || !(event->fields & FIELD_CHAIN) ||
                  stacks->kernel.count + stacks->user.count == event->chain_limit;
    struct stack stack = {.kernel = {stacks->kernel.items, stacks->kernel.count}};
    if (sample->has_stack && (sample->stack.size || stacks->user.count <= 1) &&
        take_snapshot(stacks, sample)) {
        bool is_known = address_space_find(&process->space, stacks->snapshot.registers.pc);
        stacks->snapshot.is_filtered = is_known;
        /* During an exec, the registers are still the old program's. */
        process->is_loading &= !is_known && stack.kernel.count;
        stack.snapshot = process->is_loading ? NULL : &stacks->snapshot;
        return stack;
    }
    stacks->with_user_chain += stacks->user.count && event->fields & FIELD_CHAIN &&
                               !(event->flags & ATTRIBUTE_OMITS_USER_CHAIN);
    is_cut |= drop_false_callers(&stacks->user, process);
    /* A kernel thread has no more to its stack, but any other has callers in user code. */
    stack.is_cut =
        is_cut || stacks->user.count == 1 || (!stacks->user.count && process->space.mappings.count);
    stack.user = (struct chain){stacks->user.items, stacks->user.count};
    return stack;
}

void perf_stacks_cleanup(struct perf_stacks *stacks)
{
    vector_free(&stacks->kernel);
    vector_free(&stacks->user);
}
