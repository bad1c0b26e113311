/* Imports pprof's profile.proto, once any compression is undone. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

bool pprof_recognize(struct bytes bytes);
MUST_USE struct error *pprof_unpack(struct bytes bytes, const char *directory);
