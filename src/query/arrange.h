/* Puts a table's rows in order and picks its rows and columns. A zeroed one shows all. */
#pragma once

#include "query/table.h"

struct arrangement {
    const char *sort_column; /* NULL for the heaviest first */
    bool is_ascending;
    size_t limit; /* 0 for none; a tree keeps its heaviest rows, wherever they are */
    string_list columns;
    enum cost_form form;
};

MUST_USE struct error *table_arrange(struct table *table, const struct arrangement *arrangement);
