/* The parts of ptrace(2) that Sonde uses. C libraries disagree on their names and types. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum trace_request {
    TRACE_CONTINUE = 7,
    TRACE_DETACH = 17,
    TRACE_GET_EVENT_MESSAGE = 0x4201,
    TRACE_GET_REGISTER_SET = 0x4204,
    TRACE_SEIZE = 0x4206,
    TRACE_INTERRUPT = 0x4207,
    TRACE_LISTEN = 0x4208,
};

/* Why a thread stopped: bits 16 and up of its wait status. Option 1 << N asks for event N. */
enum trace_event {
    TRACE_EVENT_SIGNAL = 0,
    TRACE_EVENT_FORK = 1,
    TRACE_EVENT_VFORK = 2,
    TRACE_EVENT_CLONE = 3,
    TRACE_EVENT_EXEC = 4,
    TRACE_EVENT_EXIT = 6,
    TRACE_EVENT_STOP = 128,
};

/* False with errno set. */
static inline bool trace(enum trace_request request, uint32_t tid, uintptr_t address,
                         uintptr_t data)
{
    return syscall(SYS_ptrace, (long)request, (long)tid, address, data) == 0;
}
