/*
 * One line of progress on standard error's terminal. The profiled program writes there too, so the
 * line has the bottom row to itself and the rows above it scroll.
 */
#pragma once

#include "base/memory.h"

struct status_line {
    bool is_enabled;
    size_t row; /* where it is drawn; 0 while it is not */
};

struct status_line status_line_open(bool is_quiet);
void status_line_show(struct status_line *line, const char *format, ...) PRINTF_LIKE(2, 3);
/* Gives the row back. The line can be shown again. */
void status_line_cleanup(struct status_line *line);
