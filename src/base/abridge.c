#include "base/abridge.h"

enum { LISTED_LIMIT = 5 };

char *string_list_abridge(const string_list *list)
{
    string_list first = {list->items, MIN(list->count, LISTED_LIMIT), 0};
    SCOPED(heap) char *text = string_list_join(&first, ", ");
    return first.count < list->count ? xasprintf("%s and %zu more", text, list->count - first.count)
                                     : TAKE(text);
}
