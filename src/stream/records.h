/*
 * What the samples channel says. Every number in this file is stored: never renumber, and add
 * fields only at the end of a record. docs/stream.md specifies the bytes.
 */
#pragma once

#include "stream/arch.h"
#include "stream/chunk.h"
#include "stream/identity.h"

enum { STREAM_VERSION = 1 };

enum record_tag {
    RECORD_HEADER = TAG_REQUIRED(0),
    RECORD_PROPERTY = TAG_OPTIONAL(1),
    RECORD_EVENT = TAG_REQUIRED(2),
    RECORD_MODULE = TAG_REQUIRED(3),
    RECORD_PROCESS = TAG_REQUIRED(4),
    RECORD_THREAD = TAG_REQUIRED(5),
    RECORD_MAPPING = TAG_REQUIRED(6),
    RECORD_SAMPLE = TAG_REQUIRED(7),
    RECORD_INTERVAL = TAG_REQUIRED(8),
    RECORD_THREAD_END = TAG_OPTIONAL(9),
    RECORD_COUNT = TAG_OPTIONAL(10),
    RECORD_LOSS = TAG_OPTIONAL(11),
    RECORD_NOTICE = TAG_OPTIONAL(12),
    RECORD_END = TAG_OPTIONAL(13),
    RECORD_PROCESS_END = TAG_OPTIONAL(14),
    RECORD_CODE_FILE = TAG_OPTIONAL(15),
    RECORD_MODULE_NAME = TAG_OPTIONAL(16),
};

/* The flags that open a sample or an interval. */
enum {
    HAS_CPU = 1 << 0,
    HAS_VALUES = 1 << 1, /* without it a sample is one period of event 0 */
    HAS_KERNEL_CHAIN = 1 << 2,
    HAS_USER_CHAIN = 1 << 3,
    HAS_SNAPSHOT = 1 << 4,
    HAS_CUT_CHAIN = 1 << 5, /* the chains stop short of the thread's entry */
};

enum event_unit { UNIT_COUNT = 0, UNIT_NANOSECONDS = 1, UNIT_BYTES = 2 };

enum {
    EVENT_USER_ONLY = 1 << 0,
    EVENT_ABSENT = 1 << 1,   /* it was asked for, but cannot be counted */
    EVENT_PRECISE = 1 << 2,  /* the hardware names the very instruction */
    EVENT_ADAPTIVE = 1 << 3, /* its period varies, from the stated one up */
};

struct event_info {
    char *name;
    uint32_t unit;
    uint32_t flags;
    uint64_t period; /* 0 for an event that is counted but not sampled */
};

enum module_kind {
    MODULE_FILE = 0,
    MODULE_MEMORY = 1, /* an image that exists only in memory: the vDSO */
    MODULE_ANONYMOUS = 2,
    MODULE_KERNEL = 3,
    MODULE_DRIVER = 4,
    MODULE_KERNEL_SYMBOLS = 5, /* never mapped: the names of the kernel and its drivers */
};

struct segment {
    uint64_t file_offset, elf_addr, size;
};

typedef VECTOR(struct segment) segment_list;

/* Where a symbol or section of a kernel module was at run time. */
struct anchor {
    char *name;
    uint64_t runtime_addr;
};

struct module_info {
    uint32_t kind;
    uint32_t arch;
    char *path;
    struct identity identity;
    segment_list segments; /* the executable ones; empty if the file could not be read */
    VECTOR(struct anchor) anchors;
};

void module_info_encode(struct buffer *out, const struct module_info *module);
void module_info_decode(struct reader *body, struct module_info *module);
void module_info_copy(struct module_info *copy, const struct module_info *module);
void module_info_cleanup(struct module_info *module);

struct stack_word {
    uint64_t address, value;
};

typedef VECTOR(struct stack_word) word_list;

enum snapshot_end { SNAPSHOT_FULL = 0, SNAPSHOT_UNREADABLE = 1, SNAPSHOT_STACK_END = 2 };

/* The registers and the top of the stack of a thread in user mode. */
struct snapshot {
    const struct arch *arch;
    bool is_filtered;
    enum snapshot_end end;
    struct registers registers;
    uint64_t start, size;
    const uint8_t *memory;  /* what the encoder reads */
    const word_list *words; /* what the decoder gives: the non-zero words, by rising address */
    /* From here up it equals the thread's last snapshot, end included. UINT64_MAX if nowhere. */
    uint64_t unchanged_from;
};

/* Addresses, innermost first. */
struct chain {
    const uint64_t *addresses;
    size_t count;
};

struct stack {
    struct chain kernel, user;
    bool is_cut;
    const struct snapshot *snapshot;
};

struct event_value {
    uint32_t event;
    uint64_t value;
};

#define CPU_UNKNOWN UINT32_MAX

/* All times count from the start of the run. */
struct sample {
    uint64_t time_ns;
    uint32_t cpu;
    const struct event_value *values;
    size_t value_count;
    struct stack stack;
};

enum interval_kind {
    INTERVAL_PAUSE = 0,
    INTERVAL_MARK = 1,
    INTERVAL_WAIT = 2,
    INTERVAL_PREEMPTED = 3,
    INTERVAL_TASK = 4,
    INTERVAL_FRAME = 5,
    /* Only in streams. */
    INTERVAL_SWITCH = 6,    /* where a thread left its CPU, or was found blocked */
    INTERVAL_WAKING = 7,    /* where it woke the thread whose id is the object */
    INTERVAL_UNWATCHED = 8, /* switch records were lost */
};

enum {
    OFF_CPU_HAS_POINT = 1 << 0,  /* its stack is that of the thread's last INTERVAL_SWITCH */
    OFF_CPU_HAS_WAKER = 1 << 1,  /* the last INTERVAL_WAKING of the thread ended it */
    OFF_CPU_CONTINUES = 1 << 2,  /* it began in an earlier epoch */
    OFF_CPU_IS_THINNED = 1 << 3, /* merged, though others like them have their stacks */
};

/* Thinning merges no wait that is this long. */
#define BRIEF_WAIT_NS UINT64_C(16000000)

/* What a wait or a preemption adds to an interval. */
struct off_cpu {
    uint32_t flags;
    uint64_t ready_ns; /* the last part of a wait, after its thread was woken */
    uint64_t merged_count, merged_ns;
};

enum {
    CALL_HAS_NUMBER = 1 << 0,
    CALL_IS_ABSENT = 1 << 1, /* the thread was in no system call */
    CALL_LACKS_FIRST_ARGUMENT = 1 << 2,
    CALL_WAS_POLLED = 1 << 3, /* seen during the wait, and not at the switch */
};

/* What a switch adds. */
struct system_call {
    uint32_t flags;
    uint64_t number, arguments[3];
};

struct interval {
    uint32_t kind;
    uint64_t start_ns, duration_ns;
    const char *name;
    uint64_t object; /* such as the address of a lock; 0 for none */
    struct stack stack;
    struct off_cpu off_cpu;
    struct system_call call;
};

/* What an event counted since its last such record, sampled or not. */
struct event_count {
    uint32_t event;
    uint64_t value, enabled_ns, running_ns;
};

enum loss_cause {
    LOSS_RING_FULL = 0,
    LOSS_LINK_SLOW = 1,
    LOSS_SIDE_BAND = 2, /* counts records about threads and mappings, not samples */
    LOSS_THROTTLED = 3, /* counts the times that the kernel suspended sampling */
    LOSS_CAUSE_COUNT
};

enum end_reason {
    END_EXITED = 0,
    END_STOPPED = 1,
    END_DURATION = 2,
    END_DATA_LIMIT = 3,
    END_DETACHED = 4,
    END_BROKEN = 5,
};

enum exit_kind { EXIT_UNKNOWN = 0, EXIT_CODE = 1, EXIT_SIGNAL = 2 };

struct run_end {
    uint32_t reason;
    uint32_t exit_kind;
    uint32_t exit_value;
};

void run_end_encode(struct buffer *out, const struct run_end *end);
struct run_end run_end_decode(struct reader *body);
/* The program's status as a shell gives it. */
int run_end_status(const struct run_end *end);
