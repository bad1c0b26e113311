/*
 * An imported recording may know a file only by its path. A file of that name under a directory
 * that the user gave then stands in for it, and the result says so.
 */
#pragma once

#include "finalize/modules.h"

/* Gives the module the identity of the file, or of the one that an earlier pass took. */
void module_guess_identity(struct module_set *set, struct module_work *module);
void module_guesses_announce(const struct module_set *set);
