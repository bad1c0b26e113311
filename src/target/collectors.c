#include "target/collectors.h"

#include "base/text.h"
#include "stream/arch.h"

static const enum arch_id wider_arch[ARCH_COUNT] = {
    [ARCH_I686] = ARCH_X86_64,
    [ARCH_ARMV7] = ARCH_AARCH64,
};

static struct error *unsupported(const char *target_name, const char *machine)
{
    SCOPED(string_list) string_list names = {0};
    for (uint64_t id = ARCH_UNKNOWN + 1; id < ARCH_COUNT; id++)
        string_list_add(&names, arch_by_id(id)->name);
    SCOPED(heap) char *known = string_list_join(&names, ", ");
    return error_new(
        "the architecture of %s is %s, for which Sonde has no collector; it supports %s",
        target_name, machine, known);
}

struct error *collector_choose(const char *target_name, const char *machine, bool has_64_bit_kernel,
                               const struct embedded_collector **out)
{
    const struct arch *arch = arch_by_machine(machine);
    if (!arch)
        return unsupported(target_name, machine);
    if (has_64_bit_kernel && wider_arch[arch->id])
        arch = arch_by_id(wider_arch[arch->id]);
    for (*out = embedded_collectors; (*out)->arch; ++*out)
        if (text_equal((*out)->arch, arch->name))
            return NULL;
    return error_new("%s needs the %s collector, which this sonde was built without; install that "
                     "cross compiler and run make again",
                     target_name, arch->name);
}

struct bytes collector_bytes(const struct embedded_collector *collector)
{
    return (struct bytes){collector->start, (size_t)(collector->end - collector->start)};
}
