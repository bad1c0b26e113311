/* Since Linux 6.12, any task may ask for short turns on the CPU, and then gets them sooner. */
#pragma once

#include <stdint.h>

/* Does nothing on an older kernel, or under a real-time policy. */
void ask_for_short_turns(uint64_t turn_ns);
