/* three_steps SORT HASH FILL: a fixed amount of work in each function, in percent of the usual. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 40, ITEMS = 512, TABLE_SIZE = 1 << 15 };

static uint32_t items[ITEMS], table[TABLE_SIZE], state = 1;

static inline __attribute__((always_inline)) uint32_t next_random(void)
{
    return state = state * 1664525 + 1013904223;
}

__attribute__((noipa)) static void sort_items(long times)
{
    while (times--) {
        for (int next = 0; next < ITEMS; next++) {
            uint32_t item = next_random();
            int at = next;
            for (; at && items[at - 1] > item; at--)
                items[at] = items[at - 1];
            items[at] = item;
        }
    }
}

__attribute__((noipa)) static uint32_t hash_items(long times)
{
    uint32_t hash = 0;
    for (long step = 0; step < times * 20000; step++)
        hash = (hash ^ items[step % ITEMS]) * 16777619;
    return hash;
}

__attribute__((noipa)) static void fill_table(long times)
{
    for (long step = 0; step < times * 15000; step++) {
        state = state * 1664525 + 1013904223;
        table[state >> 17]++;
    }
}

int main(int count, char **arguments)
{
    if (count != 4)
        return 2;
    uint32_t sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        sort_items(2 * strtol(arguments[1], NULL, 10));
        sum += hash_items(strtol(arguments[2], NULL, 10));
        fill_table(strtol(arguments[3], NULL, 10));
    }
    return printf("%u\n", sum + table[0]) < 0;
}
