#include "profile/builder.h"
#include "profile/part.h"
#include "profile/store.h"
#include "support_scratch.h"

#include <sqlite3.h>

#define PATH "profile.db"

/* Every index is 0, which is valid; every other column has a value of its own. */
static bool is_index(const char *name)
{
    static const char *const names[] = {"module",   "file",    "function", "frame",
                                        "location", "process", "thread",   "caller",
                                        "stack",    "event",   "waker",    "waker_stack"};
    FOR_EACH_IN_ARRAY (index, names)
        if (text_equal(name, *index))
            return true;
    return false;
}

static void fill_row(struct profile *profile, const struct column_schema *columns, uint8_t *row,
                     uint64_t *seed)
{
    for (const struct column_schema *column = columns; column->name; column++) {
        SCOPED(heap) char *text = xasprintf("'\xff\" %u", (unsigned)random_next(seed));
        struct bytes with_nul = {(const uint8_t *)text, strlen(text) + 1};
        if (column->type != COLUMN_NUMBER)
            column_set_bytes(profile, column, row, with_nul);
        else if (!is_index(column->name))
            column_set(column, row, random_next(seed));
    }
}

static struct profile *full_profile(void)
{
    struct profile *profile = profile_new();
    uint64_t seed = 1;
    fill_row(profile, run_columns, (uint8_t *)profile, &seed);
    for (const struct table_schema *table = table_schemas; table->name; table++) {
        struct rows rows = table_resize(profile, table, 3);
        for (size_t row = 0; row < rows.count; row++)
            fill_row(profile, table->columns, rows.items + row * table->row_size, &seed);
    }
    return profile;
}

static void assert_same_row(const struct column_schema *columns, const void *a, const void *b)
{
    for (const struct column_schema *column = columns; column->name; column++)
        if (column->type == COLUMN_NUMBER
                ? column_get(column, a) != column_get(column, b)
                : !bytes_equal(column_get_bytes(column, a), column_get_bytes(column, b)))
            fail_msg("column %s differs", column->name);
}

static void assert_same(const struct profile *a, const struct profile *b)
{
    assert_same_row(run_columns, a, b);
    for (const struct table_schema *table = table_schemas; table->name; table++) {
        struct rows left = table_rows(a, table), right = table_rows(b, table);
        assert_int_equal(left.count, right.count);
        for (size_t at = 0; at < left.count * table->row_size; at += table->row_size)
            assert_same_row(table->columns, left.items + at, right.items + at);
    }
}

static struct profile *load(void)
{
    struct profile *profile = NULL;
    bool is_newer;
    assert_no_error(profile_load(PATH, &profile, &is_newer));
    return profile;
}

static void assert_refused(const char *words, bool as_newer)
{
    struct profile *profile = NULL;
    bool is_newer;
    assert_error_says(profile_load(PATH, &profile, &is_newer), words);
    assert_null(profile);
    assert_int_equal(is_newer, as_newer);
}

static int print_row(void *out, int count, char **values, char **names)
{
    (void)names;
    for (int i = 0; i < count; i++)
        buffer_printf(out, "%s%c", values[i], i + 1 < count ? ' ' : '\n');
    return 0;
}

static char *run_sql(const char *sql)
{
    sqlite3 *database;
    struct buffer out = {0};
    assert_int_equal(sqlite3_open(PATH, &database), SQLITE_OK);
    if (sqlite3_exec(database, sql, print_row, &out, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(database));
    sqlite3_close(database);
    return buffer_take_text(&out);
}

static void save_then(const struct profile *profile, const char *sql)
{
    assert_no_error(profile_save(profile, PATH));
    free(run_sql(sql));
}

TEST(every_column_comes_back)
{
    SCOPED(profile) struct profile *saved = full_profile();
    assert_no_error(profile_save(saved, PATH));
    SCOPED(profile) struct profile *loaded = load();
    assert_same(saved, loaded);
}

TEST(a_profile_without_samples_comes_back)
{
    SCOPED(builder) struct builder builder;
    builder_open(&builder);
    assert_no_error(profile_save(builder.profile, PATH));
    SCOPED(profile) struct profile *loaded = load();
    assert_same(builder.profile, loaded);
}

TEST(a_long_table_is_stored_in_parts_and_needs_them_all)
{
    SCOPED(profile) struct profile *saved = full_profile();
    vector_resize(&saved->stacks, PART_ROW_LIMIT + 5);
    for (uint32_t id = 1; id < saved->stacks.count; id++)
        saved->stacks.items[id] = (struct profile_stack){id - 1, id % 3};
    assert_no_error(profile_save(saved, PATH));
    SCOPED(profile) struct profile *loaded = load();
    assert_same(saved, loaded);
    free(run_sql("DELETE FROM packed WHERE column_name = 'location' AND first_row > 0"));
    assert_refused("its table 'stacks' is damaged", false);
}

/* Stored profiles must open for ever: these names may be added to, and never changed. */
TEST(the_names_of_version_1_stay)
{
    SCOPED(profile) struct profile *saved = full_profile();
    assert_no_error(profile_save(saved, PATH));
    assert_text(run_sql("PRAGMA application_id; PRAGMA user_version"), "1399743589\n1\n");
    assert_text(
        run_sql("SELECT t.name, group_concat(c.name, ' ') FROM sqlite_master t, "
                "pragma_table_info(t.name) c WHERE c.name != 'id' GROUP BY 1;"
                "SELECT table_name, group_concat(column_name, ' ') FROM packed GROUP BY 1"),
        "attempts module kind path verdict\n"
        "events name unit flags period counted enabled_ns running_ns\n"
        "files module state path found_path checksum packed_text is_foreign\n"
        "functions name kind module file line address\n"
        "modules name path identity kind arch symbols guessed_samples\n"
        "notices text\n"
        "packed table_name column_name first_row row_count data\n"
        "processes pid name\n"
        "properties key value\n"
        "references module address name\n"
        "run start_ns end_ns has_end end_reason exit_kind exit_value lost_in_ring lost_on_link "
        "lost_side_band throttles received_bytes capture_size damaged_bytes cut_bytes "
        "unusable_chunks packed_code\n"
        "stops reason module samples\n"
        "threads process tid serial name start_ns end_ns\n"
        "code_lines module file line address\n"
        "frames caller function file line\n"
        "intervals kind thread stack start_ns duration_ns object name object_name waker "
        "waker_stack merged_count merged_ns\n"
        "locations module frame offset address\n"
        "repeats count\n"
        "routines module is_thumb address size code_offset\n"
        "samples time_ns value thread stack cpu event continues\n"
        "stacks caller location\n");
}

TEST(parts_written_from_the_specification_are_read)
{
    /* Each is a zstd frame with one raw block: the deltas 5 and -2; the strings "a" and "bc". */
    SCOPED(profile) struct profile *saved = full_profile();
    save_then(saved, "DROP TABLE processes; INSERT INTO packed VALUES "
                     "('processes', 'pid', 0, 2, x'28b52ffd2002110000' || x'0a03'),"
                     "('processes', 'name', 0, 2, x'28b52ffd2005290000' || x'0161026263')");
    SCOPED(profile) struct profile *loaded = load();
    assert_int_equal(loaded->processes.count, 2);
    assert_int_equal(loaded->processes.items[0].pid, 5);
    assert_int_equal(loaded->processes.items[1].pid, 3);
    assert_string_equal(loaded->processes.items[1].name, "bc");
}

TEST(later_tables_and_columns_are_ignored)
{
    SCOPED(profile) struct profile *saved = full_profile();
    save_then(saved, "CREATE TABLE wakers (id INTEGER PRIMARY KEY);"
                     "ALTER TABLE threads ADD COLUMN cgroup TEXT DEFAULT 'x';"
                     "INSERT INTO packed VALUES ('samples', 'task', 0, 3, x'00')");
    SCOPED(profile) struct profile *loaded = load();
    assert_same(saved, loaded);
}

TEST(missing_tables_and_columns_are_empty)
{
    SCOPED(profile) struct profile *saved = full_profile();
    save_then(saved, "DROP TABLE notices; ALTER TABLE threads DROP COLUMN name;"
                     "DELETE FROM packed WHERE column_name = 'cpu'");
    SCOPED(profile) struct profile *loaded = load();
    assert_int_equal(loaded->notices.count, 0);
    assert_string_equal(loaded->threads.items[2].name, "");
    assert_int_equal(loaded->samples.items[2].cpu, 0);
    assert_int_equal(loaded->samples.items[2].value, saved->samples.items[2].value);
}

TEST(a_later_version_is_refused_by_name)
{
    SCOPED(profile) struct profile *saved = full_profile();
    save_then(saved, "PRAGMA user_version = 2");
    assert_refused("profile format 2", true);
}

TEST(other_files_are_refused)
{
    assert_refused("is missing", false);
    write_text(PATH, "");
    assert_refused("not a profile", false);
    free(run_sql("PRAGMA user_version = 7; CREATE TABLE t (x)"));
    assert_refused("not a profile", false);
    write_text(PATH, "This is a text, and long enough to be taken for the header of a database.");
    assert_refused("not a database", false);
}

TEST(damaged_tables_are_refused)
{
    static const char *const cases[][2] = {
        {"UPDATE functions SET file = 3", "'functions' refers to nothing"},
        {"UPDATE threads SET process = -1", "'threads' refers to nothing"},
        {"DELETE FROM events", "'samples' refers to nothing"},
        {"DELETE FROM packed WHERE table_name = 'stacks'", "tables are missing"},
        {"UPDATE packed SET row_count = 2", "'frames' is damaged"},
        {"UPDATE packed SET row_count = -1", "'frames' is damaged"},
        {"UPDATE packed SET first_row = 1 << 40", "'frames' is damaged"},
        {"UPDATE packed SET data = NULL", "'frames' is damaged"},
    };
    SCOPED(profile) struct profile *saved = full_profile();
    FOR_EACH_IN_ARRAY (damage, cases) {
        save_then(saved, (*damage)[0]);
        assert_refused((*damage)[1], false);
    }
}

TEST(a_stack_that_calls_itself_is_refused)
{
    SCOPED(profile) struct profile *saved = full_profile();
    saved->stacks.items[2].caller = 2;
    assert_no_error(profile_save(saved, PATH));
    assert_refused("'stacks' refers to nothing", false);
}

TEST(a_flipped_bit_never_changes_a_packed_column_in_silence)
{
    SCOPED(profile) struct profile *saved = full_profile();
    const struct table_schema *table = table_schemas;
    while (!text_equal(table->name, "samples"))
        table++;
    SCOPED(buffer) struct buffer part = {0};
    size_t count = part_pack(table, table->columns, table_rows(saved, table), 0, &part);
    for (size_t bit = 0; bit < part.size * 8; bit++) {
        SCOPED(profile) struct profile *loaded = profile_new();
        part.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        if (part_unpack(loaded, table, table->columns, 0, count, buffer_bytes(&part)))
            for (size_t row = 0; row < count; row++)
                assert_int_equal(loaded->samples.items[row].time_ns,
                                 saved->samples.items[row].time_ns);
        part.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
}

TEST(numbers_of_every_length_come_back_and_no_byte_may_be_left)
{
    enum { ROWS = 3000 };
    const struct table_schema *table = table_schemas;
    while (!text_equal(table->name, "samples"))
        table++;
    SCOPED(profile) struct profile *saved = profile_new();
    struct rows rows = table_resize(saved, table, ROWS);
    for (const struct column_schema *column = table->columns; column->name; column++) {
        /* Stretches of small steps, of steps of any size, and of the longest. */
        for (uint64_t row = 0, value = 0; row < ROWS; row++) {
            uint64_t shifts[] = {59, hash_u64(~row) % 64, 0};
            value += hash_u64(row) >> shifts[row / 200 % COUNT_OF(shifts)];
            column_set(column, rows.items + row * table->row_size, value);
        }
    }
    SCOPED(profile) struct profile *loaded = profile_new(), *spare = profile_new();
    for (const struct column_schema *column = table->columns; column->name; column++) {
        SCOPED(buffer) struct buffer part = {0};
        assert_int_equal(part_pack(table, column, rows, 0, &part), ROWS);
        assert_true(part_unpack(loaded, table, column, 0, ROWS, buffer_bytes(&part)));
        assert_false(part_unpack(spare, table, column, 0, 100, buffer_bytes(&part)));
        assert_false(part_unpack(spare, table, column, 0, ROWS + 100, buffer_bytes(&part)));
    }
    assert_memory_equal(loaded->samples.items, saved->samples.items, ROWS * table->row_size);
}

TEST(a_file_that_is_cut_short_is_refused)
{
    SCOPED(profile) struct profile *saved = full_profile();
    assert_no_error(profile_save(saved, PATH));
    SCOPED(buffer) struct buffer whole = {0};
    assert_no_error(file_read(PATH, &whole));
    for (size_t size = 0; size < whole.size; size += 1024) {
        assert_no_error(file_replace(PATH, (struct bytes){whole.data, size}));
        assert_refused("cannot read " PATH, false);
    }
}

RUN_TESTS(SCRATCH_TEST(every_column_comes_back), SCRATCH_TEST(a_profile_without_samples_comes_back),
          SCRATCH_TEST(a_long_table_is_stored_in_parts_and_needs_them_all),
          SCRATCH_TEST(the_names_of_version_1_stay),
          SCRATCH_TEST(parts_written_from_the_specification_are_read),
          SCRATCH_TEST(later_tables_and_columns_are_ignored),
          SCRATCH_TEST(missing_tables_and_columns_are_empty),
          SCRATCH_TEST(a_later_version_is_refused_by_name), SCRATCH_TEST(other_files_are_refused),
          SCRATCH_TEST(damaged_tables_are_refused),
          SCRATCH_TEST(a_stack_that_calls_itself_is_refused),
          cmocka_unit_test(a_flipped_bit_never_changes_a_packed_column_in_silence),
          cmocka_unit_test(numbers_of_every_length_come_back_and_no_byte_may_be_left),
          SCRATCH_TEST(a_file_that_is_cut_short_is_refused))
