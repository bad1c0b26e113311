/* Describes the target and the run to the stream, so that a bare capture explains itself. */
#pragma once

#include "stream/encoder.h"
#include "stream/request.h"

void machine_describe(struct encoder *encoder, const struct request *request);
