/* Converts a recording of Linux's perf or Android's simpleperf into a capture. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

bool perf_data_recognize(struct bytes bytes);
MUST_USE struct error *perf_data_unpack(struct bytes bytes, const char *directory);
