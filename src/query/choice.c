#include "query/choice.h"

#include <ctype.h>
#include <strings.h>

enum { WORD_LIMIT = 64, LISTED_LIMIT = 12 };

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

struct error *choice_error(const char *what, const char *word, const string_list *names)
{
    const char *nearest = choice_nearest(word, names);
    if (nearest)
        return error_usage("there is no %s '%s'; did you mean %s?", what, word, nearest);
    SCOPED(heap) char *all = string_list_join(names, ", ");
    if (!names->count || names->count > LISTED_LIMIT)
        return error_usage("there is no %s '%s'; see 'sonde help'", what, word);
    return error_usage("there is no %s '%s'; choose from: %s", what, word, all);
}

void choice_names(const void *rows, size_t row_size, string_list *names)
{
    for (const char *row = rows; *(const char *const *)(const void *)row; row += row_size)
        string_list_add(names, *(const char *const *)(const void *)row);
}

struct error *choice_find(const char *what, const char *word, const void *rows, size_t row_size,
                          size_t *index)
{
    SCOPED(string_list) string_list names = {0};
    choice_names(rows, row_size, &names);
    for (*index = 0; *index < names.count; ++*index)
        if (strcasecmp(names.items[*index], word) == 0)
            return NULL;
    return choice_error(what, word, &names);
}
