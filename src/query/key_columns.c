#include "query/key_columns.h"

#include "profile/lacks.h"
#include "query/keys.h"

static const struct column fields[FIELD_END] = {
    {.key = "function", "Function", COLUMN_FUNCTION, IN_ALL},
    {.key = "module", "Module", COLUMN_TEXT, IN_ALL},
    {.key = "process", "Process", COLUMN_TEXT, IN_ALL},
    {.key = "pid", "PID", COLUMN_ID, IN_ALL},
    {.key = "thread", "Thread", COLUMN_TEXT, IN_ALL},
    {.key = "tid", "TID", COLUMN_ID, IN_ALL},
    {.key = "cpuid", "CPU", COLUMN_ID, IN_ALL},
    {.key = "source_file", "Source File", COLUMN_TEXT, IN_ALL},
    {.key = "source_line", "Line", COLUMN_ID, IN_DATA},
    {.key = "place", "Source Line", COLUMN_TEXT, IN_TEXT},
    {.key = "source_path", "Source Path", COLUMN_TEXT, IN_DATA},
    {.key = "address", "Address", COLUMN_ADDRESS, IN_ALL},
    {.key = "task", "Task", COLUMN_TEXT, IN_ALL},
    {.key = "wait_kind", "Kind", COLUMN_TEXT, IN_ALL},
    {.key = "wait_object", "Object", COLUMN_TEXT, IN_ALL},
    {.key = "waker", "Woken By", COLUMN_FUNCTION, IN_ALL},
};

/* A key's own fields, then those that help to read it. */
static const struct {
    enum key_field own[5], context[3];
} key_fields[KEY_COUNT] = {
    [KEY_FUNCTION] = {{FIELD_FUNCTION, FIELD_END}, {FIELD_MODULE, FIELD_END}},
    [KEY_MODULE] = {{FIELD_MODULE, FIELD_END}, {FIELD_END}},
    [KEY_PROCESS] = {{FIELD_PROCESS, FIELD_PID, FIELD_END}, {FIELD_END}},
    [KEY_THREAD] = {{FIELD_THREAD, FIELD_TID, FIELD_END}, {FIELD_PROCESS, FIELD_PID, FIELD_END}},
    [KEY_CPU] = {{FIELD_CPU, FIELD_END}, {FIELD_END}},
    [KEY_SOURCE_FILE] = {{FIELD_FILE, FIELD_PATH, FIELD_END}, {FIELD_MODULE, FIELD_END}},
    [KEY_SOURCE_LINE] = {{FIELD_FILE, FIELD_LINE, FIELD_PLACE, FIELD_PATH, FIELD_END},
                         {FIELD_FUNCTION, FIELD_MODULE, FIELD_END}},
    [KEY_ADDRESS] = {{FIELD_ADDRESS, FIELD_END}, {FIELD_FUNCTION, FIELD_MODULE, FIELD_END}},
    [KEY_TASK] = {{FIELD_TASK, FIELD_END}, {FIELD_END}},
    [KEY_WAIT_KIND] = {{FIELD_WAIT_KIND, FIELD_END}, {FIELD_END}},
    [KEY_WAIT_OBJECT] = {{FIELD_WAIT_OBJECT, FIELD_END}, {FIELD_END}},
    [KEY_WAKER] = {{FIELD_WAKER, FIELD_END}, {FIELD_END}},
};

void key_layout_add(struct table *table, struct key_layout *layout, const enum key_field *field)
{
    for (; *field != FIELD_END; field++) {
        if (!layout->columns[*field]) {
            layout->columns[*field] = table->columns.count;
            vector_push(&table->columns, fields[*field]);
        }
    }
}

struct key_layout key_layout_of(struct table *table, const key_list *keys)
{
    struct key_layout layout = {0};
    FOR_EACH (key, keys)
        key_layout_add(table, &layout, key_fields[*key].own);
    FOR_EACH (key, keys)
        key_layout_add(table, &layout, key_fields[*key].context);
    if (layout.columns[FIELD_PLACE])
        table->columns.items[layout.columns[FIELD_FILE]].formats = IN_DATA;
    if (!layout.columns[FIELD_MODULE])
        layout.columns[FIELD_MODULE] =
            table_add_column(table, "module", "Module", COLUMN_TEXT, IN_JSON);
    return layout;
}

static struct cell text_cell(const char *text)
{
    return (struct cell){text != NULL, .text = text};
}

static struct cell number_cell(bool is_set, uint64_t number)
{
    return (struct cell){is_set, .number = number};
}

static struct cell field_cell(struct table *table, const struct profile *profile,
                              const struct group *group, enum key_field field)
{
    struct key_facts facts = key_facts_of(profile, group->tally);
    const char *file = facts.source_path ? path_base_name(facts.source_path) : NULL;
    bool has_line = file && facts.frame->line;
    switch (field) {
    case FIELD_FUNCTION:
        return text_cell(group->mixes_functions ? NULL : facts.function->name);
    case FIELD_MODULE:
        return text_cell(group->mixes_modules ? NULL : facts.module->name);
    case FIELD_PROCESS:
        return text_cell(facts.process->name);
    case FIELD_PID:
        return number_cell(facts.process->pid || !profile_is_made(profile), facts.process->pid);
    case FIELD_THREAD:
        return text_cell(facts.thread->name);
    case FIELD_TID:
        return number_cell(facts.thread->tid || !profile_is_made(profile), facts.thread->tid);
    case FIELD_CPU:
        return number_cell(group->tally->cpu != CPU_UNKNOWN, group->tally->cpu);
    case FIELD_FILE:
        return text_cell(file);
    case FIELD_LINE:
        return number_cell(has_line, facts.frame->line);
    case FIELD_PLACE:
        return text_cell(has_line ? arena_printf(&table->arena, "%s:%u", file, facts.frame->line)
                                  : NULL);
    case FIELD_PATH:
        return text_cell(facts.source_path);
    case FIELD_ADDRESS:
        return number_cell(!profile_lacks(profile, LACKS_ADDRESSES), facts.location->address);
    case FIELD_WAIT_KIND:
        return text_cell(facts.wait_kind);
    case FIELD_WAIT_OBJECT:
        return text_cell(facts.wait_object);
    case FIELD_WAKER:
        return text_cell(facts.waker ? facts.waker->name : NULL);
    default:
        return text_cell(group->tally->task);
    }
}

void key_layout_fill(struct table *table, uint32_t row, const struct key_layout *layout,
                     const struct profile *profile, const struct group *group)
{
    if (!group->mixes_functions)
        table->rows.items[row].function =
            (uint32_t)(key_facts_of(profile, group->tally).function - profile->functions.items);
    for (enum key_field field = 0; field < FIELD_END; field++)
        if (layout->columns[field])
            *table_cell(table, row, layout->columns[field]) =
                field_cell(table, profile, group, field);
}
