#pragma once

#include "base/error.h"
#include "base/text.h"

/* Splits a command as a POSIX shell would, with its quotes and backslashes but no expansion. */
MUST_USE struct error *command_words_split(const char *command, string_list *words);
