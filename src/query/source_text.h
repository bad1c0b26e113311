/* The source text that a profile keeps, as lines. */
#pragma once

#include "query/warnings.h"

struct source_text {
    const struct profile_file *file;
    VECTOR(const char *) lines; /* empty if the text is not known */
};

/* Each file is unpacked once, into the arena. */
struct source_shelf {
    const struct profile *profile;
    struct arena *arena;
    VECTOR(struct source_text *) texts; /* in the order first asked for */
    struct map by_file;
};

const struct source_text *source_shelf_take(struct source_shelf *shelf, uint32_t file);
/* Of each file taken that is missing or may not be the one that was compiled. */
void source_shelf_warn(const struct source_shelf *shelf, const char *result_directory,
                       warning_list *warnings);
void source_shelf_cleanup(struct source_shelf *shelf);

/* Lines count from 1. NULL for one that the text does not have. */
const char *source_text_line(const struct source_text *text, uint32_t line);
/* The line of the brace that closes the function declared at `first`, or 0 if that is unclear. */
uint32_t source_text_function_end(const struct source_text *text, uint32_t first);
