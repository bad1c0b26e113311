#include "stream/sieve.h"

/* Written in the compiler's vector types, so that one text serves each instruction set. */
#if !defined(__clang__) && __GNUC__ < 6
#define LANES 0
#elif defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#define LANES 8
#define WITH_VECTORS __attribute__((target("avx2")))

/* Intel's manual, volume 1, "Detection of Intel AVX2": the system must save the registers too. */
static bool cpu_has_vectors(void)
{
    enum { HAS_XGETBV = 1 << 27, SAVES_YMM = 6, HAS_AVX2 = 1 << 5 };
    unsigned a, b, c, d;
    __cpuid(0, a, b, c, d);
    if (a < 7)
        return false;
    __cpuid(1, a, b, c, d);
    if (!(c & HAS_XGETBV))
        return false;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    if ((a & SAVES_YMM) != SAVES_YMM)
        return false;
    __cpuid_count(7, 0, a, b, c, d);
    return b & HAS_AVX2;
}
#elif defined(__ARM_NEON)
#define LANES 4
#define WITH_VECTORS

static bool cpu_has_vectors(void)
{
    return true;
}
#elif defined(__arm__) && __ARM_ARCH >= 7 && defined(__ARM_FP) && !defined(__clang__)
#include <sys/auxv.h>
#define LANES 4
#define WITH_VECTORS __attribute__((target("fpu=neon")))

static bool cpu_has_vectors(void)
{
    enum { LINUX_HWCAP_NEON = 1 << 12 };
    return getauxval(AT_HWCAP) & LINUX_HWCAP_NEON;
}
#else
#define LANES 0
#endif

#if LANES

/* Written once, before main: a hypervisor takes microseconds over each question to the CPU. */
static bool is_available;

__attribute__((constructor)) static void ask_cpu(void)
{
    is_available = cpu_has_vectors();
}

bool sieve_is_available(void)
{
    return is_available;
}

/* Another CPU wrote the stack, and the hardware's own reading ahead stops at each page. */
enum { PREFETCH_DISTANCE = 2048 };

typedef uint32_t lanes __attribute__((vector_size(LANES * 4)));
typedef int32_t signed_lanes __attribute__((vector_size(LANES * 4)));
typedef uint64_t lane_pairs __attribute__((vector_size(LANES * 4)));
typedef uint32_t unaligned_lanes __attribute__((vector_size(LANES * 4), aligned(1), may_alias));

/*
 * A word is judged by a key of 32 bits: all of a 4-byte word, or bits 16 to 47 of an 8-byte one.
 * Both fields are moved by 2^31, because AVX2 compares only signed numbers.
 */
struct key_range {
    uint32_t first, reach;
};

static struct key_range key_range_of(uint64_t first, uint64_t last, unsigned shift)
{
    /* From the start of the first key, so that a range may wrap round the end of memory. */
    uint64_t reach = (last - (first >> shift << shift)) >> shift;
    bool is_endless = reach > UINT32_MAX || (last - first) >> shift > UINT32_MAX;
    return (struct key_range){(uint32_t)(first >> shift) ^ 1U << 31,
                              (is_endless ? UINT32_MAX : (uint32_t)reach) ^ 1U << 31};
}

#define IS_OUTSIDE(keys, range)                                                                    \
    ((lanes)((signed_lanes)((keys) - (range).first) > (int32_t)(range).reach))

/* The even lanes from one place and the odd ones from another: that packs keys without a shuffle.
 */
#define LOAD(place, odd_distance, is_even)                                                         \
    ((*(const unaligned_lanes *)(place) & (is_even)) |                                             \
     (*(const unaligned_lanes *)((place) + (odd_distance)) & ~(is_even)))

WITH_VECTORS void sieve_sift(const struct snapshot *snapshot, const struct code_namer *namer,
                             size_t offset, size_t count, uint32_t *suspects)
{
    size_t word_size = snapshot->arch->word_size;
    size_t key_offset = word_size == 8 ? 2 : 0;
    size_t odd_distance = word_size == 8 ? sizeof(lanes) - 4 : 0;
    unsigned shift = (unsigned)key_offset * 8;
    uint64_t sp = snapshot->registers.values[snapshot->arch->sp_register];
    struct key_range stack = key_range_of(sp - STACK_REACH, sp + STACK_REACH, shift);
    struct key_range code[CODE_SPAN_COUNT];
    for (size_t i = 0; i < CODE_SPAN_COUNT; i++) {
        const struct code_span *span = &namer->space->code_spans[i];
        /* An empty one must not let every small number through. */
        code[i] = span->end ? key_range_of(span->start, span->end - 1, shift) : stack;
    }
    uint32_t address_mask = (uint32_t)(namer->address_mask >> shift);
    bool keeps_objects = namer->space->has_generated_code;

    lanes first_bits = {0}, is_even = (lanes)((lane_pairs){0} + UINT32_MAX);
    for (unsigned lane = 0; lane < LANES; lane++)
        first_bits[lane] = 1U << (word_size == 8 ? lane / 2 + lane % 2 * LANES / 2 : lane);

    const uint8_t *end = snapshot->memory + snapshot->size;
    for (const uint8_t *words = snapshot->memory + offset; count--;) {
        lanes found = {0}, bits = first_bits;
        size_t lead = end - words > PREFETCH_DISTANCE ? PREFETCH_DISTANCE : 0;
        for (int step = 0; step < SIEVE_BLOCK_WORDS / LANES; step++) {
            __builtin_prefetch(words + lead);
            lanes keys = LOAD(words + key_offset, odd_distance, is_even);
            lanes addresses = keys & address_mask;
            _Static_assert(CODE_SPAN_COUNT == 4, "each is compared here");
            lanes is_dropped = IS_OUTSIDE(keys, stack) & IS_OUTSIDE(addresses, code[0]) &
                               IS_OUTSIDE(addresses, code[1]) & IS_OUTSIDE(addresses, code[2]) &
                               IS_OUTSIDE(addresses, code[3]);
            if (keeps_objects)
                is_dropped &= (lanes)((LOAD(words, odd_distance, is_even) & 7) != 1);
            found |= bits & ~is_dropped;
            bits <<= LANES;
            words += LANES * word_size;
        }
        uint64_t pair = 0;
        for (int i = 0; i < LANES / 2; i++)
            pair |= ((lane_pairs)found)[i];
        *suspects++ = (uint32_t)(pair | pair >> 32);
    }
}

#else

bool sieve_is_available(void)
{
    return false;
}

void sieve_sift(const struct snapshot *snapshot, const struct code_namer *namer, size_t offset,
                size_t count, uint32_t *suspects)
{
    (void)snapshot, (void)namer, (void)offset;
    memset(suspects, 0xff, count * sizeof *suspects);
}

#endif
