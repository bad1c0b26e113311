#include "query/difference_tasks.h"

#include "query/difference_columns.h"
#include "query/noise.h"

struct task_name {
    const char *name, *kind;
};

struct task_ledger {
    struct ledger ledger; /* whose samples are the numbers of tasks */
    VECTOR(struct task_name) names;
    struct string_pool texts;
    struct map rows; /* plus one */
};

static void task_ledger_cleanup(struct task_ledger *tasks)
{
    ledger_cleanup(&tasks->ledger);
    vector_free(&tasks->names);
    string_pool_cleanup(&tasks->texts);
    map_cleanup(&tasks->rows);
}

static const struct cell *cell_named(const struct table *table, uint32_t row, const char *key)
{
    size_t column = 0;
    while (!text_equal(table->columns.items[column].key, key))
        column++;
    return table_cell(table, row, column);
}

static struct error *add_run(struct task_ledger *tasks, struct comparison *comparison,
                             const struct compared_run *run)
{
    SCOPED(table) struct table own = {0};
    SCOPED(warning_list) warning_list warnings = {0};
    TRY(report_tasks(&(struct question){.view = &run->view, .warnings = &warnings}, &own));
    comparison_take_warnings(comparison, run, &warnings);
    for (uint32_t row = 0; row < own.rows.count; row++) {
        struct task_name task = {
            cell_named(&own, row, "task")->text,
            string_pool_intern(&tasks->texts, cell_named(&own, row, "kind")->text)};
        uint64_t key = hash_pair((uintptr_t)string_pool_intern(&tasks->texts, task.name),
                                 (uintptr_t)task.kind);
        if (!map_get(&tasks->rows, key)) {
            vector_push(&tasks->names, task);
            map_put(&tasks->rows, key, tasks->names.count);
        }
        ledger_row(&tasks->ledger, map_get(&tasks->rows, key) - 1)[run - comparison->runs.items] =
            (struct amount){cell_named(&own, row, "total_time")->number,
                            cell_named(&own, row, "count")->number};
    }
    return NULL;
}

struct error *compare_tasks(struct comparison *comparison, const key_list *keys,
                            struct table *table)
{
    (void)keys;
    SCOPED(task_ledger) struct task_ledger tasks = {.ledger.run_count = comparison->runs.count};
    FOR_EACH (run, &comparison->runs)
        TRY(add_run(&tasks, comparison, run));
    uint64_t whole[SIDE_COUNT] = {0};
    for (size_t at = 0; at < tasks.ledger.amounts.count; at++) {
        enum side side = comparison->runs.items[at % comparison->runs.count].side;
        whole[side] += tasks.ledger.amounts.items[at].cost / comparison->run_counts[side];
    }
    struct noise_model model = {(double)whole[BASELINE] + (double)whole[CANDIDATE],
                                .is_measured = true};
    table_add_difference(table, "", COLUMN_DURATION);
    size_t counts = table_add_column(table, "baseline_count", "Count", COLUMN_COUNT, IN_ALL);
    table_add_column(table, "candidate_count", "Now", COLUMN_COUNT, IN_ALL);
    size_t kind = table_add_column(table, "kind", "Kind", COLUMN_TEXT, IN_ALL),
           name = table_add_column(table, "task", "Task", COLUMN_TEXT, IN_ALL);
    for (size_t id = 0; id < tasks.names.count; id++) {
        struct difference difference =
            difference_of_part(comparison, &model, ledger_row(&tasks.ledger, id));
        difference.has_samples = false;
        table_add_row(table, NO_ROW, difference_size(&difference));
        table_set_difference(table, 0, &difference, whole);
        for (size_t side = 0; side < SIDE_COUNT; side++)
            table_set_number(table, counts + side, difference.samples[side]);
        table_set_text(table, kind, arena_text(&table->arena, tasks.names.items[id].kind));
        table_set_text(table, name, tasks.names.items[id].name);
    }
    return NULL;
}
