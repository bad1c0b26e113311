/*
 * The numbers of perf.data: those of the kernel's perf_event.h, of perf's
 * Documentation/perf.data-file-format.txt, and of simpleperf's record.h and record_file_format.h.
 */
#pragma once

#include "base/reader.h"

enum perf_record_type {
    PERF_MMAP = 1,
    PERF_LOST = 2,
    PERF_COMM = 3,
    PERF_EXIT = 4,
    PERF_THROTTLE = 5,
    PERF_FORK = 7,
    PERF_SAMPLE = 9,
    PERF_MMAP2 = 10,
    PERF_LOST_SAMPLES = 13,
    PERF_SWITCH = 14,
    PERF_SWITCH_CPU_WIDE = 15,
    PERF_KSYMBOL = 17,
    PERF_DEFERRED_CHAIN = 22,
    PERF_LAST_KNOWN_OF_KERNEL = 22,
    /* The recorder's own, which have no time. */
    PERF_ATTRIBUTES = 64,
    PERF_EVENT_TYPE = 65,
    PERF_TRACING_DATA = 66,
    PERF_BUILD_ID = 67,
    PERF_AUXTRACE = 71,
    PERF_EVENT_UPDATE = 78,
    PERF_FEATURE = 80,
    PERF_COMPRESSED = 81,
    PERF_COMPRESSED2 = 83,
    PERF_LAST_KNOWN_OF_RECORDER = 84,
    /* These keep the top half of their size in place of the flags. */
    SIMPLEPERF_KERNEL_SYMBOLS = 32769,
    SIMPLEPERF_DSO = 32770,
    SIMPLEPERF_SYMBOL = 32771,
    SIMPLEPERF_SPLIT = 32772,
    SIMPLEPERF_SPLIT_END = 32773,
    SIMPLEPERF_EVENT_ID = 32774,
    SIMPLEPERF_TRACING_DATA = 32777,
    SIMPLEPERF_LAST_KNOWN = 32778,
};

/* A record's flags. The high ones mean something else for each type. */
enum {
    MISC_MODE_MASK = 7,
    MODE_KERNEL = 1,
    MODE_USER = 2,
    MISC_MAPS_DATA = 1 << 13,
    MISC_IS_EXEC = 1 << 13,
    MISC_WAS_RUNNING_BEFORE = 1 << 13, /* a fork that the recorder made up */
    MISC_SWITCHES_OUT = 1 << 13,
    MISC_WAS_PREEMPTED = 1 << 14,
    MISC_MAP_HAS_BUILD_ID = 1 << 14,
    MISC_BUILD_ID_HAS_SIZE = 1 << 15,
    MISC_WAS_FILTERED = 1 << 15,
};

/* What a sample holds. */
enum {
    FIELD_IP = 1 << 0,
    FIELD_TID = 1 << 1,
    FIELD_TIME = 1 << 2,
    FIELD_ADDRESS = 1 << 3,
    FIELD_READ = 1 << 4,
    FIELD_CHAIN = 1 << 5,
    FIELD_ID = 1 << 6,
    FIELD_CPU = 1 << 7,
    FIELD_PERIOD = 1 << 8,
    FIELD_STREAM_ID = 1 << 9,
    FIELD_RAW = 1 << 10,
    FIELD_BRANCHES = 1 << 11,
    FIELD_REGISTERS = 1 << 12,
    FIELD_STACK = 1 << 13,
    FIELD_IDENTIFIER = 1 << 16,
};

enum {
    READING_ENABLED = 1 << 0,
    READING_RUNNING = 1 << 1,
    READING_ID = 1 << 2,
    READING_GROUP = 1 << 3,
    READING_LOST = 1 << 4,
};

enum { BRANCHES_HAVE_INDEX = 1 << 17, BRANCHES_HAVE_COUNTERS = 1 << 19 };

enum {
    ATTRIBUTE_INHERITS = 1 << 1,
    ATTRIBUTE_EXCLUDES_USER = 1 << 4,
    ATTRIBUTE_EXCLUDES_KERNEL = 1 << 5,
    ATTRIBUTE_HAS_FREQUENCY = 1 << 10,
    ATTRIBUTE_PRECISION = 3 << 15,
    ATTRIBUTE_MARKS_ALL_RECORDS = 1 << 18,
    ATTRIBUTE_OMITS_USER_CHAIN = 1 << 22,
    ATTRIBUTE_TELLS_EXEC = 1 << 24,
};

enum perf_feature {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_RELEASE = 4,
    FEATURE_ARCH = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_CPU_MODEL = 8,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_DIRECTORY = 24,
    FEATURE_SIMPLEPERF_FILES = 128,
    FEATURE_SIMPLEPERF_META = 129,
    FEATURE_SIMPLEPERF_FILES2 = 132,
    FEATURE_SIMPLEPERF_MAPS = 134,
    FEATURE_LIMIT = 256,
};

/* Marks within a call chain. */
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_USER_DEFERRED                                                                      \
    ((uint64_t)-640) /* a cookie follows, which a later record has too                             \
                      */
#define CONTEXT_LOWEST ((uint64_t)-4095)

/* A reader in the byte order of the machine that recorded. */
struct perf_reader {
    struct reader in;
    bool is_swapped;
};

static inline uint64_t perf_uint(struct perf_reader *reader, size_t size)
{
    uint64_t value = reader_uint(&reader->in, size);
    return reader->is_swapped ? __builtin_bswap64(value) >> (64 - 8 * size) : value;
}

static inline uint32_t perf_u32(struct perf_reader *reader)
{
    return (uint32_t)perf_uint(reader, 4);
}

static inline uint64_t perf_u64(struct perf_reader *reader)
{
    return perf_uint(reader, 8);
}

/* The next `count` items, as a reader of their own. */
static inline struct perf_reader perf_slice(struct perf_reader *reader, uint64_t count,
                                            size_t item_size)
{
    uint64_t size = count > reader->in.left ? UINT64_MAX : count * item_size;
    struct perf_reader slice = {reader_of(reader_bytes(&reader->in, size)), reader->is_swapped};
    slice.in.failed = reader->in.failed;
    return slice;
}

struct perf_record {
    uint32_t type;
    uint16_t misc;
    bool is_transient; /* its bytes go when the next record comes */
    struct perf_reader body;
};
