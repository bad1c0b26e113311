/* The name of a function as its debug information gives it. */
#pragma once

#include "base/memory.h"

#include <elfutils/libdw.h>

#define FOR_EACH_CHILD(child, parent)                                                              \
    for (Dwarf_Die child, *more_ = dwarf_child(parent, &(child)) == 0 ? &(child) : NULL; more_;    \
         more_ = dwarf_siblingof(&(child), &(child)) == 0 ? &(child) : NULL)

/* Follows abstract origins and specifications. NULL if there is no such text. */
const char *die_text(Dwarf_Die *die, unsigned attribute);
/*
 * Demangled, and qualified by its scopes if `has_scopes`. `symbol` is the linker's name for the
 * same code, or NULL: it has the parameters where a local function's entry does not. NULL if the
 * entry has no name.
 */
char *die_function_name(Dwarf_Die *die, bool has_scopes, const char *symbol);
