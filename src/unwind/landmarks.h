/*
 * Places that are known by their name or their very bytes: where programs, threads and coroutines
 * begin, and where signal handlers return. Tables are often missing or wrong just there.
 */
#pragma once

#include "unwind/code_walk.h"

bool signal_frame_rule(const struct code_walk *place, struct rule_draft *draft);
bool starts_program(const struct code_walk *place);
/* Whether this return address is the first of a thread or a coroutine. */
bool starts_thread(const struct code_walk *place);
/* Whether this is the tail of clone, which a new thread runs before it has any frame. */
bool splits_thread(const struct code_walk *place);
/* For code that never returns: whether it may be what calls main or a thread's function in musl. */
bool may_start_musl(const struct code_walk *place, bool is_musl);
