#include "finalize/wait_kinds.h"

#include "base/text.h"

static const struct {
    const char *name;
    uint8_t narrow_size, wide_size; /* of the pthread type, with 4-byte and 8-byte words */
} kinds[WAIT_KIND_COUNT] = {
    [WAIT_UNKNOWN] = {"unknown"},
    [WAIT_OTHER] = {"other"},
    [WAIT_FUTEX] = {"futex", 4, 4},
    [WAIT_MUTEX] = {"mutex", 24, 48},
    [WAIT_RWLOCK] = {"rwlock", 32, 56},
    [WAIT_CONDITION] = {"condition", 48, 48},
    [WAIT_SEMAPHORE] = {"semaphore", 16, 32},
    [WAIT_BARRIER] = {"barrier", 20, 32},
    [WAIT_JOIN] = {"join"},
    [WAIT_SLEEP] = {"sleep"},
    [WAIT_IO] = {"io"},
    [WAIT_POLL] = {"poll"},
    [WAIT_CHILD] = {"child"},
    [WAIT_SIGNAL] = {"signal"},
    [WAIT_PAGE_FAULT] = {"page-fault"},
};

const char *wait_kind_name(enum wait_kind kind)
{
    return kinds[kind].name;
}

bool wait_name_is_specific(const char *name)
{
    for (enum wait_kind kind = WAIT_FUTEX + 1; kind < WAIT_KIND_COUNT; kind++)
        if (text_equal(name, kinds[kind].name))
            return true;
    return false;
}

/* A part of a function's name. */
static const struct telling_name {
    const char *part;
    enum wait_kind kind;
    bool is_kernel;
} telling_names[] = {
    {"page_fault", WAIT_PAGE_FAULT, true},
    {"handle_mm_fault", WAIT_PAGE_FAULT, true},
    {"do_signal_stop", WAIT_SIGNAL, true},
    {"ptrace_stop", WAIT_SIGNAL, true},
    {"io_schedule", WAIT_IO, true},
    {"lll_lock_wait", WAIT_MUTEX, false},
    {"pthread_mutex_", WAIT_MUTEX, false},
    {"pthread_rwlock_", WAIT_RWLOCK, false},
    {"pthread_cond_", WAIT_CONDITION, false},
    {"sem_wait", WAIT_SEMAPHORE, false},
    {"sem_timedwait", WAIT_SEMAPHORE, false},
    {"sem_clockwait", WAIT_SEMAPHORE, false},
    {"pthread_barrier_", WAIT_BARRIER, false},
    {"pthread_join", WAIT_JOIN, false},
    {"pthread_clockjoin", WAIT_JOIN, false},
    {"pthread_timedjoin", WAIT_JOIN, false},
};

static enum wait_kind kind_by_function(const char *name, bool is_kernel)
{
    FOR_EACH_IN_ARRAY (row, telling_names)
        if (row->is_kernel == is_kernel && strstr(name, row->part))
            return row->kind;
    return WAIT_UNKNOWN;
}

static void read_kernel_name(struct stack_clues *clues, const char *name)
{
    enum wait_kind kind = kind_by_function(name, true);
    clues->has_kernel_names = true;
    clues->kernel_kind = MAX(clues->kernel_kind, kind);
    /* The outermost is the call itself; those within it may be another's helpers. */
    const struct blocking_call *call = blocking_call_by_function(name);
    if (call)
        clues->kernel_call = call;
}

static void read_library_name(struct stack_clues *clues, const char *name)
{
    clues->is_raw_call |= text_equal(name, "syscall");
    if (!clues->library_kind)
        clues->library_kind = kind_by_function(name, false);
    if (!clues->library_call)
        clues->library_call = blocking_call_by_function(name);
}

struct stack_clues stack_clues_read(const struct profile *profile, uint32_t stack)
{
    enum { LIBRARY_DEPTH = 6 };
    struct stack_clues clues = {0};
    for (size_t depth = 0; stack && depth < LIBRARY_DEPTH;
         stack = profile->stacks.items[stack].caller) {
        const struct profile_location *location =
            &profile->locations.items[profile->stacks.items[stack].location];
        uint32_t kind = profile->modules.items[location->module].kind;
        bool is_kernel = kind == MODULE_KERNEL || kind == MODULE_DRIVER;
        depth += !is_kernel;
        if (kind == MODULE_FILE && !clues.module)
            clues.module = location->module;
        for (uint32_t id = location->frame; id; id = profile->frames.items[id].caller) {
            const struct profile_function *function =
                &profile->functions.items[profile->frames.items[id].function];
            if (function->kind != FUNCTION_NAMED)
                continue;
            if (is_kernel)
                read_kernel_name(&clues, function->name);
            else if (location->module == clues.module)
                read_library_name(&clues, function->name);
        }
    }
    return clues;
}

/* futex(2) */
enum {
    FUTEX_WAIT = 0,
    FUTEX_LOCK_PI = 6,
    FUTEX_WAIT_BITSET = 9,
    FUTEX_LOCK_PI2 = 13,
    FUTEX_COMMAND_MASK = 127,
    FUTEX_PRIVATE = 128,
};

/* The bits of a musl mutex's futex word. */
#define MUSL_HAS_WAITERS 0x80000000U
#define MUSL_IS_BUSY 0x10U

/* Of what the futex word of a lock or a semaphore holds in glibc. */
enum { SMALL_VALUE_MAX = 3 };

struct futex_call {
    uint32_t command, value;
    bool is_private;
};

static struct futex_call futex_call_of(const struct system_call *call)
{
    return (struct futex_call){call->arguments[1] & FUTEX_COMMAND_MASK,
                               (uint32_t)call->arguments[2], call->arguments[1] & FUTEX_PRIVATE};
}

/* glibc sleeps on the thread's id, in a futex that the kernel wakes and so is not private. */
static bool is_glibc_join(struct futex_call call)
{
    enum { TID_LIMIT = 1 << 22 };
    return !call.is_private && call.value > SMALL_VALUE_MAX && call.value < TID_LIMIT;
}

/* nptl's futex-internal.c, lowlevellock.c and pthread_rwlock_common.c. */
static enum wait_kind judge_glibc_futex(const struct wait_evidence *evidence,
                                        struct futex_call call)
{
    enum wait_kind named = evidence->clues.library_kind;
    /* A condition's waiter takes its mutex again, through a function that has no public name. */
    if (call.command == FUTEX_WAIT && call.value == 2 && named != WAIT_BARRIER)
        return WAIT_MUTEX;
    if (named)
        return named;
    if (is_glibc_join(call))
        return WAIT_JOIN;
    if (call.command != FUTEX_WAIT_BITSET)
        return WAIT_FUTEX;
    /* A shared library always names a condition's functions. The other two may leave no frame. */
    if (evidence->library != LIBRARY_SHARED_GLIBC || call.value > SMALL_VALUE_MAX)
        return WAIT_FUTEX;
    return call.value <= 1 ? WAIT_SEMAPHORE : WAIT_RWLOCK;
}

/* musl's condition sleeps on a word in the waiter's own frame, which tells nothing of the object.
 */
static bool is_in_innermost_frames(const struct wait_evidence *evidence)
{
    enum { REACH = 384 };
    return evidence->call.arguments[0] - evidence->sp < REACH;
}

static enum wait_kind judge_futex(const struct wait_evidence *evidence)
{
    struct futex_call call = futex_call_of(&evidence->call);
    if (call.command == FUTEX_LOCK_PI || call.command == FUTEX_LOCK_PI2)
        return WAIT_MUTEX;
    if (evidence->clues.is_raw_call)
        return WAIT_FUTEX;
    if (evidence->library != LIBRARY_OTHER)
        return judge_glibc_futex(evidence, call);
    if (evidence->clues.library_kind)
        return evidence->clues.library_kind;
    if (call.command == FUTEX_WAIT && call.value == (MUSL_HAS_WAITERS | MUSL_IS_BUSY))
        return WAIT_MUTEX;
    bool is_condition =
        call.command == FUTEX_WAIT && call.value == 2 && is_in_innermost_frames(evidence);
    return is_condition ? WAIT_CONDITION : WAIT_FUTEX;
}

/* glibc's rwlock and condition have two words, side by side. Where a condition's lie has changed.
 */
static uint64_t word_offset(const struct wait_evidence *evidence, enum wait_kind kind)
{
    enum { GLIBC_RWLOCK_OFFSET = 8, MUSL_MUTEX_OFFSET = 4 };
    struct futex_call call = futex_call_of(&evidence->call);
    uint64_t word = evidence->call.arguments[0];
    if (evidence->library == LIBRARY_OTHER)
        return kind == WAIT_MUTEX && call.command == FUTEX_WAIT && call.value & MUSL_HAS_WAITERS
                   ? MUSL_MUTEX_OFFSET
                   : 0;
    if (kind == WAIT_RWLOCK)
        return GLIBC_RWLOCK_OFFSET + word % evidence->arch->word_size;
    return kind == WAIT_CONDITION ? word % 8 : 0;
}

static struct wait_verdict futex_verdict(const struct wait_evidence *evidence)
{
    enum wait_kind kind = judge_futex(evidence);
    struct futex_call call = futex_call_of(&evidence->call);
    bool is_glibc = evidence->library != LIBRARY_OTHER;
    if (kind == WAIT_JOIN && is_glibc && is_glibc_join(call))
        return (struct wait_verdict){.kind = kind, .prefix = "thread", call.value};
    if (kind == WAIT_JOIN || (!is_glibc && (kind == WAIT_CONDITION || kind == WAIT_BARRIER) &&
                              is_in_innermost_frames(evidence)))
        return (struct wait_verdict){.kind = kind};
    uint64_t word = evidence->call.arguments[0];
    return (struct wait_verdict){.kind = kind,
                                 word,
                                 word ? word_offset(evidence, kind) : 0,
                                 evidence->arch->word_size == 4 ? kinds[kind].narrow_size
                                                                : kinds[kind].wide_size};
}

static struct wait_verdict call_verdict(const struct wait_evidence *evidence,
                                        const struct blocking_call *call)
{
    const uint64_t *arguments = evidence->call.arguments;
    bool lacks_first = evidence->call.flags & CALL_LACKS_FIRST_ARGUMENT;
    if (call->arguments == FUTEX_WORD_FIRST)
        return futex_verdict(evidence);
    if (call->arguments == FD_FIRST && !lacks_first)
        return (struct wait_verdict){.kind = call->kind, .prefix = "fd", (uint32_t)arguments[0]};
    bool polls_nothing = (call->arguments == COUNT_FIRST && !lacks_first && !arguments[0]) ||
                         (call->arguments == COUNT_SECOND && !arguments[1]);
    return (struct wait_verdict){.kind = polls_nothing ? WAIT_SLEEP : call->kind};
}

struct wait_verdict wait_judge(const struct wait_evidence *evidence)
{
    const struct stack_clues *clues = &evidence->clues;
    uint32_t flags = evidence->call.flags;
    if (clues->kernel_kind > WAIT_IO)
        return (struct wait_verdict){.kind = clues->kernel_kind};
    /* A fault or a stop, but /proc does not say which. */
    if (flags & CALL_IS_ABSENT || !evidence->arch)
        return (struct wait_verdict){.kind = WAIT_OTHER};
    const struct blocking_call *call =
        flags & CALL_HAS_NUMBER ? blocking_call_by_number(evidence->arch, evidence->call.number)
        : clues->kernel_call    ? clues->kernel_call
                                : clues->library_call;
    if (call)
        return call_verdict(evidence, call);
    if (flags & CALL_HAS_NUMBER || clues->has_kernel_names)
        return (struct wait_verdict){.kind = clues->kernel_kind ? clues->kernel_kind : WAIT_OTHER};
    return clues->library_kind ? futex_verdict(evidence)
                               : (struct wait_verdict){.kind = WAIT_UNKNOWN};
}
