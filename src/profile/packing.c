#include "profile/packing.h"

#include "os/parallel.h"
#include "profile/part.h"

/* So few rows stay in a core's cache while one column after another passes over them. */
enum { STRETCH_ROWS = 1 << 15 };

struct packing {
    const struct table_schema *table;
    struct rows rows;
    part_list *stretches;
};

static void pack_stretch(void *context, size_t index)
{
    const struct packing *packing = context;
    struct rows rows = packing->rows;
    rows.count = MIN(rows.count, (index + 1) * STRETCH_ROWS);
    SCOPED(buffer) struct buffer data = {0};
    for (const struct column_schema *column = packing->table->columns; column->name; column++) {
        for (size_t first = index * STRETCH_ROWS, count; first < rows.count; first += count) {
            count = part_pack(packing->table, column, rows, first, &data);
            struct part part = {column, first, .row_count = count};
            buffer_append(&part.data, buffer_bytes(&data));
            vector_push(&packing->stretches[index], part);
        }
    }
}

part_list table_pack(const struct table_schema *table, struct rows rows)
{
    size_t count = (rows.count + STRETCH_ROWS - 1) / STRETCH_ROWS;
    SCOPED(heap) part_list *stretches = xcalloc(count, sizeof *stretches);
    parallel_for(count, pack_stretch, &(struct packing){table, rows, stretches});
    part_list parts = {0};
    for (size_t index = 0; index < count; index++) {
        FOR_EACH (part, &stretches[index])
            vector_push(&parts, *part);
        vector_free(&stretches[index]);
    }
    return parts;
}

static bool parts_line_up(const part_list *parts, size_t *row_count)
{
    SCOPED(map) struct map ends = {0}; /* by column */
    FOR_EACH (part, parts) {
        if (part->first_row != map_get(&ends, (uintptr_t)part->column) ||
            part->row_count > PART_ROW_LIMIT)
            return false;
        map_put(&ends, (uintptr_t)part->column, part->first_row + part->row_count);
        *row_count = MAX(*row_count, part->first_row + part->row_count);
    }
    FOR_EACH_ENTRY (end, &ends)
        if (end->value != *row_count)
            return false;
    return true;
}

struct unpacking {
    struct profile *profile;
    const struct table_schema *table;
    const struct part *parts;
    VECTOR(size_t) starts; /* of each run of parts with the same first row, and of none */
    _Atomic bool is_damaged;
};

static void unpack(struct unpacking *unpacking, const struct part *part)
{
    if (!unpacking->is_damaged &&
        !part_unpack(unpacking->profile, unpacking->table, part->column, part->first_row,
                     part->row_count, buffer_bytes(&part->data)))
        unpacking->is_damaged = true;
}

static void unpack_numbers(void *context, size_t run)
{
    struct unpacking *unpacking = context;
    for (size_t at = unpacking->starts.items[run]; at < unpacking->starts.items[run + 1]; at++)
        if (unpacking->parts[at].column->type == COLUMN_NUMBER)
            unpack(unpacking, &unpacking->parts[at]);
}

static int part_compare(const void *left, const void *right)
{
    const struct part *a = left, *b = right;
    return a->first_row != b->first_row ? COMPARE(a->first_row, b->first_row)
                                        : COMPARE(a->column, b->column);
}

bool table_unpack(struct profile *profile, const struct table_schema *table, part_list *parts)
{
    size_t row_count = table_rows(profile, table).count;
    if (!parts_line_up(parts, &row_count))
        return false;
    table_resize(profile, table, row_count);
    vector_sort(parts, part_compare);
    struct unpacking unpacking = {profile, table, .parts = parts->items};
    for (size_t at = 0; at <= parts->count; at++)
        if (!at || at == parts->count ||
            parts->items[at].first_row != parts->items[at - 1].first_row)
            vector_push(&unpacking.starts, at);
    parallel_for(unpacking.starts.count - 1, unpack_numbers, &unpacking);
    vector_free(&unpacking.starts);
    /* Texts go into the profile's one pool, which takes no second thread. */
    FOR_EACH (part, parts)
        if (part->column->type != COLUMN_NUMBER)
            unpack(&unpacking, part);
    return !unpacking.is_damaged;
}

void part_list_cleanup(part_list *parts)
{
    FOR_EACH (part, parts)
        buffer_cleanup(&part->data);
    vector_free(parts);
}
