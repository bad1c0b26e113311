/* Keeps the names of what a module's kept routines reach by way of a relocation. */
#pragma once

#include "finalize/naming.h"

void keep_references(struct naming *naming);
