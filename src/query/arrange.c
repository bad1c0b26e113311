#include "query/arrange.h"

#include "query/choice.h"
#include "query/podium.h"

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

/* What rows are usually compared by, copied so that sorting need not reach into the table. */
struct entry {
    uint64_t weight;
    uint32_t row, list;
};

static int heaviest_first(const struct entry *a, const struct entry *b)
{
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->row, b->row);
}

static int sibling_compare(const void *left, const void *right, void *context)
{
    const struct sorting *sorting = context;
    const struct table *table = sorting->table;
    const struct entry *a = left, *b = right;
    if (a->list != b->list)
        return COMPARE(a->list, b->list);
    if (!sorting->column)
        return table->is_listing ? COMPARE(a->row, b->row) : heaviest_first(a, b);
    size_t index = (size_t)(sorting->column - table->columns.items);
    const struct cell *first = table_cell(table, a->row, index),
                      *second = table_cell(table, b->row, index);
    /* Either way round, a metric's extremes would otherwise be the rows with hardly a sample. */
    if (sorting->column->type == COLUMN_METRIC && doubt_of(first) != doubt_of(second))
        return doubt_of(first) - doubt_of(second);
    int order = cell_compare(sorting->column, first, second);
    return order ? order * sorting->direction : heaviest_first(a, b);
}

/* The rows by parent. Family 0 has those without one, and family N + 1 the children of row N. */
struct families {
    struct entry *entries;
    uint32_t *starts;
};

static struct families families_of(const struct table *table, const u32_vector *rows)
{
    struct families families = {xcalloc(rows->count, sizeof(struct entry)),
                                xcalloc(table->rows.count + 2, sizeof(uint32_t))};
    FOR_EACH (row, rows)
        families.starts[(uint32_t)(table->rows.items[*row].parent + 1)]++;
    for (size_t family = 1; family < table->rows.count + 2; family++)
        families.starts[family] += families.starts[family - 1];
    for (size_t at = rows->count; at--;) {
        const struct row *row = &table->rows.items[rows->items[at]];
        families.entries[--families.starts[(uint32_t)(row->parent + 1)]] =
            (struct entry){row->weight, rows->items[at], row->list};
    }
    return families;
}

/* Without recursion, since a tree is as deep as the deepest stack. */
static void walk_depth_first(struct table *table, const u32_vector *rows, struct sorting *sorting)
{
    struct families families = families_of(table, rows);
    SCOPED(vector) u32_vector waiting = {0};
    for (uint32_t family = 0;;) {
        struct entry *children = families.entries + families.starts[family];
        size_t count = families.starts[family + 1] - families.starts[family];
        if (count > 1)
            qsort_r(children, count, sizeof *children, sibling_compare, sorting);
        while (count--) {
            __builtin_prefetch(&families.starts[children[count].row + 1]);
            vector_push(&waiting, children[count].row);
        }
        if (!waiting.count)
            break;
        vector_push(&table->order, waiting.items[--waiting.count]);
        family = *vector_last(&table->order) + 1;
    }
    free(families.entries);
    free(families.starts);
}

static void keep_first_rows(struct table *table, size_t limit)
{
    size_t seen = 0, kept = 0;
    if (table->order.count <= limit)
        return;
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
    /* A parent weighs no less than its child and comes before it, so the rest stays a tree. */
    SCOPED(podium)
    struct podium podium = {.limit = table->is_tree && table->rows.count > limit ? limit : 0};
    FOR_EACH (row, &table->rows)
        podium_offer(&podium, row->weight);
    for (uint32_t row = 0; row < table->rows.count; row++)
        if (podium_admits(&podium, table->rows.items[row].weight))
            vector_push(&rows, row);
    table->omitted_rows += podium.refused;
    walk_depth_first(table, &rows, sorting);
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
