/* Tables and the summary, as VTune prints them.  */
#pragma once

#include "cli/console.h"
#include "formats/vtune_out.h"

struct figure vtune_figure(enum column_type type, const struct cell *cell, bool is_csv);
void vtune_table_print(FILE *out, const struct vtune_layout *layout,
                       const struct vtune_table *table);
/* `functions` is the summary's own table, arranged. */
void vtune_summary_print(FILE *out, const struct vtune_layout *layout,
                         const struct table *functions);
