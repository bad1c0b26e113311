/*
 * Filters made-up stacks with the sieve and without. It needs only src/base and src/stream, so it
 * builds for each target. Prints whether the CPU can sift, and how many words were met, suspected
 * and kept; fails at the first difference.
 */
#include "stream/filter.h"
#include "stream/sieve.h"

#include <stdio.h>

enum { ROUNDS = 1500, MAX_WORDS = 2200 };

static uint64_t seed;
static unsigned long long met, suspected, kept;

static uint64_t any(void)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return seed ^ seed >> 29;
}

static uint64_t below(uint64_t limit)
{
    return (any() >> 8) % limit;
}

/* Often at a border of the sieve's keys, or at an end of memory. */
static uint64_t any_address(const struct arch *arch)
{
    unsigned bits = arch->word_size * 8U - (unsigned)below(arch->word_size * 4U);
    uint64_t address = below(4) ? any() >> (64 - bits) : (UINT64_C(2) << (bits - 1)) - below(99999);
    return arch->word_size == 4 ? (uint32_t)address : address;
}

static void map_code(struct address_space *space, const struct arch *arch)
{
    for (uint64_t left = below(12); left; left--) {
        uint64_t start = any_address(arch);
        uint64_t size = 1 + below(UINT64_C(1) << below(below(50) ? 24 : 56));
        address_space_insert(space, (struct mapping){.start = start, .end = start + size});
    }
}

/* Most lie on either side of something that the filter asks about. */
static uint64_t any_word(const struct code_namer *namer, uint64_t sp)
{
    uint64_t kind = below(10), slip = below(2) ? below(5) - 2 : below(1 << 18) - (1 << 17);
    if (kind < 3 && namer->space->mappings.count) {
        const struct mapping *mapping =
            &namer->space->mappings.items[below(namer->space->mappings.count)];
        return ((below(2) ? mapping->start : mapping->end) + slip) | (any() & ~namer->address_mask);
    }
    const uint64_t others[] = {0,
                               any(),
                               any(),
                               sp + slip,
                               sp - STACK_REACH + slip,
                               sp + STACK_REACH + slip,
                               below(1000) << 32,
                               any() << 3 | 1,
                               any(),
                               any()};
    return others[kind];
}

static bool filters_alike(void)
{
    const struct arch *arch = arch_by_id(1 + below(ARCH_COUNT - 1));
    SCOPED(address_space) struct address_space space = {.has_generated_code = !below(4)};
    map_code(&space, arch);
    struct code_namer namer = {.space = &space,
                               .address_mask =
                                   arch->signs_pointers ? address_space_mask(&space) : UINT64_MAX};
    uint64_t sp = any_address(arch);
    size_t words = (size_t)below(below(8) ? 200 : MAX_WORDS), misalignment = (size_t)below(8);
    size_t size = words * arch->word_size + (size_t)below(arch->word_size);
    /* Of the exact size, so that a sanitizer sees a read past the end. */
    SCOPED(heap) uint8_t *memory = xcalloc(1, misalignment + size);
    for (size_t i = 0; i < words; i++) {
        uint64_t word = any_word(&namer, sp);
        memcpy(memory + misalignment + i * arch->word_size, &word, arch->word_size);
    }
    struct snapshot snapshot = {.arch = arch,
                                .is_filtered = below(20),
                                .start = sp,
                                .size = size,
                                .memory = memory + misalignment};
    registers_set(&snapshot.registers, arch->sp_register, sp);

    SCOPED(vector) word_list plain = {0}, sifted = {0};
    filter_stack(&snapshot, &namer, false, &plain);
    filter_stack(&snapshot, &namer, sieve_is_available(), &sifted);
    if (sieve_is_available() && words >= SIEVE_BLOCK_WORDS) {
        uint32_t suspects;
        sieve_sift(&snapshot, &namer, 0, 1, &suspects);
        met += SIEVE_BLOCK_WORDS;
        suspected += (unsigned)__builtin_popcount(suspects);
    }
    kept += plain.count;
    return plain.count == sifted.count &&
           (!plain.count || !memcmp(plain.items, sifted.items, plain.count * sizeof *plain.items));
}

int main(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        if (!filters_alike()) {
            fprintf(stderr, "the words differ in round %d\n", round);
            return 1;
        }
    }
    printf("%d %llu %llu %llu\n", sieve_is_available(), met, suspected, kept);
    return 0;
}
