/*
 * One compilation unit's line table (DWARF 5, section 6.2; versions 2 to 4 too). It is read here
 * because libdw hides the files' checksums, and mixes the rows of code that the linker discarded
 * in with those of the code that now has its addresses.
 */
#pragma once

#include "base/arena.h"
#include "image/image.h"

enum { MD5_SIZE = 16 };

struct line_file {
    const char *directory, *name;
    const char *path; /* joined and normalised on first use */
    bool has_checksum;
    uint8_t checksum[MD5_SIZE];
};

struct line_row {
    uint64_t elf_addr;
    uint32_t file, line;
};

/* Of the row that ends a sequence, which covers no code. */
#define NO_LINE_FILE UINT32_MAX

struct line_table {
    const char *compile_directory;
    VECTOR(struct line_file) files; /* by the unit's own numbers */
    VECTOR(struct line_row) rows;   /* sorted; each holds until the next */
};

struct line_sections {
    const struct image *image;
    struct bytes lines, line_strings, strings;
};

struct line_sections line_sections_of(struct image *image);
/* A damaged table gives what came before the damage, and false. */
bool line_table_read(struct line_table *table, const struct line_sections *sections,
                     uint64_t offset, const char *compile_directory, bool wants_rows);
const struct line_row *line_table_find(const struct line_table *table, uint64_t elf_addr);
/* NULL for a number that the table does not have. */
const struct line_file *line_table_file(struct line_table *table, uint64_t number,
                                        struct arena *arena);
void line_table_cleanup(struct line_table *table);
