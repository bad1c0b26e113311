/* The questions that the page asks of a comparison. */
#pragma once

#include "formats/comparison_data.h"
#include "query/choice.h"
#include "server/readers.h"

MUST_USE pairing_reader compare_overview, compare_table, compare_export, compare_flame;

/* By the parameter "threshold", a percentage. Without it, only the total. */
MUST_USE struct error *read_verdict(const struct exchange *exchange,
                                    const struct comparison *comparison, struct verdict *verdict);
