/* The slots of the global offset table, through which a module reaches the others. */
#pragma once

#include "image/functions.h"

struct slot_names {
    struct image *image;
    const struct function_table *functions; /* for slots that hold the module's own; may be NULL */
    struct map names;                       /* by slot */
    struct map resolvers; /* by address: the functions that choose an implementation at load time */
};

/* Fills `names`. They live as long as the image and the functions. */
void slot_names_read(struct slot_names *slots);
void slot_names_cleanup(struct slot_names *slots);
/* Where the nameless veneer leads that gold puts between Thumb code and a stub; 0 for other code.
 */
uint64_t stub_veneer_target(struct section code);
/* What position-independent i686 code counts its slots from. */
uint64_t image_got_base(struct image *image);
