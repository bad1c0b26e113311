/* Finds the name that a misspelt word stands for. */
#pragma once

#include "base/text.h"

/* NULL if none is near enough to be what was meant. */
const char *choice_nearest(const char *word, const string_list *names);
