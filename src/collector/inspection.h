/* Answers `sonde target check`: what this machine is, and what it lets this user do. */
#pragma once

#include "stream/link.h"

/* Tries each thing for real, on itself or a child, and sends one MESSAGE_FINDINGS. */
void inspection_send(struct link *link);
