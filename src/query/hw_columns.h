/* A table's columns for a result with several events, and for the metrics that follow from them. */
#pragma once

#include "query/table.h"

/* What the text shows besides the weight. CSV and JSON have every event and metric. */
enum event_display { SHOW_CPI, SHOW_ALL_EVENTS };

/* As table_add_costs without a prefix, and then the metrics. Once for a table. */
struct column_range table_add_own_costs(struct table *table, const struct view *view,
                                        const char *title, enum event_display display);
