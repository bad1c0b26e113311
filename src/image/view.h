/* An image whose sections are bytes that lie elsewhere, for libdw, which reads only ELF files. */
#pragma once

#include "image/image.h"

struct named_bytes {
    const char *name;
    struct bytes bytes;
};

/* Copies none of the bytes: they must outlive the image. */
MUST_USE struct error *image_view_of(const struct named_bytes *sections, size_t count,
                                     struct image **out);
