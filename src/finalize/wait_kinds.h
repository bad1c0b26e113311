/* Tells what kind of thing a thread waited for, from its system call and the names on its stack. */
#pragma once

#include "profile/profile.h"

/* The first three say the least. */
enum wait_kind {
    WAIT_UNKNOWN,
    WAIT_OTHER,
    WAIT_FUTEX,
    WAIT_MUTEX,
    WAIT_RWLOCK,
    WAIT_CONDITION,
    WAIT_SEMAPHORE,
    WAIT_BARRIER,
    WAIT_JOIN,
    WAIT_SLEEP,
    WAIT_IO,
    WAIT_POLL,
    WAIT_CHILD,
    WAIT_SIGNAL,
    WAIT_PAGE_FAULT,
    WAIT_KIND_COUNT
};

const char *wait_kind_name(enum wait_kind kind);
/* Whether a stored name says more than the first three kinds do. */
bool wait_name_is_specific(const char *name);

enum call_arguments { TELL_NOTHING, FUTEX_WORD_FIRST, FD_FIRST, COUNT_FIRST, COUNT_SECOND };

/* A system call that can block. */
struct blocking_call {
    const char *name;
    enum wait_kind kind;
    enum call_arguments arguments;
    int16_t numbers[ARCH_COUNT - 1]; /* by enum arch_id, from the first that is known */
};

/* Both give NULL for any other call. */
const struct blocking_call *blocking_call_by_number(const struct arch *arch, uint64_t number);
/* By a function of the kernel or the C library: `__x64_sys_read`, `ksys_read`, `__libc_read`. */
const struct blocking_call *blocking_call_by_function(const char *name);

/* What the names on one stack say. */
struct stack_clues {
    const struct blocking_call *kernel_call, *library_call;
    enum wait_kind kernel_kind, library_kind;
    bool has_kernel_names;
    bool is_raw_call; /* through syscall(), so the C library's habits say nothing */
    uint32_t module;  /* of the innermost frame in user mode */
};

struct stack_clues stack_clues_read(const struct profile *profile, uint32_t stack);

enum c_library { LIBRARY_OTHER, LIBRARY_STATIC_GLIBC, LIBRARY_SHARED_GLIBC };

struct wait_evidence {
    const struct arch *arch;
    struct system_call call;
    uint64_t sp;
    struct stack_clues clues;
    enum c_library library;
};

struct wait_verdict {
    enum wait_kind kind;
    uint64_t address;   /* of the futex word; 0 for none */
    uint64_t offset;    /* of that word within the object, as far as it is known */
    size_t size;        /* that an object of this kind has at most */
    const char *prefix; /* if set, the object is known as this and a number: "fd 3" */
    uint32_t number;
};

struct wait_verdict wait_judge(const struct wait_evidence *evidence);
