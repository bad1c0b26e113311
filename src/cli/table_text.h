/* An arranged table in aligned columns. On a terminal, names are shortened until lines fit. */
#pragma once

#include "cli/console.h"
#include "query/table.h"

void table_print(const struct console *console, const struct table *table);
