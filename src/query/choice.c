#include "query/choice.h"

#include <strings.h>

enum { LISTED_LIMIT = 12 };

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
