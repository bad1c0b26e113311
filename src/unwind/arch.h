/* What unwinding must know about an architecture: one row each, in a file of its name. */
#pragma once

#include "base/reader.h"
#include "unwind/machine.h"

struct code_pattern {
    const char *bytes;
    size_t size;
};

#define CODE(bytes)                                                                                \
    {                                                                                              \
        bytes, sizeof(bytes) - 1                                                                   \
    }
/* A list that ends with an empty pattern. */
#define CODES(...)                                                                                 \
    (const struct code_pattern[])                                                                  \
    {                                                                                              \
        __VA_ARGS__,                                                                               \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }

/* The code that returns from a signal handler, and the registers that the kernel saved for it. */
struct signal_frame {
    struct code_pattern code;
    int32_t offset; /* of the first saved register, from the stack pointer */
    const int8_t *numbers;
    size_t count;
};

#define SIGNAL_FRAME(code, offset, numbers)                                                        \
    {                                                                                              \
        CODE(code), offset, numbers, COUNT_OF(numbers)                                             \
    }

enum { NO_REGISTER = -1 };

struct unwind_arch {
    int link_register;  /* NO_REGISTER if a call pushes its return address */
    int frame_register; /* NO_REGISTER if frame records have no one layout */
    /* A frame record is the caller's frame pointer, then the return address. */
    int32_t record_offset;
    bool record_ends_frame;
    unsigned call_alignment; /* of the stack pointer, if the ABI is kept strictly enough to check */
    unsigned code_alignment;
    const struct code_pattern *system_calls;
    /* What glibc and musl run when a thread's function returns, and glibc after a coroutine's. */
    const struct code_pattern *thread_ends, *coroutine_ends;
    const struct signal_frame *signal_frames;
    size_t signal_frame_count;
    /* Runs one instruction. `tool` starts as NULL, and is freed through release_tool. */
    struct instruction (*execute)(struct machine *machine, struct bytes code, void **tool);
    void (*release_tool)(void *tool);
};

extern const struct unwind_arch unwind_x86_64, unwind_i686, unwind_aarch64, unwind_armv7,
    unwind_riscv64;

const struct unwind_arch *unwind_arch_of(const struct arch *arch);
