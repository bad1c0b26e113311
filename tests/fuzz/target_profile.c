/* The stored profile's columns, without the database and the compression around them. */
#include "fuzz.h"

#include "profile/limits.h"
#include "profile/part.h"
#include "profile/store.h"

static const struct table_schema *table_at(size_t index)
{
    const struct table_schema *table = table_schemas;
    while (table->name && index--)
        table++;
    return table->name ? table : NULL;
}

static const struct column_schema *column_at(const struct column_schema *columns, size_t index)
{
    while (columns->name && index--)
        columns++;
    return columns->name ? columns : NULL;
}

static size_t count_values(const struct column_schema *column, struct reader values)
{
    size_t count = 0;
    for (; values.left; count++) {
        if (column->type == COLUMN_NUMBER)
            reader_delta(&values);
        else
            reader_blob(&values);
    }
    return count;
}

static void compress_in_place(struct profile *profile, struct bytes *bytes)
{
    SCOPED(buffer) struct buffer frame = {0};
    if (bytes->size) {
        frame_stored(&frame, *bytes);
        *bytes = profile_blob(profile, buffer_bytes(&frame));
    }
}

/* A piece is a table's index, a column's index, and values. The run has an index past the tables.
 */
static bool load_piece(struct profile *profile, struct reader piece)
{
    const struct table_schema *table = table_at(reader_u8(&piece));
    const struct column_schema *column =
        column_at(table ? table->columns : run_columns, reader_u8(&piece));
    if (!column)
        return true;
    if (table) {
        SCOPED(buffer) struct buffer frame = {0};
        frame_stored(&frame, (struct bytes){piece.next, piece.left});
        return part_unpack(profile, table, column, 0, count_values(column, piece),
                           buffer_bytes(&frame));
    }
    if (column->type == COLUMN_NUMBER)
        column_set(column, (uint8_t *)profile, reader_varint(&piece));
    else
        column_set_bytes(profile, column, (uint8_t *)profile, reader_bytes(&piece, piece.left));
    return true;
}

static bool run_profile(struct bytes input)
{
    SCOPED(profile) struct profile *profile = profile_new();
    for (struct reader rest = reader_of(input), piece; piece_next(&rest, &piece);)
        if (!load_piece(profile, piece))
            return false;
    compress_in_place(profile, &profile->packed_code);
    FOR_EACH (file, &profile->files)
        compress_in_place(profile, &file->packed_text);
    if (!succeeded(profile_validate(profile)) || !succeeded(profile_check_limits(profile)))
        return false;
    if (is_one_in(input, 32)) {
        SCOPED(buffer) struct buffer manifest = {0};
        buffer_print(&manifest, "{\"format_version\": 1, \"analysis\": \"hotspots\"}");
        write_file("result/result.sonde", buffer_bytes(&manifest));
        require_success(profile_save(profile, "result/profile.db"));
        return use_result("result", input);
    }
    profile_index_stalls(profile);
    use_profile(profile, input);
    return true;
}

static void expand_in_place(struct profile *profile, struct bytes *bytes)
{
    SCOPED(buffer) struct buffer raw = {0};
    profile_unpack(*bytes, &raw);
    *bytes = profile_blob(profile, buffer_bytes(&raw));
}

static void add_profile(input_list *seeds, const char *path)
{
    SCOPED(profile) struct profile *profile = NULL;
    SCOPED(buffer) struct buffer packed = {0}, values = {0};
    struct buffer *input = input_add(seeds, (struct bytes){0});
    bool is_newer;
    require_success(profile_load(path, &profile, &is_newer));
    expand_in_place(profile, &profile->packed_code);
    FOR_EACH (file, &profile->files)
        expand_in_place(profile, &file->packed_text);
    for (const struct table_schema *table = table_schemas;; table++) {
        const struct column_schema *columns = table->name ? table->columns : run_columns;
        for (const struct column_schema *column = columns; column->name; column++) {
            values.size = 0;
            if (table->name) {
                part_pack(table, column, table_rows(profile, table), 0, &packed);
                profile_unpack(buffer_bytes(&packed), &values);
            } else if (column->type == COLUMN_NUMBER) {
                buffer_varint(&values, column_get(column, (const uint8_t *)profile));
            } else {
                buffer_append(&values, column_get_bytes(column, (const uint8_t *)profile));
            }
            buffer_u8(input, table->name ? (uint8_t)(table - table_schemas) : UINT8_MAX);
            buffer_u8(input, (uint8_t)(column - columns));
            piece_add(input, buffer_bytes(&values));
        }
        if (!table->name)
            return;
    }
}

static void seed_profile(input_list *seeds)
{
    specimen_result("specimen", "threading");
    add_profile(seeds, "specimen/profile.db");
    add_profile(seeds, TESTS_DIRECTORY "/fixtures/version-1/result/profile.db");
}

const struct fuzz_target profile_targets[] = {{"profile", run_profile, seed_profile, 150}, {0}};
