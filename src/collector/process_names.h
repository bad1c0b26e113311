/* The names that a user may know a process by. */
#pragma once

#include "base/text.h"

/*
 * Whether the name is that of its command, its executable, its first argument or the script that
 * it interprets. A name with a slash is the path of one of the last three.
 */
bool process_has_name(uint32_t pid, const char *name);
/* Empty for a kernel thread. */
void process_arguments(uint32_t pid, string_list *arguments);
