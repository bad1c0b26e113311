/* Puts one question to a target's collector, in place of a run. */
#pragma once

#include "stream/link.h"
#include "target/target.h"

/* Starts the collector, sends the message, keeps the body of the answer, and hangs up. */
MUST_USE struct error *target_ask(struct target *target, enum message_tag question,
                                  enum message_tag answer_tag, struct buffer *answer);
/* Fails unless a collector's first message is a greeting that this program can work with. */
MUST_USE struct error *target_take_hello(const struct target *target, struct record *message);
