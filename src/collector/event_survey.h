/* Answers --knob event-config=?. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Appends a line for each event that this user can open here: its name, then what kind it is. */
MUST_USE struct error *event_survey(struct buffer *out);
