#include "collector/ptrace_snapshot.h"

#include "collector/ptrace_abi.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>

enum { SLOT_LIMIT = 34 };

/* NT_PRSTATUS follows the thread's architecture, not ours, and no two are of one size. */
static const struct register_set {
    enum arch_id arch;
    uint8_t size_in_slots, pc_slot;
    uint8_t first, end; /* the DWARF numbers that it holds */
    bool is_shuffled;   /* otherwise a register's slot is its number */
    uint8_t slots[16];
} register_sets[] = {
    {ARCH_X86_64, 27, 16, 0, 16, true, {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0}},
    {ARCH_I686, 17, 12, 0, 8, true, {6, 1, 2, 0, 15, 5, 3, 4}},
    {ARCH_AARCH64, 34, 32, 0, 32, false, {0}},
    {ARCH_ARMV7, 18, 15, 0, 15, false, {0}},
    {ARCH_RISCV64, 32, 0, 1, 32, false, {0}},
};

static uint64_t slot_value(struct bytes slots, size_t slot, const struct arch *arch)
{
    struct reader reader = reader_at(slots, slot * arch->word_size);
    return reader_uint(&reader, arch->word_size);
}

static const struct arch *read_registers(uint32_t tid, struct registers *out)
{
    uint64_t room[SLOT_LIMIT];
    struct iovec filled = {room, sizeof room};
    if (!trace(TRACE_GET_REGISTER_SET, tid, NT_PRSTATUS, (uintptr_t)&filled))
        return NULL;
    struct bytes slots = {(const uint8_t *)room, filled.iov_len};
    FOR_EACH_IN_ARRAY (set, register_sets) {
        const struct arch *arch = arch_by_id(set->arch);
        if (slots.size != (size_t)set->size_in_slots * arch->word_size)
            continue;
        out->present = 0;
        out->pc = slot_value(slots, set->pc_slot, arch);
        for (unsigned number = set->first; number < set->end; number++)
            registers_set(out, number,
                          slot_value(slots, set->is_shuffled ? set->slots[number] : number, arch));
        return arch;
    }
    return NULL;
}

/* Both ways stop at the first page that is not mapped. */
static ssize_t read_memory(uint32_t tid, uint64_t runtime_addr, struct iovec room)
{
    struct iovec remote = {(void *)(uintptr_t)runtime_addr, room.iov_len};
    if ((uintptr_t)remote.iov_base == runtime_addr) {
        long size = syscall(SYS_process_vm_readv, (long)tid, &room, 1L, &remote, 1L, 0L);
        if (size >= 0 || errno == EFAULT)
            return size;
    }
    /* Some containers forbid the faster call, and some kernels are built without it. */
    SCOPED(heap) char *path = xasprintf("/proc/%u/mem", tid);
    SCOPED(fd) int memory = open(path, O_RDONLY | O_CLOEXEC);
    return memory < 0 ? -1 : pread(memory, room.iov_base, room.iov_len, (off_t)runtime_addr);
}

void ptrace_snapshot_copy_stack(uint32_t tid, uint8_t *room, size_t room_size,
                                struct snapshot *snapshot)
{
    snapshot->start = snapshot->registers.values[snapshot->arch->sp_register];
    ssize_t size =
        room_size ? read_memory(tid, snapshot->start, (struct iovec){room, room_size}) : 0;
    snapshot->memory = room;
    snapshot->size = (uint64_t)MAX(size, 0);
    snapshot->end = snapshot->size == room_size ? SNAPSHOT_FULL : SNAPSHOT_UNREADABLE;
}

bool ptrace_snapshot_take(uint32_t tid, uint8_t *room, size_t room_size, struct snapshot *snapshot)
{
    snapshot->arch = read_registers(tid, &snapshot->registers);
    if (!snapshot->arch)
        return false;
    ptrace_snapshot_copy_stack(tid, room, room_size, snapshot);
    return true;
}
