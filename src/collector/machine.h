/* Describes the target and the run to the stream, so that a bare capture explains itself. */
#pragma once

#include "collector/subject.h"
#include "stream/encoder.h"

void machine_describe(struct encoder *encoder, const struct request *request,
                      const struct subject *subject);
/* NULL if the kernel does not say. */
char *machine_cpu_model(void);
