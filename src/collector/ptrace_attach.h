/* Takes hold of a launched or running process, or says why the kernel refuses. */
#pragma once

#include "collector/ptrace_tracer.h"

/* No thread is stopped or woken. */
MUST_USE struct error *ptrace_attach(struct tracer *tracer);
