/* Long lists, shortened for a message. */
#pragma once

#include "base/text.h"

/* Such as "a, b, c, d, e and 7 more". */
NEVER_NULL char *string_list_abridge(const string_list *list);
