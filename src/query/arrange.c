#include "query/arrange.h"

#include "query/choice.h"

#include <strings.h>

static struct error *find_column(const struct table *table, const char *name, size_t *index)
{
    SCOPED(string_list) string_list keys = {0};
    SCOPED(heap) char *key = xstrdup(name);
    for (char *at = key; (at = strpbrk(at, "- "));)
        *at = '_';
    FOR_EACH (column, &table->columns) {
        *index = (size_t)(column - table->columns.items);
        SCOPED(heap)
        char *header = column->group ? xasprintf("%s.%s", column->group, column->key) : NULL;
        if (column->formats & IN_DATA &&
            (strcasecmp(column->key, key) == 0 || strcasecmp(column->key, name) == 0 ||
             (header && strcasecmp(header, name) == 0)))
            return NULL;
        if (column->formats & IN_DATA)
            string_list_add_once(&keys, column->key);
    }
    return choice_error("column", name, &keys);
}

struct sorting {
    const struct table *table;
    const struct column *column;
    int direction;
};

static int cell_compare(const struct column *column, const struct cell *a, const struct cell *b)
{
    if (!a->is_set || !b->is_set)
        return a->is_set - b->is_set;
    if (column_is_text(column))
        return strcmp(a->text, b->text);
    return column_is_real(column) ? COMPARE(a->real, b->real) : COMPARE(a->number, b->number);
}

static int doubt_of(const struct cell *cell)
{
    return cell->is_set ? cell->is_uncertain : 2;
}

static int heaviest_first(const void *left, const void *right, void *context)
{
    const struct row *rows = ((const struct sorting *)context)->table->rows.items;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return rows[a].weight != rows[b].weight ? COMPARE(rows[b].weight, rows[a].weight)
                                            : COMPARE(a, b);
}

static int sibling_compare(const void *left, const void *right, void *context)
{
    const struct sorting *sorting = context;
    const struct table *table = sorting->table;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    if (table->rows.items[a].list != table->rows.items[b].list)
        return table->rows.items[a].list - table->rows.items[b].list;
    if (!sorting->column)
        return table->is_listing ? COMPARE(a, b) : heaviest_first(left, right, context);
    size_t index = (size_t)(sorting->column - table->columns.items);
    const struct cell *first = table_cell(table, a, index), *second = table_cell(table, b, index);
    /* Either way round, a metric's extremes would otherwise be the rows with hardly a sample. */
    if (sorting->column->type == COLUMN_METRIC && doubt_of(first) != doubt_of(second))
        return doubt_of(first) - doubt_of(second);
    int order = cell_compare(sorting->column, first, second);
    return order ? order * sorting->direction : heaviest_first(left, right, context);
}

static void sort_rows(u32_vector *rows, struct sorting *sorting,
                      int (*compare)(const void *, const void *, void *))
{
    if (rows->count > 1)
        qsort_r(rows->items, rows->count, sizeof *rows->items, compare, sorting);
}

/* Without recursion, since a tree is as deep as the deepest stack. */
static void walk_depth_first(struct table *table, const u32_vector *sorted)
{
    size_t count = table->rows.count;
    SCOPED(heap) uint32_t *first_child = xreallocarray(NULL, count + 1, sizeof *first_child);
    SCOPED(heap) uint32_t *next_sibling = xreallocarray(NULL, count + 1, sizeof *next_sibling);
    memset(first_child, 0xff, (count + 1) * sizeof *first_child);
    for (size_t i = sorted->count; i--;) {
        uint32_t row = sorted->items[i];
        uint32_t *first = &first_child[MIN(table->rows.items[row].parent, count)];
        next_sibling[row] = *first;
        *first = row;
    }
    for (uint32_t row = first_child[count]; row != NO_ROW;) {
        vector_push(&table->order, row);
        uint32_t next = first_child[row];
        for (; next == NO_ROW && row != NO_ROW; row = table->rows.items[row].parent)
            next = next_sibling[row];
        row = next;
    }
}

static void keep_first_rows(struct table *table, size_t limit)
{
    size_t seen = 0, kept = 0;
    FOR_EACH (row, &table->order) {
        seen += !table->rows.items[*row].list;
        kept += seen <= limit;
    }
    table->order.count = kept;
    table->omitted_rows += seen - MIN(seen, limit);
}

static void order_rows(struct table *table, struct sorting *sorting, size_t limit)
{
    SCOPED(vector) u32_vector rows = {0};
    for (uint32_t row = 0; row < table->rows.count; row++)
        vector_push(&rows, row);
    /* A parent weighs no less than its child and comes before it, so the rest stays a tree. */
    if (table->is_tree && rows.count > limit) {
        sort_rows(&rows, sorting, heaviest_first);
        table->omitted_rows += rows.count - limit;
        rows.count = limit;
    }
    sort_rows(&rows, sorting, sibling_compare);
    walk_depth_first(table, &rows);
    keep_first_rows(table, limit);
}

static void show_form(struct table *table, enum cost_form form)
{
    FOR_EACH (column, &table->columns) {
        if (column->form && column->form != form)
            column->formats &= IN_JSON;
        else if (column->form && form != FORM_VALUES)
            column->formats = IN_ALL;
    }
}

static struct error *pick_columns(struct table *table, const string_list *names)
{
    SCOPED(heap) bool *is_picked = xcalloc(table->columns.count + 1, sizeof *is_picked);
    FOR_EACH (name, names) {
        size_t index = 0;
        TRY(find_column(table, *name, &index));
        is_picked[index] = true;
    }
    for (size_t index = 0; index < table->columns.count; index++) {
        table->columns.items[index].formats = is_picked[index] ? IN_ALL : 0;
        table->columns.items[index].dispensability = 0;
    }
    table->footnote = NULL;
    return NULL;
}

struct error *table_arrange(struct table *table, const struct arrangement *arrangement)
{
    struct sorting sorting = {table, .direction = arrangement->is_ascending ? 1 : -1};
    if (arrangement->sort_column) {
        size_t index = 0;
        TRY(find_column(table, arrangement->sort_column, &index));
        sorting.column = &table->columns.items[index];
    }
    order_rows(table, &sorting, arrangement->limit ? arrangement->limit : SIZE_MAX);
    if (arrangement->columns.count)
        return pick_columns(table, &arrangement->columns);
    if (arrangement->form)
        show_form(table, arrangement->form);
    return NULL;
}
