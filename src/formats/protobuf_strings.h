/* The texts that a file states once and refers to by number. A zeroed table is empty. */
#pragma once

#include "base/hash.h"
#include "base/text.h"

struct string_table {
    string_list texts;
    struct hash_index index;
};

/* From 1, in the order of first use; 0 for the empty text. */
uint64_t string_table_id(struct string_table *table, const char *text);
void string_table_cleanup(struct string_table *table);
