/* Fills a table in VTune's layout from the columns and rows of a report's own. */
#pragma once

#include "formats/vtune_out.h"

#define NO_SOURCE SIZE_MAX

/* How a cell comes from the source table's. */
enum derivation {
    AS_IS,
    OR_UNKNOWN,
    SHORT_NAME,
    THREAD_WITH_ID,
    FUNCTION_FILE,
    FUNCTION_START,
    AS_SHARE,
    LESS_OTHER,
};

struct origin {
    size_t column;
    enum derivation derivation;
    size_t other; /* the column that LESS_OTHER takes away */
};

struct conversion {
    const struct vtune_layout *layout;
    const struct view *view;
    struct table *source, *table;
    VECTOR(struct origin) origins; /* of each new column */
};

/* NO_SOURCE if CSV would not have it. */
size_t column_called(const struct table *table, const char *key);
/* Both add a column, unless the source lacks it or it is there already. */
void conversion_add_column(struct conversion *work, const char *title, struct origin origin);
void conversion_add_field(struct conversion *work, const char *title, const char *key,
                          enum derivation derivation);
/* The columns that name a row of the question's grouping. Returns whether a function is among them.
 */
bool conversion_add_keys(struct conversion *work);
/* All other names and ids that the source has. */
void conversion_add_context(struct conversion *work);
/* `row` is the source's, or NO_ROW. `costs` has a cell for each of its columns, or is NULL. */
uint32_t conversion_add_row(struct conversion *work, uint32_t parent, uint64_t weight, uint32_t row,
                            const struct cell *costs);
/* The outermost become the children of `root`, which may be NO_ROW. */
void conversion_copy_rows(struct conversion *work, uint32_t root);

/* The layouts of a difference. */
void lay_out_group_differences(struct conversion *work, struct vtune_table *out);
void lay_out_call_differences(struct conversion *work, struct vtune_table *out);
