/* Who waits for what, where, and who ends the wait. */
#include "profile/lacks.h"
#include "query/key_columns.h"
#include "query/keys.h"
#include "query/reports.h"
#include "query/waits.h"

static const enum group_key part_keys[] = {KEY_FUNCTION, KEY_SOURCE_LINE, KEY_WAIT_KIND,
                                           KEY_WAIT_OBJECT};

enum { TIME_COLUMN, SHARE_COLUMN, COUNT_COLUMN };

static void add_cost_columns(struct table *table)
{
    static const struct column columns[] = {
        [TIME_COLUMN] = {"wait_time", "Wait Time", COLUMN_NANOSECONDS, IN_ALL, .form = FORM_VALUES},
        [SHARE_COLUMN] = {"percent", "Share", COLUMN_PERCENT, IN_ALL, .form = FORM_PERCENT},
        [COUNT_COLUMN] = {"wait_count", "Waits", COLUMN_COUNT, IN_ALL, .form = FORM_SAMPLES},
    };
    FOR_EACH_IN_ARRAY (column, columns)
        vector_push(&table->columns, *column);
}

static uint32_t add_row(struct table *table, const struct view *view, const struct wait_row *row)
{
    bool is_by_count = view->weight == view->stalls + WAIT_COUNT;
    uint64_t weight = is_by_count ? row->count : row->time_ns,
             total = view->total[view->stalls + (is_by_count ? WAIT_COUNT : WAIT_TIME)];
    uint32_t id = table_add_row(table, NO_ROW, weight);
    table_set_number(table, TIME_COLUMN, row->time_ns);
    table_set_number(table, COUNT_COLUMN, row->count);
    *table_cell(table, id, SHARE_COLUMN) = (struct cell){true, .real = percent_of(weight, total)};
    return id;
}

/* Where the keys leave open what was waited for or where, a row names its longest part. */
static size_t add_longest_columns(struct table *table)
{
    static const char group[] = "longest";
    static const struct column columns[] = {
        {"longest", "Longest Part", COLUMN_TEXT, .formats = IN_TEXT},
        {"wait_time", "Its Time", COLUMN_NANOSECONDS, IN_ALL, .group = group},
        {"wait_kind", "Kind", COLUMN_TEXT, IN_DATA, .group = group},
        {"wait_object", "Object", COLUMN_TEXT, IN_DATA, .group = group},
        {"function", "Function", COLUMN_FUNCTION, IN_DATA, .group = group},
        {"source_file", "Source File", COLUMN_TEXT, IN_DATA, .group = group},
        {"source_line", "Line", COLUMN_ID, IN_DATA, .group = group},
    };
    FOR_EACH_IN_ARRAY (column, columns)
        vector_push(&table->columns, *column);

    return table->columns.count - COUNT_OF(columns);
}

static void set_longest(struct table *table, size_t column, const struct profile *profile,
                        const struct wait_row *part)
{
    struct key_facts facts = key_facts_of(profile, part->tally);
    SCOPED(heap) char *text = wait_describe(profile, part->tally);
    table_set_text(table, column++, arena_printf(&table->arena, "%s", text));
    table_set_number(table, column++, part->time_ns);
    table_set_text(table, column++, part->kind);
    table_set_text(table, column++, part->object);
    table_set_text(table, column++, facts.function->name);
    table_set_text(table, column++, facts.source_path ? path_base_name(facts.source_path) : NULL);
    if (facts.frame->line)
        table_set_number(table, column, facts.frame->line);
}

static uint64_t hash_keys(const struct profile *profile, const struct tally *tally,
                          const key_list *keys)
{
    uint64_t hash = 1;
    FOR_EACH (key, keys)
        hash = hash_pair(hash, key_id(profile, tally, *key));
    return hash;
}

/* The keys, then those of a part that they lack. */
static key_list finer_keys(const key_list *keys)
{
    key_list finer = {0};
    FOR_EACH (key, keys)
        vector_push(&finer, *key);
    FOR_EACH_IN_ARRAY (key, part_keys)
        if (!key_list_has(&finer, *key))
            vector_push(&finer, *key);
    return finer;
}

static void add_waits(struct table *table, const struct view *view, const key_list *keys)
{
    const struct profile *profile = view->profile;
    SCOPED(vector) key_list finer = finer_keys(keys);
    SCOPED(vector)
    wait_rows rows = wait_rows_by(view, keys->items, keys->count),
              parts = wait_rows_by(view, finer.items, finer.count);
    SCOPED(map) struct map longest = {0};
    for (size_t part = parts.count; part--;)
        map_put_pointer(&longest, hash_keys(profile, parts.items[part].tally, keys),
                        &parts.items[part]);
    add_cost_columns(table);
    struct key_layout layout = key_layout_of(table, keys);
    if (!key_list_has(keys, KEY_MODULE))
        table->columns.items[layout.columns[FIELD_MODULE]].formats &= IN_DATA;
    size_t longest_columns = finer.count > keys->count ? add_longest_columns(table) : 0;
    size_t waker = layout.columns[FIELD_WAKER]
                       ? 0
                       : table_add_column(table, "waker", "Woken By", COLUMN_FUNCTION, IN_DATA);
    FOR_EACH (row, &rows) {
        uint32_t id = add_row(table, view, row);
        key_layout_fill(table, id, &layout, profile, &row->group);
        if (longest_columns)
            set_longest(table, longest_columns, profile,
                        map_get_pointer(&longest, hash_keys(profile, row->tally, keys)));
        if (waker && row->waker) {
            table->columns.items[waker].formats = IN_ALL;
            table_set_text(table, waker, profile->functions.items[row->waker].name);
        }
    }
}

struct error *report_waits(const struct question *question, struct table *table)
{
    if (!question->view->stalls && profile_is_made(question->view->profile))
        return error_new("%s was imported from a format that has no waits; 'sonde collect "
                         "threading' records them",
                         question->result_directory);
    if (!question->view->stalls)
        return error_new("%s is a %s result, which has no waits; 'sonde collect threading' "
                         "records them",
                         question->result_directory,
                         profile_property(question->view->profile, "analysis"));
    enum group_key by_function = KEY_FUNCTION;
    add_waits(table, question->view,
              question->keys.count ? &question->keys : &(key_list){&by_function, 1, 0});
    return NULL;
}

void report_top_waits(const struct view *view, struct table *table)
{
    SCOPED(vector) key_list keys = finer_keys(&(key_list){0});
    add_waits(table, view, &keys);
}
