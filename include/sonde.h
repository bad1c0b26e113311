/*
 * Annotations for the Sonde profiler, for C and C++. Copy this file into your project: there is
 * nothing to link. It is under the same licence as Sonde.
 *
 * Outside a run of Sonde, a call costs one test of a flag. With SONDE_DISABLE defined, or off
 * Linux, it costs nothing. Calls are safe in any thread and after fork, and leave errno alone.
 * Names are copied, up to 95 bytes. docs/annotations.md has the manual and the protocol.
 */
#ifndef SONDE_H
#define SONDE_H

#include <stdint.h>

/* Each returns once sampling has stopped or started, for the whole run. */
static inline void sonde_pause(void);
static inline void sonde_resume(void);
/* A named moment. */
static inline void sonde_mark(const char *name);
/* A piece of one thread's work. Tasks nest. In C++, SONDE_TASK("name") lasts until its block ends.
 */
static inline void sonde_task_begin(const char *name);
static inline void sonde_task_end(void);
/* One round of something that repeats. Any thread of the process may end it. */
static inline void sonde_frame_begin(const char *name);
static inline void sonde_frame_end(const char *name);

/* The rest is version 1 of the protocol, which every later collector serves. Do not call it. */

enum sonde_v1_kind {
    SONDE_V1_PAUSE = 1,
    SONDE_V1_RESUME = 2,
    SONDE_V1_DETACH = 3,
    SONDE_V1_TASK_END = 4,
    SONDE_V1_FRAME_END = 5,
    SONDE_V1_TASK_BEGIN = 6,
    SONDE_V1_FRAME_BEGIN = 7,
    SONDE_V1_MARK = 8,
    SONDE_V1_THREAD_NAME = 9,
    SONDE_V1_UNSERVED = 10
};

enum { SONDE_V1_MAGIC = 0x31444e53, SONDE_V1_NAME_SIZE = 96 };

struct sonde_v1_record {
    uint32_t sequence; /* its position plus one, written last */
    uint32_t kind, tid, reserved;
    uint64_t time_ns, id;
    char name[SONDE_V1_NAME_SIZE];
};

/* The records follow it. Writers and the reader each have a cache line of their own. */
struct sonde_v1_ring {
    uint32_t magic, capacity, is_open, reserved[13];
    uint32_t head, dropped, broken, late, reserved_for_writers[12];
    uint32_t tail, reserved_for_reader[31];
};

/* x32 and 32-bit RISC-V are left out: their times are not made of longs. */
#if defined(SONDE_DISABLE) || !defined(__linux__) || !defined(__GNUC__) ||                         \
    (!defined(__LP64__) && (defined(__x86_64__) || defined(__riscv)))

#define SONDE_V1_CALL(kind, name) ((void)(name))

#else

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>

/* Casts that both languages accept. */
#ifdef __cplusplus
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wold-style-cast"
#pragma GCC diagnostic ignored "-Wzero-as-null-pointer-constant"
extern "C" {
#endif

/* Under names of our own, because a strict -std= hides these, and _TIME_BITS changes one. */
long sonde_v1_syscall(long number, ...) __asm__("syscall");
int sonde_v1_clock_gettime(int clock, long *time) __asm__("clock_gettime");
unsigned long sonde_v1_getauxval(unsigned long type) __asm__("getauxval");

struct sonde_v1_link {
    int is_idle;
    uint32_t capacity;
    uint32_t stalled_at; /* the tail plus one, when the collector last failed to answer */
    struct sonde_v1_ring *ring;
    char prefix[128];
};

/* Weak, so that all the files of a program share them. */
extern struct sonde_v1_link sonde_v1_shared;
extern __thread uint32_t sonde_v1_dropped_depth;
__attribute__((weak, visibility("hidden"))) struct sonde_v1_link sonde_v1_shared;
__attribute__((weak, visibility("default"))) __thread uint32_t sonde_v1_dropped_depth;

#define SONDE_V1_LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define SONDE_V1_STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define SONDE_V1_COUNT(place) __atomic_fetch_add(&(place), 1, __ATOMIC_RELEASE)

static inline uint64_t sonde_v1_now(void)
{
    enum { monotonic = 1 };
    long now[2] = {0, 0};
    sonde_v1_clock_gettime(monotonic, now);
    return (uint64_t)now[0] * 1000000000U + (uint64_t)now[1];
}

/* Returns the length of the copy. */
static inline unsigned sonde_v1_copy(char *to, const char *from, unsigned size)
{
    unsigned length = 0;
    for (; from && from[length] && length + 1 < size; length++)
        to[length] = from[length];
    to[length] = 0;
    return length;
}

/* For reading too, so that a write to the bell can never raise SIGPIPE. */
static inline long sonde_v1_open(char suffix)
{
#ifdef O_CLOEXEC
    const long flags = O_RDWR | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
#else
    const long flags = O_RDWR | O_NONBLOCK | O_NOCTTY | __O_CLOEXEC;
#endif
    const long working_directory = -100;
    char path[sizeof sonde_v1_shared.prefix + 1];
    unsigned length = sonde_v1_copy(path, sonde_v1_shared.prefix, sizeof sonde_v1_shared.prefix);
    path[length] = suffix;
    path[length + 1] = 0;
    return sonde_v1_syscall(SYS_openat, working_directory, path, flags, 0L);
}

/* NULL unless the file is a ring. No descriptor stays open. */
static inline struct sonde_v1_ring *sonde_v1_map(void)
{
#ifdef SYS_mmap2
    const long map = SYS_mmap2;
#else
    const long map = SYS_mmap;
#endif
    const long read_and_write = 3, shared = 1;
    uint32_t start[2] = {0, 0};
    long address = -1, fd = sonde_v1_open('0');
    if (fd < 0)
        return NULL;
    /* The seek fails for a pipe or a terminal, from which a read would take someone's data. */
    if (sonde_v1_syscall(SYS_lseek, fd, 0L, 0L) == 0)
        sonde_v1_syscall(SYS_read, fd, start, sizeof start);
    if (start[0] == SONDE_V1_MAGIC && start[1] >= 8 && start[1] <= 1U << 20) {
        SONDE_V1_STORE(sonde_v1_shared.capacity, start[1]);
        address = sonde_v1_syscall(
            map, 0L, sizeof(struct sonde_v1_ring) + start[1] * sizeof(struct sonde_v1_record),
            read_and_write, shared, fd, 0L);
    }
    sonde_v1_syscall(SYS_close, fd);
    return address == -1 ? NULL : (struct sonde_v1_ring *)address;
}

/* Also before main, as the program may yet change its user, its root or its environment. */
__attribute__((constructor)) static void sonde_v1_connect(void)
{
    enum { is_privileged = 23 }; /* AT_SECURE: its caller must not choose what it opens */
    if (SONDE_V1_LOAD(sonde_v1_shared.ring) || SONDE_V1_LOAD(sonde_v1_shared.is_idle))
        return;
    int saved_errno = errno;
    struct sonde_v1_ring *ring = NULL;
    if (sonde_v1_copy(sonde_v1_shared.prefix, getenv("SONDE_ANNOTATIONS"),
                      sizeof sonde_v1_shared.prefix) &&
        !sonde_v1_getauxval(is_privileged))
        ring = sonde_v1_map();
    if (ring)
        SONDE_V1_STORE(sonde_v1_shared.ring, ring);
    else
        SONDE_V1_STORE(sonde_v1_shared.is_idle, 1);
    errno = saved_errno;
}

/* If this fails, the collector looks by itself within a tenth of a second. */
static inline void sonde_v1_ring_bell(void)
{
    long fd = sonde_v1_open('1');
    if (fd < 0)
        return;
    sonde_v1_syscall(SYS_write, fd, "", 1L);
    sonde_v1_syscall(SYS_close, fd);
}

/* Waits until the collector has acted on a record, but only once for one that does not answer. */
static inline void sonde_v1_await(struct sonde_v1_ring *ring, uint32_t position)
{
    const long futex_wait = 0, nap[2] = {0, 100000000};
    const uint64_t deadline_ns = sonde_v1_now() + 3000000000U;
    for (;;) {
        uint32_t tail = SONDE_V1_LOAD(ring->tail);
        if ((int32_t)(tail - position) > 0 || !SONDE_V1_LOAD(ring->is_open))
            return;
        if (SONDE_V1_LOAD(sonde_v1_shared.stalled_at) == tail + 1 || sonde_v1_now() > deadline_ns) {
            SONDE_V1_STORE(sonde_v1_shared.stalled_at, tail + 1);
            SONDE_V1_COUNT(ring->late);
            return;
        }
        sonde_v1_syscall(SYS_futex, &ring->tail, futex_wait, (long)tail, nap);
    }
}

/* The last eighth of the ring is kept for the kinds whose loss would falsify other records. */
static inline int sonde_v1_claim(struct sonde_v1_ring *ring, uint32_t kind, uint32_t *position)
{
    const int is_vital = kind <= SONDE_V1_FRAME_END;
    const uint32_t room = sonde_v1_shared.capacity - (is_vital ? 0 : sonde_v1_shared.capacity / 8);
    do {
        uint32_t tail = SONDE_V1_LOAD(ring->tail);
        *position = SONDE_V1_LOAD(ring->head);
        if (*position - tail >= room) {
            SONDE_V1_COUNT(*(is_vital ? &ring->broken : &ring->dropped));
            return 0;
        }
    } while (!__sync_bool_compare_and_swap(&ring->head, *position, *position + 1));
    return 1;
}

/* A time of 0 is now. */
__attribute__((noinline, unused)) static void sonde_v1_send(uint32_t kind, const char *name,
                                                            uint64_t id, uint64_t time_ns)
{
    sonde_v1_connect();
    struct sonde_v1_ring *ring = SONDE_V1_LOAD(sonde_v1_shared.ring);
    if (!ring || !SONDE_V1_LOAD(ring->is_open)) {
        SONDE_V1_STORE(sonde_v1_shared.is_idle, 1);
        return;
    }
    /* A task is dropped whole, with those inside it, so that no end meets the wrong beginning. */
    if (sonde_v1_dropped_depth && kind == SONDE_V1_TASK_END) {
        sonde_v1_dropped_depth--;
        return;
    }
    if (sonde_v1_dropped_depth && kind == SONDE_V1_TASK_BEGIN) {
        sonde_v1_dropped_depth++;
        SONDE_V1_COUNT(ring->dropped);
        return;
    }
    /* Calls come before the claim, since the collector cannot pass a record that is unfinished. */
    const int saved_errno = errno;
    const uint32_t tid = (uint32_t)sonde_v1_syscall(SYS_gettid);
    const uint64_t when_ns = time_ns ? time_ns : sonde_v1_now();
    uint32_t position;
    if (!sonde_v1_claim(ring, kind, &position)) {
        sonde_v1_dropped_depth += kind == SONDE_V1_TASK_BEGIN;
        return;
    }
    struct sonde_v1_record *record =
        (struct sonde_v1_record *)(void *)(ring + 1) + (position & (sonde_v1_shared.capacity - 1));
    record->kind = kind;
    record->tid = tid;
    record->time_ns = when_ns;
    record->id = id;
    sonde_v1_copy(record->name, name, sizeof record->name);
    SONDE_V1_STORE(record->sequence, position + 1);
    if (kind <= SONDE_V1_DETACH || !((position + 1) & (sonde_v1_shared.capacity / 8 - 1)))
        sonde_v1_ring_bell();
    if (kind <= SONDE_V1_DETACH)
        sonde_v1_await(ring, position);
    errno = saved_errno;
}

#ifdef __cplusplus
}
#pragma GCC diagnostic pop
#endif

#define SONDE_V1_CALL(kind, name)                                                                  \
    do {                                                                                           \
        if (__builtin_expect(!__atomic_load_n(&sonde_v1_shared.is_idle, __ATOMIC_RELAXED), 0))     \
            sonde_v1_send(kind, name, 0, 0);                                                       \
    } while (0)

#endif

static inline void sonde_pause(void)
{
    SONDE_V1_CALL(SONDE_V1_PAUSE, "");
}

static inline void sonde_resume(void)
{
    SONDE_V1_CALL(SONDE_V1_RESUME, "");
}

static inline void sonde_mark(const char *name)
{
    SONDE_V1_CALL(SONDE_V1_MARK, name);
}

static inline void sonde_task_begin(const char *name)
{
    SONDE_V1_CALL(SONDE_V1_TASK_BEGIN, name);
}

static inline void sonde_task_end(void)
{
    SONDE_V1_CALL(SONDE_V1_TASK_END, "");
}

static inline void sonde_frame_begin(const char *name)
{
    SONDE_V1_CALL(SONDE_V1_FRAME_BEGIN, name);
}

static inline void sonde_frame_end(const char *name)
{
    SONDE_V1_CALL(SONDE_V1_FRAME_END, name);
}

#ifdef __cplusplus
class sonde_scoped_task
{
  public:
    explicit sonde_scoped_task(const char *name)
    {
        sonde_task_begin(name);
    }
    ~sonde_scoped_task()
    {
        sonde_task_end();
    }

  private:
    sonde_scoped_task(const sonde_scoped_task &);
    sonde_scoped_task &operator=(const sonde_scoped_task &);
};

#define SONDE_V1_JOIN(first, second) first##second
#define SONDE_V1_GUARD(line) SONDE_V1_JOIN(sonde_task_at_line_, line)
#define SONDE_TASK(name) const sonde_scoped_task SONDE_V1_GUARD(__LINE__)(name)
#endif

#endif
