/*
 * Finds the entries of a unit built with -gsplit-dwarf, in its .dwo file or in a .dwp package.
 * libdw reads them but does not find them: it looks in two fixed places, and before 0.191 knows no
 * packages.
 */
#pragma once

#include "image/locate.h"

#include <elfutils/libdw.h>

struct split_unit {
    Dwarf_Die root;
    struct bytes entries, range_lists; /* its share of .debug_info.dwo and .debug_rnglists.dwo */
    Dwarf *dwarf;
    struct image *view; /* what libdw reads: a file of just the unit's own sections */
    struct image *file; /* NULL for a unit of a package */
};

/* One module's search. Each path that it tries is noted on the binary. */
struct split_finder {
    struct binary *binary;
    struct search_path *search;
    bool has_sought_packages;
    image_list packages;
};

/* NULL for a unit that is not split. */
const char *split_dwarf_name(Dwarf_Die *skeleton);
/* NULL unless a file has the skeleton's id. The finder must outlive the unit. */
struct split_unit *split_unit_find(struct split_finder *finder, Dwarf_Die *skeleton);
void split_unit_close(struct split_unit *unit);
DEFINE_CLEANUP(split_unit, struct split_unit *, split_unit_close)
void split_finder_cleanup(struct split_finder *finder);
