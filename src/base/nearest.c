#include "base/nearest.h"

#include <ctype.h>

enum { WORD_LIMIT = 64 };

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strlen(a), b_length = strlen(b);
    if (a_length >= WORD_LIMIT || b_length >= WORD_LIMIT)
        return SIZE_MAX;
    uint8_t cost[WORD_LIMIT][WORD_LIMIT];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            int best = (int)(i + j);
            if (i && j)
                best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                           cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_length][b_length];
}

const char *choice_nearest(const char *word, const string_list *names)
{
    const char *nearest = NULL;
    size_t bound = strlen(word) / 3 + 2;
    FOR_EACH (name, names) {
        size_t distance = edit_distance(word, *name);
        if (strlen(word) > 3 && strstr(*name, word))
            distance = MIN(distance, 2);
        if (distance < bound && distance < strlen(word)) {
            bound = distance;
            nearest = *name;
        }
    }
    return nearest;
}
