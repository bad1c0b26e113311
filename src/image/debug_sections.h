/* Readies a file's DWARF for libdw, which would inflate all of it again in every run. */
#pragma once

#include "image/image.h"

/* Hides the sections that describe only data, and expands the rest through the cache. */
void debug_sections_prepare(struct image *image);
