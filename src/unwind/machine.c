#include "unwind/machine.h"

static struct value value_plus(struct value value, int64_t offset)
{
    int64_t sum = (int64_t)((uint64_t)offset +
                            (uint64_t)(value.kind == VALUE_LOADED ? value.addend : value.offset));
    if (value.kind == VALUE_LOADED && sum == (int16_t)sum)
        value.addend = (int16_t)sum;
    else if ((value.kind == VALUE_SUM || value.kind == VALUE_CONSTANT) && sum >= -(1 << 30) &&
             sum <= 1 << 30)
        value.offset = (int32_t)sum;
    else if (offset)
        return (struct value){VALUE_UNKNOWN, 0, 0, 0};
    return value;
}

void machine_set_constant(struct machine *machine, unsigned to, int32_t constant)
{
    machine->registers[to] = (struct value){.kind = VALUE_CONSTANT, .offset = constant};
}

void machine_add(struct machine *machine, unsigned to, unsigned left, unsigned right, int sign)
{
    struct value a = machine->registers[left], b = machine->registers[right];
    if (b.kind == VALUE_CONSTANT)
        machine_set(machine, to, left, (int64_t)sign * b.offset);
    else if (a.kind == VALUE_CONSTANT && sign > 0)
        machine_set(machine, to, right, a.offset);
    else
        machine_forget(machine, to);
}

void machine_set(struct machine *machine, unsigned to, unsigned from, int64_t offset)
{
    machine->registers[to] = value_plus(machine->registers[from], offset);
}

static size_t find_store(const struct machine *machine, struct value address)
{
    size_t at = 0;
    while (at < machine->store_count && (machine->stores[at].address.base != address.base ||
                                         machine->stores[at].address.offset != address.offset))
        at++;
    return at;
}

void machine_load(struct machine *machine, unsigned to, unsigned base, int64_t offset)
{
    struct value address = value_plus(machine->registers[base], offset);
    size_t store = find_store(machine, address);
    if (address.kind == VALUE_LOADED)
        machine->registers[to] =
            (struct value){VALUE_LOADED_TWICE, address.base, address.addend, address.offset};
    else if (address.kind != VALUE_SUM)
        machine_forget(machine, to);
    else if (store < machine->store_count)
        machine->registers[to] = machine->stores[store].value;
    else
        machine->registers[to] = (struct value){VALUE_LOADED, address.base, 0, address.offset};
}

/* When there is no more room the earliest stores stay: those are the prologue's. */
void machine_store(struct machine *machine, unsigned from, unsigned base, int64_t offset)
{
    struct value address = value_plus(machine->registers[base], offset);
    size_t store = find_store(machine, address);
    if (address.kind != VALUE_SUM || store == MACHINE_STORE_LIMIT)
        return;
    machine->store_count = MAX(machine->store_count, store + 1);
    machine->stores[store].address = address;
    machine->stores[store].value = machine->registers[from];
}

void machine_forget(struct machine *machine, unsigned number)
{
    machine->registers[number] = (struct value){VALUE_UNKNOWN, 0, 0, 0};
}

struct machine machine_start(uint64_t elf_addr, bool is_thumb)
{
    struct machine machine = {.pc = elf_addr, .is_thumb = is_thumb};
    for (unsigned number = 0; number < SAVED_PC_REGISTER; number++)
        machine.registers[number] = (struct value){.kind = VALUE_SUM, .base = (uint8_t)number};
    return machine;
}
