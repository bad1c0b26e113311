/* The command line's table of differences, narrowed as the page asks. */
#include "formats/report_data.h"
#include "formats/table_data.h"
#include "query/arrange.h"
#include "server/comparers.h"
#include "server/sink.h"

#include <math.h>

struct differences {
    struct comparison *comparison;
    struct table table;
    warning_list warnings; /* of this grouping alone */
    size_t row_count;      /* before the limit */
    double largest;
};

static void differences_cleanup(struct differences *differences)
{
    table_cleanup(&differences->table);
    warning_list_cleanup(&differences->warnings);
}

static bool names_rows(const struct column *column)
{
    return column->formats & IN_TEXT &&
           (column_is_text(column) || column->type == COLUMN_ID || column->type == COLUMN_ADDRESS);
}

static bool is_wanted(const struct table *table, uint32_t row, const char *search,
                      bool needs_significance)
{
    bool is_found = !search;
    FOR_EACH (column, &table->columns) {
        const struct cell *cell = table_cell(table, row, (size_t)(column - table->columns.items));
        if (needs_significance && text_equal(column->key, "significant") && !cell->number)
            return false;
        if (!is_found && names_rows(column) && column_is_text(column) && cell->is_set)
            is_found = strcasestr(cell->text, search);
    }
    return is_found;
}

/* The comparison is kept for later questions, so it must not keep this one's warnings. */
static struct error *make_table(struct differences *differences, const key_list *keys)
{
    size_t kind;
    TRY(CHOOSE("report", "hotspots", report_kinds, &kind));
    warning_list *warnings = &differences->comparison->warnings;
    size_t own_count = warnings->count;
    struct error *error =
        comparison_table(differences->comparison, &report_kinds[kind], keys, &differences->table);
    for (size_t at = own_count; at < warnings->count; at++)
        vector_push(&differences->warnings, warnings->items[at]);
    warnings->count = own_count;
    return error;
}

/* The page shows and sorts by what a terminal would, such as a line with its file's name. */
static struct error *arrange(const struct exchange *exchange, struct table *table)
{
    SCOPED(vector) u32_vector formats = {0};
    FOR_EACH (column, &table->columns) {
        vector_push(&formats, column->formats);
        column->formats |= names_rows(column) ? IN_JSON : 0;
    }
    TRY(table_arrange(table,
                      &(struct arrangement){.sort_column = exchange_text(exchange, "sort"),
                                            .is_ascending = exchange_flag(exchange, "ascending")}));
    for (size_t index = 0; index < formats.count; index++)
        table->columns.items[index].formats = formats.items[index];
    return NULL;
}

static struct error *differences_open(struct differences *differences,
                                      const struct exchange *exchange, struct pairing *pairing)
{
    const char *grouping = exchange_text(exchange, "group-by"),
               *search = exchange_text(exchange, "search");
    bool needs_significance = exchange_flag(exchange, "significant");
    SCOPED(vector) key_list keys = {0};
    uint64_t limit = UINT32_MAX;
    TRY(key_list_parse(&keys, grouping ? grouping : ""));
    TRY(exchange_number(exchange, "limit", UINT32_MAX, &limit));
    TRY(pairing_comparison(pairing, view_detail_for(&keys), &differences->comparison));
    TRY(make_table(differences, &keys));
    struct table *table = &differences->table;
    TRY(arrange(exchange, table));
    FOR_EACH (row, &table->order) {
        differences->largest =
            fmax(differences->largest, fabs(table_cell(table, *row, DIFFERENCE_DIFFERENCE)->real));
        if (is_wanted(table, *row, search, needs_significance))
            table->order.items[differences->row_count++] = *row;
    }
    table->order.count = (size_t)MIN(differences->row_count, limit ? limit : UINT32_MAX);
    table->omitted_rows = differences->row_count - table->order.count;
    return NULL;
}

static bool has_cells(const struct table *table, size_t column)
{
    for (uint32_t row = 0; row < table->rows.count; row++)
        if (table_cell(table, row, column)->is_set)
            return true;
    return false;
}

struct error *compare_table(struct exchange *exchange, struct pairing *pairing)
{
    SCOPED(differences) struct differences differences = {0};
    TRY(differences_open(&differences, exchange, pairing));
    struct table *table = &differences.table;
    json_t *columns = json_array();
    FOR_EACH (column, &table->columns) {
        if (!names_rows(column))
            continue;
        column->formats |= IN_JSON;
        if (!json_array_size(columns) || has_cells(table, (size_t)(column - table->columns.items)))
            json_array_append_new(
                columns, json_pack("{s:s, s:s}", "key", column->key, "title", column->title));
    }
    SCOPED(json)
    json_t *members = json_pack("{s:o, s:I, s:o, s:o}", "columns", columns, "row_count",
                                (json_int_t)differences.row_count, "largest",
                                json_amount(differences.comparison, differences.largest),
                                "concerns", json_concerns(&differences.warnings));
    struct sink sink = {0};
    TRY(sink_open(&sink));
    report_write_object(sink.file, members, "rows", table);
    return sink_reply(&sink, exchange, JSON_TYPE);
}

struct error *compare_export(struct exchange *exchange, struct pairing *pairing)
{
    static const char *const formats[] = {"csv", "json", NULL};
    const char *format = exchange_text(exchange, "format");
    size_t is_json;
    if (!format)
        return error_usage("the parameter 'format' is missing");
    TRY(CHOOSE("report format", format, formats, &is_json));
    SCOPED(differences) struct differences differences = {0};
    TRY(differences_open(&differences, exchange, pairing));
    SCOPED(verdict) struct verdict verdict = {0};
    TRY(read_verdict(exchange, differences.comparison, &verdict));
    SCOPED(json) json_t *members = comparison_json(differences.comparison, &verdict);
    SCOPED(json) json_t *warnings = json_warnings(&differences.warnings);
    json_array_extend(json_object_get(members, "warnings"), warnings);
    struct sink sink = {0};
    TRY(sink_open(&sink));
    if (is_json)
        report_write_object(sink.file, members, "rows", &differences.table);
    else
        table_write_csv(sink.file, &differences.table, ',');
    return sink_reply(&sink, exchange, is_json ? JSON_TYPE : CSV_TYPE);
}
