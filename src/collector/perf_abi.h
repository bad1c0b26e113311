/*
 * The parts of perf_event_open(2) that Sonde uses. They are spelled out here because musl ships
 * no kernel headers, and a vendor's may be older than the kernel that the collector meets.
 */
#pragma once

#include "events/event_types.h"

#include <stdint.h>
#include <sys/ioctl.h>

struct perf_attributes {
    uint32_t type, size;
    uint64_t config, sample_period, sample_type, read_format, flags;
    uint32_t wakeup_watermark, breakpoint_type;
    uint64_t config1, config2, branch_sample_type, sample_regs_user;
    uint32_t sample_stack_user;
    int32_t clock_id;
};

#define PERF_DISABLED (UINT64_C(1) << 0)
#define PERF_INHERIT (UINT64_C(1) << 1)
#define PERF_EXCLUDE_USER (UINT64_C(1) << 4)
#define PERF_EXCLUDE_KERNEL (UINT64_C(1) << 5)
#define PERF_EXCLUDE_HYPERVISOR (UINT64_C(1) << 6)
#define PERF_EXCLUDE_IDLE (UINT64_C(1) << 7)
#define PERF_MMAP (UINT64_C(1) << 8)
#define PERF_COMM (UINT64_C(1) << 9)
#define PERF_FREQUENCY (UINT64_C(1) << 10) /* sample_period is in samples a second */
#define PERF_ENABLE_ON_EXEC (UINT64_C(1) << 12)
#define PERF_TASK (UINT64_C(1) << 13)
#define PERF_WATERMARK (UINT64_C(1) << 14)
#define PERF_PRECISION(level) ((uint64_t)(level) << 15)
#define PERF_SAMPLE_ID_ALL (UINT64_C(1) << 18)
#define PERF_EXCLUDE_GUEST (UINT64_C(1) << 20)
#define PERF_EXCLUDE_KERNEL_CHAIN (UINT64_C(1) << 21)
#define PERF_EXCLUDE_USER_CHAIN (UINT64_C(1) << 22)
#define PERF_MMAP2 (UINT64_C(1) << 23)
#define PERF_COMM_EXEC (UINT64_C(1) << 24)
#define PERF_USE_CLOCK_ID (UINT64_C(1) << 25)
#define PERF_SWITCH_RECORDS (UINT64_C(1) << 26)
#define PERF_BUILD_ID (UINT64_C(1) << 34)
#define PERF_INHERIT_THREAD (UINT64_C(1) << 35)

/* For perf_event_open itself: the pid is the descriptor of a cgroup's directory. */
enum { PERF_PID_IS_CGROUP = 1 << 2 };

enum {
    PERF_SAMPLE_IP = 1 << 0,
    PERF_SAMPLE_TID = 1 << 1,
    PERF_SAMPLE_TIME = 1 << 2,
    PERF_SAMPLE_CALLCHAIN = 1 << 5,
    PERF_SAMPLE_ID = 1 << 6,
    PERF_SAMPLE_PERIOD = 1 << 8,
    PERF_SAMPLE_RAW = 1 << 10,
    PERF_SAMPLE_REGS_USER = 1 << 12,
    PERF_SAMPLE_STACK_USER = 1 << 13,
};

enum {
    PERF_FORMAT_TIME_ENABLED = 1 << 0,
    PERF_FORMAT_TIME_RUNNING = 1 << 1,
    PERF_FORMAT_ID = 1 << 2,
    PERF_FORMAT_GROUP = 1 << 3,
    PERF_FORMAT_LOST = 1 << 4,
};

enum {
    PERF_RECORD_MMAP = 1,
    PERF_RECORD_LOST = 2,
    PERF_RECORD_COMM = 3,
    PERF_RECORD_EXIT = 4,
    PERF_RECORD_THROTTLE = 5,
    PERF_RECORD_FORK = 7,
    PERF_RECORD_SAMPLE = 9,
    PERF_RECORD_MMAP2 = 10,
};

enum {
    PERF_MISC_MODE_MASK = 7,
    PERF_MISC_USER = 2,
    PERF_MISC_COMM_EXEC = 1 << 13,
    PERF_MISC_BUILD_ID = 1 << 14,
    PERF_MISC_SWITCH_OUT = 1 << 13,
    PERF_MISC_PREEMPTED = 1 << 14,
};

enum { PERF_REGS_NONE, PERF_REGS_32, PERF_REGS_64 };

enum { PERF_HEADER_SIZE = 8, PERF_HEAD_OFFSET = 1024, PERF_TAIL_OFFSET = 1032 };

/* Entries of a call chain from here up say whose frames follow. */
#define PERF_CONTEXT_FIRST ((uint64_t)-4095)

#define PERF_IOCTL_ENABLE _IO('$', 0)
#define PERF_IOCTL_DISABLE _IO('$', 1)
#define PERF_IOCTL_SET_OUTPUT _IO('$', 5)
#define PERF_IOCTL_PAUSE_OUTPUT _IOW('$', 9, uint32_t) /* Linux 4.7 */
