/*
 * A flame graph as an <svg> element, the same in a file of its own and in a page. It is a whole
 * picture as written; gui/export/flame.js draws it anew from the calls in its <metadata>.
 */
#pragma once

#include "formats/flame_cut.h"

#include <stdio.h>

/* In pixels. Boxes are placed in percent, so this width only decides how much of a name fits. */
enum { FLAME_WIDTH = 1176, FLAME_ROW = 18 };

/* One script serves all the pictures of a file, and comes after them. */
struct buffer flame_picture_script(void);
size_t flame_picture_height(const struct flame_cut *cut);
/* `placing` is markup: the attributes for its position and width. */
void flame_picture_write(FILE *out, struct flame_cut *cut, const char *placing);
