/*
 * One compilation unit's functions, lines and inlined calls. libdw's handle is for one thread, so
 * each thread has a reader, and a unit stays with the reader that loaded it. No answer depends on
 * which one that is, or on what it was asked before.
 */
#pragma once

#include "symbols/debug_info.h"
#include "symbols/die_ranges.h"

/* A range of code, and the unit, function or inlined call that owns it. */
struct span {
    uint64_t start, end;
    uint32_t owner;
};

typedef VECTOR(struct span) span_list;

void spans_sort(span_list *spans);
const struct span *spans_find(const span_list *spans, uint64_t elf_addr);

struct unit {
    Dwarf_Die root; /* for split DWARF, the skeleton */
    Dwarf_Off offset;
    struct unit_reader *reader; /* NULL until it is loaded */
    bool has_scopes, is_damaged, lacks_split_file;
    struct split_unit *split;
    struct split_ranges split_ranges;
    struct line_table lines;
    VECTOR(Dwarf_Die) functions;
    span_list spans;
};

struct inlined_call {
    Dwarf_Die die;
    size_t first_span, past_span;
    size_t past_callees; /* calls are listed in tree order */
};

struct unit_reader {
    struct image *image;
    Dwarf *dwarf, *shared;
    struct line_sections sections, shared_sections;
    bool has_met_damage;

    struct map file_tables; /* by Dwarf_CU, for units that others refer to */
    struct map functions;   /* by the address of the entry that names each */
    struct arena arena;
    range_list ranges; /* of the entry that was last read */

    /* Of the function that was last asked about. */
    const void *current_function;
    VECTOR(struct inlined_call) calls;
    span_list call_spans;
};

/* The readers of an image must be opened by one thread. NULL if libdw refuses the file. */
struct unit_reader *unit_reader_open(struct image *image);
void unit_reader_close(struct unit_reader *reader);
/* Adds the code of an entry; `unit` is NULL for a unit's root. */
void unit_reader_add_spans(struct unit_reader *reader, struct unit *unit, Dwarf_Die *die,
                           size_t owner, span_list *spans);

/* The finder is used only if the unit is split. */
void unit_load(struct unit *unit, struct unit_reader *reader, struct split_finder *splits);
void unit_frames(struct unit *unit, uint64_t elf_addr, const struct function_table *symbols,
                 source_frame_list *out);
void unit_cleanup(struct unit *unit);
