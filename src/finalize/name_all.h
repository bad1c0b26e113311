/* Names every location of a profile, and keeps the code of the functions that they lie in. */
#pragma once

#include "capture/compress.h"
#include "finalize/earlier.h"
#include "finalize/modules.h"

struct code_packing {
    struct piece_list code;
    struct buffer packed;
    struct background *packer;
};

/* Leaves another thread packing the code, which lies in the modules and in `earlier`. */
void name_all(struct module_set *modules, struct earlier *earlier, struct code_packing *packing);
/* Waits for that, and gives the code to the profile, if any. A second call does nothing. */
void code_packing_finish(struct code_packing *packing, struct profile *profile);
