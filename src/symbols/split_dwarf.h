/* Finds the .dwo file that holds the entries of a unit built with -gsplit-dwarf. */
#pragma once

#include "image/image.h"
#include "image/tree_index.h"

#include <elfutils/libdw.h>

/* Further handles on one image, each of which looks for .dwo files in another directory. */
struct split_dwarf {
    string_list roots;
    VECTOR(Dwarf *) handles;
};

/* libdw checks each candidate's id. False if none matches. */
bool split_dwarf_find(struct split_dwarf *split, const struct image *image,
                      struct search_path *search, Dwarf_Die *skeleton, Dwarf_Die *out);
const char *split_dwarf_name(Dwarf_Die *skeleton);
void split_dwarf_cleanup(struct split_dwarf *split);
