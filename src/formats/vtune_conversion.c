#include "formats/vtune_conversion.h"

#define UNKNOWN "[Unknown]"

static const struct field {
    const char *key, *title;
    enum derivation derivation;
    enum group_key names; /* the grouping that puts it first; KEY_COUNT for none */
} fields[] = {
    {"function", "Function", SHORT_NAME, KEY_FUNCTION},
    {"module", "Module", OR_UNKNOWN, KEY_MODULE},
    {"process", "Process", OR_UNKNOWN, KEY_PROCESS},
    {"thread", "Thread", THREAD_WITH_ID, KEY_THREAD},
    {"tid", "TID", AS_IS, KEY_COUNT},
    {"pid", "PID", AS_IS, KEY_COUNT},
    {"cpuid", "Logical Core", AS_IS, KEY_CPU},
    {"source_file", "Source File", OR_UNKNOWN, KEY_SOURCE_FILE},
    {"source_file", "Source File", OR_UNKNOWN, KEY_SOURCE_LINE},
    {"source_line", "Source Line", AS_IS, KEY_SOURCE_LINE},
    {"source_path", "Source File Path", OR_UNKNOWN, KEY_COUNT},
    {"address", "Address", AS_IS, KEY_ADDRESS},
    {"task", "Task Type", AS_IS, KEY_TASK},
    {"wait_kind", "Sync Object Type", AS_IS, KEY_WAIT_KIND},
    {"wait_object", "Sync Object", AS_IS, KEY_WAIT_OBJECT},
    {"waker", "Woken By", AS_IS, KEY_WAKER},
};

size_t column_called(const struct table *table, const char *key)
{
    FOR_EACH (column, &table->columns)
        if (column->formats & IN_CSV && text_equal(column->key, key))
            return (size_t)(column - table->columns.items);
    return NO_SOURCE;
}

void conversion_add_column(struct conversion *work, const char *title, struct origin origin)
{
    if (origin.column == NO_SOURCE || column_called(work->table, title) != NO_SOURCE)
        return;
    struct column column = work->source->columns.items[origin.column];
    column.key = column.title = title;
    column.formats = IN_ALL;
    column.type = origin.derivation == AS_SHARE         ? COLUMN_PERCENT
                  : origin.derivation == FUNCTION_START ? COLUMN_ADDRESS
                                                        : column.type;
    if (origin.derivation == LESS_OTHER && !column_is_real(&column))
        column.type = column.type == COLUMN_COUNT ? COLUMN_COUNT_CHANGE : COLUMN_TIME_CHANGE;
    vector_push(&work->table->columns, column);
    vector_push(&work->origins, origin);
}

void conversion_add_field(struct conversion *work, const char *title, const char *key,
                          enum derivation derivation)
{
    conversion_add_column(
        work, title, (struct origin){column_called(work->source, key), .derivation = derivation});
}

bool conversion_add_keys(struct conversion *work)
{
    enum group_key by_function = KEY_FUNCTION;
    const key_list *asked = &work->layout->question->keys;
    key_list keys = asked->count ? *asked : (key_list){&by_function, 1, 0};
    FOR_EACH (key, &keys)
        FOR_EACH_IN_ARRAY (field, fields)
            if (field->names == *key)
                conversion_add_field(work, field->title, field->key, field->derivation);
    return key_list_has(&keys, KEY_FUNCTION);
}

void conversion_add_context(struct conversion *work)
{
    FOR_EACH_IN_ARRAY (field, fields)
        conversion_add_field(work, field->title, field->key, field->derivation);
}

static struct cell text_cell(const char *text)
{
    return (struct cell){true, .text = text && *text ? text : UNKNOWN};
}

/* `cell` stands for the one that the row has in the origin's column. */
static struct cell derive(struct conversion *work, uint32_t row, struct origin origin,
                          struct cell cell)
{
    const struct profile *profile = work->view->profile;
    /* A difference's rows come from several profiles. */
    bool has_function = row != NO_ROW && !work->layout->comparison;
    const struct profile_function *function =
        &profile->functions.items[has_function ? work->source->rows.items[row].function : 0];
    struct arena *arena = &work->table->arena;
    switch (origin.derivation) {
    case OR_UNKNOWN:
        return text_cell(cell.text);
    case SHORT_NAME:
        return text_cell(cell.is_set ? vtune_function_name(arena, cell.text) : NULL);
    case THREAD_WITH_ID: {
        size_t column = column_called(work->source, "tid");
        const struct cell *id = column == NO_SOURCE ? NULL : table_cell(work->source, row, column);
        return text_cell(id && id->is_set
                             ? arena_printf(arena, "%s (TID: %u)", text_cell(cell.text).text,
                                            (unsigned)id->number)
                             : cell.text);
    }
    case FUNCTION_FILE:
        return text_cell(function->file ? path_base_name(profile->files.items[function->file].path)
                                        : NULL);
    case FUNCTION_START:
        return (struct cell){true, .number = function->address};
    case AS_SHARE: {
        size_t index = work->source->columns.items[origin.column].source;
        return (struct cell){cell.is_set,
                             .real = percent_of(cell.number, work->view->total[index])};
    }
    case LESS_OTHER: {
        const struct cell *other = table_cell(work->source, row, origin.other);
        return (struct cell){cell.is_set && other->is_set,
                             .real = column_is_real(&work->source->columns.items[origin.column])
                                         ? cell.real - other->real
                                         : (double)cell.number - (double)other->number};
    }
    default:
        return cell;
    }
}

uint32_t conversion_add_row(struct conversion *work, uint32_t parent, uint64_t weight, uint32_t row,
                            const struct cell *costs)
{
    uint32_t added = table_add_row(work->table, parent, weight);
    for (size_t index = 0; index < work->origins.count; index++) {
        struct origin origin = work->origins.items[index];
        struct cell cell = costs && work->source->columns.items[origin.column].form
                               ? costs[origin.column]
                           : row == NO_ROW ? (struct cell){0}
                                           : *table_cell(work->source, row, origin.column);
        *table_cell(work->table, added, index) = derive(work, row, origin, cell);
    }
    return added;
}

void conversion_copy_rows(struct conversion *work, uint32_t root)
{
    uint32_t first = (uint32_t)work->table->rows.count;
    for (uint32_t id = 0; id < work->source->rows.count; id++) {
        const struct row *row = &work->source->rows.items[id];
        conversion_add_row(work, row->parent == NO_ROW ? root : first + row->parent, row->weight,
                           id, NULL);
    }
}
