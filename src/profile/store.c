#include "profile/store.h"

#include "capture/expansion.h"
#include "os/file.h"
#include "profile/packing.h"
#include "profile/part.h"

#include <sqlite3.h>

enum { APPLICATION_ID = 0x536e6465 };

DEFINE_CLEANUP(database, sqlite3 *, sqlite3_close)
DEFINE_CLEANUP(statement, sqlite3_stmt *, sqlite3_finalize)

static struct error *database_error(sqlite3 *database)
{
    return error_new("%s", sqlite3_errmsg(database));
}

static struct error *execute(sqlite3 *database, const char *sql)
{
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK ? NULL
                                                                      : database_error(database);
}

static struct error *prepare(sqlite3 *database, const char *sql, sqlite3_stmt **out)
{
    return sqlite3_prepare_v2(database, sql, -1, out, NULL) == SQLITE_OK ? NULL
                                                                         : database_error(database);
}

static struct error *insert(sqlite3_stmt *statement)
{
    return sqlite3_step(statement) == SQLITE_DONE && sqlite3_reset(statement) == SQLITE_OK
               ? NULL
               : database_error(sqlite3_db_handle(statement));
}

static void bind_column(sqlite3_stmt *statement, int place, const struct column_schema *column,
                        const uint8_t *row)
{
    if (column->type == COLUMN_NUMBER) {
        sqlite3_bind_int64(statement, place, (int64_t)column_get(column, row));
        return;
    }
    struct bytes bytes = column_get_bytes(column, row);
    const char *data = bytes.size ? (const char *)bytes.data : ""; /* not SQL's NULL */
    if (column->type == COLUMN_TEXT)
        sqlite3_bind_text64(statement, place, data, bytes.size, SQLITE_STATIC, SQLITE_UTF8);
    else
        sqlite3_bind_blob64(statement, place, data, bytes.size, SQLITE_STATIC);
}

static struct error *save_rows(sqlite3 *database, const struct table_schema *table,
                               struct rows rows)
{
    static const char *const types[] = {
        [COLUMN_NUMBER] = "INTEGER", [COLUMN_TEXT] = "TEXT", [COLUMN_BLOB] = "BLOB"};
    SCOPED(buffer) struct buffer create = {0}, add = {0};
    buffer_printf(&create, "CREATE TABLE \"%s\" (id INTEGER PRIMARY KEY", table->name);
    buffer_printf(&add, "INSERT INTO \"%s\" VALUES (?", table->name);
    for (const struct column_schema *column = table->columns; column->name; column++) {
        buffer_printf(&create, ", \"%s\" %s", column->name, types[column->type]);
        buffer_print(&add, ", ?");
    }
    buffer_u8(&create, ')');
    buffer_u8(&add, ')');
    TRY(execute(database, buffer_text(&create)));
    SCOPED(statement) sqlite3_stmt *statement = NULL;
    TRY(prepare(database, buffer_text(&add), &statement));
    for (size_t row = 0; row < rows.count; row++) {
        int place = 1;
        sqlite3_bind_int64(statement, place, (int64_t)row);
        for (const struct column_schema *column = table->columns; column->name; column++)
            bind_column(statement, ++place, column, rows.items + row * table->row_size);
        TRY(insert(statement));
    }
    return NULL;
}

static struct error *save_packed(sqlite3 *database, const struct table_schema *table,
                                 struct rows rows)
{
    SCOPED(statement) sqlite3_stmt *statement = NULL;
    TRY(prepare(database, "INSERT INTO packed VALUES (?, ?, ?, ?, ?)", &statement));
    SCOPED(part_list) part_list parts = table_pack(table, rows);
    FOR_EACH (part, &parts) {
        sqlite3_bind_text(statement, 1, table->name, -1, SQLITE_STATIC);
        sqlite3_bind_text(statement, 2, part->column->name, -1, SQLITE_STATIC);
        sqlite3_bind_int64(statement, 3, (int64_t)part->first_row);
        sqlite3_bind_int64(statement, 4, (int64_t)part->row_count);
        sqlite3_bind_blob64(statement, 5, part->data.data, part->data.size, SQLITE_STATIC);
        TRY(insert(statement));
    }
    return NULL;
}

static const struct table_schema run_table = {.name = "run", .columns = run_columns};

static struct error *save_all(const struct profile *profile, const char *path,
                              void (*await_code)(void *context), void *context)
{
    SCOPED(database) sqlite3 *database = NULL;
    /* No locks: the file is ours alone until it is renamed, and never changes after. */
    if (sqlite3_open_v2(path, &database, SQLITE_OPEN_READWRITE, "unix-none") != SQLITE_OK)
        return database_error(database);
    /* Each page is a system call, and each table takes at least one. Few are read again. */
    bool is_large =
        profile->routines.count && vector_last(&profile->routines)->code_offset > 2 << 20;
    SCOPED(heap)
    char *setup =
        xasprintf("PRAGMA page_size=%d; PRAGMA cache_size=32;"
                  "PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; BEGIN;"
                  "PRAGMA application_id=%d; PRAGMA user_version=%d;"
                  "CREATE TABLE packed (table_name TEXT, column_name TEXT, first_row INTEGER, "
                  "row_count INTEGER, data BLOB)",
                  is_large ? 16384 : 4096, APPLICATION_ID, PROFILE_VERSION);
    TRY(execute(database, setup));

    for (const struct table_schema *table = table_schemas; table->name; table++)
        TRY((table->is_packed ? save_packed : save_rows)(database, table,
                                                         table_rows(profile, table)));
    if (await_code)
        await_code(context);
    TRY(save_rows(database, &run_table, (struct rows){(uint8_t *)profile, 1, 1}));
    return execute(database, "COMMIT");
}

struct error *profile_save(const struct profile *profile, const char *path)
{
    return profile_save_awaiting_code(profile, path, NULL, NULL);
}

struct error *profile_save_awaiting_code(const struct profile *profile, const char *path,
                                         void (*await_code)(void *context), void *context)
{
    SCOPED(heap) char *directory = path_directory(path);
    SCOPED(draft) struct draft draft = {0};
    TRY(draft_open(&draft, directory));
    SCOPED(heap) char *absolute = path_absolute(draft.path); /* SQLite reads "file:" as a URI */
    TRY_WHILE(save_all(profile, absolute, await_code, context), "cannot write %s", path);
    return draft_commit(&draft, path);
}

static const struct column_schema *find_column(const struct table_schema *table, const char *name)
{
    for (const struct column_schema *column = table->columns; name && column->name; column++)
        if (text_equal(column->name, name))
            return column;
    return NULL;
}

/* What a file of its size may still take. SQL can make a small one yield rows without end. */
struct budget {
    uint64_t stored_bytes, expanded_bytes, steps;
};

enum {
    EXPANSION_ALLOWANCE = 1 << 30,
    STORED_ALLOWANCE = 1 << 20,
    STEPS_A_BYTE = 64,
    STRIDE = 4096
};

static struct error *spend(uint64_t *left, uint64_t count, uint64_t size)
{
    if (size && count > *left / size)
        return error_new("it expands past the limit for a profile of its size; Sonde writes no "
                         "such file, so copy the result again");
    *left -= count * size;
    return NULL;
}

static int is_out_of_steps(void *context)
{
    struct budget *budget = context;
    budget->steps -= MIN(budget->steps, STRIDE);
    return !budget->steps;
}

static struct bytes blob_at(sqlite3_stmt *statement, int place)
{
    const uint8_t *data = sqlite3_column_blob(statement, place);
    return (struct bytes){data, (size_t)sqlite3_column_bytes(statement, place)};
}

static void load_column(struct profile *profile, sqlite3_stmt *statement, int place,
                        const struct column_schema *column, uint8_t *row)
{
    if (column->type == COLUMN_NUMBER)
        column_set(column, row, (uint64_t)sqlite3_column_int64(statement, place));
    else
        column_set_bytes(profile, column, row, blob_at(statement, place));
}

static struct error *load_rows(sqlite3 *database, struct profile *profile,
                               const struct table_schema *table, struct budget *budget)
{
    if (sqlite3_table_column_metadata(database, NULL, table->name, NULL, NULL, NULL, NULL, NULL,
                                      NULL) != SQLITE_OK)
        return NULL;
    SCOPED(heap) char *sql = xasprintf("SELECT * FROM \"%s\" ORDER BY id", table->name);
    SCOPED(statement) sqlite3_stmt *statement = NULL;
    TRY(prepare(database, sql, &statement));
    SCOPED(vector) VECTOR(const struct column_schema *) columns = {0};
    for (int place = 0; place < sqlite3_column_count(statement); place++)
        vector_push(&columns, find_column(table, sqlite3_column_name(statement, place)));
    int status;
    for (size_t count = 1; (status = sqlite3_step(statement)) == SQLITE_ROW; count++) {
        uint8_t *row = table == &run_table ? (uint8_t *)profile
                                           : table_resize(profile, table, count).items +
                                                 (count - 1) * table->row_size;
        for (size_t place = 0; place < columns.count; place++) {
            const struct column_schema *column = columns.items[place];
            if (column && column->type != COLUMN_NUMBER)
                TRY(spend(&budget->stored_bytes, blob_at(statement, (int)place).size, 1));
            if (column)
                load_column(profile, statement, (int)place, column, row);
        }
    }
    return status == SQLITE_DONE ? NULL : database_error(database);
}

static struct error *load_packed(sqlite3 *database, struct profile *profile,
                                 const struct table_schema *table, struct budget *budget)
{
    SCOPED(statement) sqlite3_stmt *statement = NULL;
    TRY(prepare(database,
                "SELECT column_name, first_row, row_count, data FROM packed WHERE table_name = ? "
                "ORDER BY rowid",
                &statement));
    sqlite3_bind_text(statement, 1, table->name, -1, SQLITE_STATIC);
    SCOPED(part_list) part_list parts = {0};
    size_t row_count = 0;
    int status;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        struct part part = {find_column(table, (const char *)sqlite3_column_text(statement, 0)),
                            (size_t)sqlite3_column_int64(statement, 1),
                            .row_count = (size_t)sqlite3_column_int64(statement, 2)};
        if (!part.column)
            continue;
        struct bytes data = blob_at(statement, 3);
        TRY(spend(&budget->stored_bytes, data.size + 1, 1));
        TRY(spend(&budget->expanded_bytes, frame_claimed_size(data), 1));
        size_t end = part.first_row + part.row_count;
        if (end > row_count && part.first_row <= row_count && part.row_count <= PART_ROW_LIMIT) {
            TRY(spend(&budget->expanded_bytes, end - row_count, table->row_size));
            row_count = end;
        }
        buffer_append(&part.data, data);
        vector_push(&parts, part);
    }
    if (status != SQLITE_DONE)
        return database_error(database);
    return table_unpack(profile, table, &parts)
               ? NULL
               : error_new("its table '%s' is damaged", table->name);
}

static struct error *read_pragma(sqlite3 *database, const char *sql, int *out)
{
    SCOPED(statement) sqlite3_stmt *statement = NULL;
    TRY(prepare(database, sql, &statement));
    if (sqlite3_step(statement) != SQLITE_ROW)
        return database_error(database);
    *out = sqlite3_column_int(statement, 0);
    return NULL;
}

static struct error *check_header(sqlite3 *database, const char *path, bool *is_newer)
{
    int application = 0, version = 0, page_size = 0;
    TRY(read_pragma(database, "PRAGMA application_id", &application));
    TRY(read_pragma(database, "PRAGMA user_version", &version));
    TRY(read_pragma(database, "PRAGMA page_size", &page_size));
    if (application != APPLICATION_ID)
        return error_new("it is not a profile");
    *is_newer = version > PROFILE_VERSION;
    if (*is_newer)
        return error_new("it has profile format %d, and this Sonde reads up to %d; upgrade Sonde",
                         version, PROFILE_VERSION);
    /* SQLite would fill the rest of the last page with zeros. */
    struct file_status status;
    if (page_size > 0 && file_status(path, &status) && status.size % (unsigned)page_size)
        return error_new("it is cut short");
    return NULL;
}

static struct error *load_all(const char *path, struct profile *profile, bool *is_newer)
{
    struct file_status status = {0};
    file_status(path, &status);
    uint64_t size = status.size + STORED_ALLOWANCE;
    struct budget budget = {size, expansion_limit(EXPANSION_ALLOWANCE, status.size),
                            STEPS_A_BYTE * size};
    SCOPED(database) sqlite3 *database = NULL;
    if (sqlite3_open_v2(path, &database, SQLITE_OPEN_READONLY, "unix-none") != SQLITE_OK)
        return database_error(database);
    /* A stranger's file must not be able to run queries of its own. */
    sqlite3_db_config(database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_limit(database, SQLITE_LIMIT_LENGTH, (int)MIN(size, INT32_MAX));
    sqlite3_progress_handler(database, STRIDE, is_out_of_steps, &budget);
    TRY(check_header(database, path, is_newer));
    TRY(load_rows(database, profile, &run_table, &budget));
    /* Either form, so that a later version may pack a table that has grown. */
    for (const struct table_schema *table = table_schemas; table->name; table++) {
        TRY(load_rows(database, profile, table, &budget));
        TRY(load_packed(database, profile, table, &budget));
    }
    return profile_validate(profile);
}

struct error *profile_load(const char *path, struct profile **out, bool *is_newer)
{
    SCOPED(profile) struct profile *profile = profile_new();
    SCOPED(heap) char *absolute = path_absolute(path);
    *is_newer = false;
    if (!file_is_regular(path))
        return error_new("%s is missing", path);
    TRY_WHILE(load_all(absolute, profile, is_newer), "cannot read %s", path);
    *out = TAKE(profile);
    return NULL;
}
