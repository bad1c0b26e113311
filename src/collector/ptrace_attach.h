/* Takes hold of a launched or running process, or says why the kernel refuses. */
#pragma once

#include "collector/ptrace_tracer.h"

/* No thread is stopped or woken. */
MUST_USE struct error *ptrace_attach(struct tracer *tracer);
/* Why this user cannot trace even their own child, or another process of theirs. */
MUST_USE NEVER_NULL struct error *ptrace_refusal(bool is_launch, int cause);
