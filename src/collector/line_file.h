/* Reads a long file of /proc a line at a time, in a tenth of the code that stdio takes. */
#pragma once

#include "base/buffer.h"

struct line_file {
    int fd;
    struct buffer text;
    size_t next; /* where the next line starts in the text */
};

/* One that cannot be opened has no lines. */
struct line_file line_file_open(const char *path);
/* Without its newline, and valid until the next call. NULL at the end. */
char *line_file_next(struct line_file *file);
void line_file_cleanup(struct line_file *file);
