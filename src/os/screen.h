/* What a status line must know about a terminal that it shares with another program. */
#pragma once

#include "base/memory.h"

/* 0 if it is not known. */
size_t screen_height(int fd);
/* Whether a program has left line mode, as editors and password prompts do. */
bool screen_is_taken_over(int fd);
