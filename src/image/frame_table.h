/*
 * The entries of .eh_frame or .debug_frame: DWARF 5, section 6.4.1, and the LSB's "Exception
 * Frames". Nothing here changes the table, so any thread may read it.
 */
#pragma once

#include "image/image.h"

struct frame_table {
    struct section section;
    bool is_eh_frame;
    uint8_t word_size;
};

/* What many entries share, a CIE. */
struct frame_common {
    uint64_t code_factor, return_register;
    int64_t data_factor;
    uint8_t address_encoding, address_size;
    bool entries_have_data, is_signal_frame;
    struct bytes instructions;
};

/* One stretch of code, an FDE. */
struct frame_entry {
    uint64_t offset; /* in the table */
    uint64_t start, end;
    struct reader rest; /* its data, if entries have any, then its instructions */
};

struct frame_table frame_table_of(const struct image *image, struct section section,
                                  bool is_eh_frame);
/* False unless a sound entry lies at this offset. */
bool frame_table_read(const struct frame_table *table, uint64_t offset, struct frame_entry *entry,
                      struct frame_common *common);
/* Visits the sound entries that cover any code, up to the table's end or a broken length. */
void frame_table_each(const struct frame_table *table,
                      void (*visit)(void *context, const struct frame_entry *entry), void *context);
/* In one of the LSB's pointer encodings. The reader lies inside the section. */
uint64_t frame_read_address(struct reader *reader, uint8_t encoding, size_t word_size,
                            struct section in);
