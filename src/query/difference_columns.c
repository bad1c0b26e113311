#include "query/difference_columns.h"

#include <math.h>

enum {
    CHANGE = DIFFERENCE_DIFFERENCE + 1,
    NOISE,
    SIGNIFICANT,
    PERCENTS,
    SAMPLES = PERCENTS + SIDE_COUNT,
};

size_t table_add_difference(struct table *table, const char *prefix, enum column_type cost_type)
{
    enum column_type change_type = cost_type == COLUMN_COUNT      ? COLUMN_COUNT_CHANGE
                                   : cost_type == COLUMN_DURATION ? COLUMN_DURATION_CHANGE
                                                                  : COLUMN_TIME_CHANGE;
    const struct column columns[] = {
        {"baseline", "Baseline", cost_type, IN_ALL, .form = FORM_VALUES},
        {"candidate", "Candidate", cost_type, IN_ALL, .form = FORM_VALUES},
        {"difference", "Difference", change_type, .formats = IN_ALL},
        {"change", "Change", COLUMN_PERCENT_CHANGE, IN_ALL, .dispensability = 1},
        {"noise", "Noise", cost_type, IN_ALL, .dispensability = 3},
        {"significant", "Significant", COLUMN_FLAG, .formats = IN_ALL},
        {"baseline_percent", "Baseline", COLUMN_PERCENT, IN_DATA, .form = FORM_PERCENT},
        {"candidate_percent", "Candidate", COLUMN_PERCENT, IN_DATA, .form = FORM_PERCENT},
        {"baseline_samples", "Baseline", COLUMN_COUNT, IN_DATA, .form = FORM_SAMPLES},
        {"candidate_samples", "Candidate", COLUMN_COUNT, IN_DATA, .form = FORM_SAMPLES},
    };
    FOR_EACH_IN_ARRAY (column, columns) {
        vector_push(&table->columns, *column);
        struct column *added = vector_last(&table->columns);
        if (!*prefix)
            continue;
        added->key = arena_printf(&table->arena, "%s%s", prefix, column->key);
        added->title = added->key;
        added->formats = IN_DATA;
        added->form = FORM_NONE;
    }
    return table->columns.count - COUNT_OF(columns);
}

void table_set_difference(struct table *table, size_t first, const struct difference *difference,
                          const uint64_t *whole)
{
    struct cell *cells = table_cell(table, (uint32_t)table->rows.count - 1, first);
    for (enum side side = BASELINE; side < SIDE_COUNT; side++) {
        uint64_t cost = difference->costs[side];
        cells[side] = (struct cell){true, .number = cost};
        cells[PERCENTS + side] = (struct cell){true, .real = percent_of(cost, whole[side])};
        cells[SAMPLES + side] =
            (struct cell){difference->has_samples, .number = difference->samples[side]};
    }
    double change = difference_percent(difference);
    cells[DIFFERENCE_DIFFERENCE] = (struct cell){true, .real = difference_amount(difference)};
    cells[CHANGE] = (struct cell){true, .real = change};
    cells[NOISE] = (struct cell){true, .number = (uint64_t)fmin(difference->noise, 0x1p63)};
    cells[SIGNIFICANT] = (struct cell){true, .number = difference->is_significant};
}

uint64_t difference_size(const struct difference *difference)
{
    uint64_t a = difference->costs[BASELINE], b = difference->costs[CANDIDATE];
    return MAX(a, b) - MIN(a, b);
}
