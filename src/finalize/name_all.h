/* Names every location of a profile, and keeps the code of the functions that they lie in. */
#pragma once

#include "finalize/earlier.h"
#include "finalize/modules.h"

void name_all(struct module_set *modules, struct earlier *earlier);
