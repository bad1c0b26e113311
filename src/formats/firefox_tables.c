#include "formats/firefox_tables.h"

#include "base/io.h"
#include "formats/table_data.h"
#include "profile/lacks.h"
#include "profile/windows.h"
#include "stream/arch.h"

#include <ctype.h>
#include <inttypes.h>

enum { RESOURCE_LIBRARY = 1, GUID_DIGITS = 32, COLUMN_LIMIT = 9 };

/* The first `width` columns have cells. The others have one value, which follows their key. */
static const struct layout {
    const char *name;
    size_t width;
    struct layout_column {
        const char *key, *value;
    } columns[COLUMN_LIMIT + 1];
} layouts[FIREFOX_TABLE_COUNT] = {
    [FIREFOX_STACKS] = {"stackTable", 2, {{.key = "prefix"}, {.key = "frame"}}},
    [FIREFOX_FRAMES] = {"frameTable",
                        6,
                        {{.key = "address"},
                         {.key = "inlineDepth"},
                         {.key = "category"},
                         {.key = "func"},
                         {.key = "nativeSymbol"},
                         {.key = "line"},
                         {"subcategory", "0"},
                         {"innerWindowID", "0"},
                         {"column", "null"}}},
    [FIREFOX_FUNCTIONS] = {"funcTable",
                           4,
                           {{.key = "name"},
                            {.key = "resource"},
                            {.key = "source"},
                            {.key = "lineNumber"},
                            {"isJS", "false"},
                            {"relevantForJS", "false"},
                            {"columnNumber", "null"}}},
    [FIREFOX_RESOURCES] = {"resourceTable",
                           3,
                           {{.key = "lib"}, {.key = "name"}, {.key = "type"}, {"host", "null"}}},
    [FIREFOX_SYMBOLS] =
        {"nativeSymbols",
         3,
         {{.key = "libIndex"}, {.key = "address"}, {.key = "name"}, {"functionSize", "null"}}},
    [FIREFOX_SOURCES] = {"sources", 1, {{.key = "filename"}, {"id", "null"}}},
};

/* -1 if there is none yet. */
static int64_t find_row(const struct firefox_tables *tables, enum firefox_table_id id, uint64_t key)
{
    return (int64_t)map_get(&tables->tables[id].rows, key) - 1;
}

static int64_t add_row(struct firefox_tables *tables, enum firefox_table_id id, uint64_t key,
                       const int64_t cells[COLUMN_LIMIT])
{
    struct firefox_table *table = &tables->tables[id];
    for (size_t column = 0; column < layouts[id].width; column++)
        vector_push(&table->cells, cells[column]);
    map_put(&table->rows, key, table->rows.count + 1);
    return (int64_t)table->rows.count - 1;
}

/* The row for the key. The cells are computed only for a new one. */
#define ROW_FOR(tables, id, key, ...)                                                              \
    ({                                                                                             \
        int64_t row_ = find_row(tables, id, key);                                                  \
        row_ >= 0 ? row_ : add_row(tables, id, key, (int64_t[COLUMN_LIMIT]){__VA_ARGS__});         \
    })

int64_t firefox_string(struct firefox_tables *tables, const char *text)
{
    if (!map_get(&tables->string_rows, (uintptr_t)text)) {
        vector_push(&tables->strings, text);
        map_put(&tables->string_rows, (uintptr_t)text, tables->strings.count);
    }
    return (int64_t)map_get(&tables->string_rows, (uintptr_t)text) - 1;
}

static int64_t add_library(struct firefox_tables *tables, uint32_t module)
{
    vector_push(&tables->libraries, module);
    return (int64_t)tables->libraries.count - 1;
}

/* A module's resource and its library have the same index. */
static int64_t resource_for(struct firefox_tables *tables, uint32_t module)
{
    if (!module)
        return -1;
    return ROW_FOR(tables, FIREFOX_RESOURCES, module, add_library(tables, module),
                   firefox_string(tables, tables->view->profile->modules.items[module].name),
                   RESOURCE_LIBRARY);
}

static int64_t source_for(struct firefox_tables *tables, uint32_t file)
{
    if (!file)
        return FIREFOX_NULL;
    int64_t name = firefox_string(tables, tables->view->profile->files.items[file].path);
    return ROW_FOR(tables, FIREFOX_SOURCES, (uint64_t)name, name);
}

static int64_t function_for(struct firefox_tables *tables, uint32_t id)
{
    const struct profile_function *function = &tables->view->profile->functions.items[id];
    int64_t name = firefox_string(tables, function->name);
    int64_t resource = resource_for(tables, function->module);
    return ROW_FOR(tables, FIREFOX_FUNCTIONS, id, name, resource,
                   source_for(tables, function->file),
                   function->line ? function->line : FIREFOX_NULL);
}

/* The profiler keeps addresses in 31 bits, which a kernel's do not fit. */
static int64_t address_cell(uint64_t address)
{
    return address && address <= INT32_MAX ? (int64_t)address : -1;
}

/* The function that was really called. The profiler marks a frame as inlined only if it has one. */
static int64_t symbol_for(struct firefox_tables *tables, uint32_t frame)
{
    const struct profile *profile = tables->view->profile;
    uint32_t id = profile->frames.items[profile_outer_frame(profile, frame)].function;
    const struct profile_function *function = &profile->functions.items[id];
    if (!function->module)
        return FIREFOX_NULL;
    int64_t library = resource_for(tables, function->module);
    return ROW_FOR(tables, FIREFOX_SYMBOLS, id, library, MAX(address_cell(function->address), 0),
                   firefox_string(tables, function->name));
}

static enum firefox_category category_of(const struct profile *profile,
                                         const struct profile_function *function)
{
    const struct profile_module *module = &profile->modules.items[function->module];
    if (function->kind == FUNCTION_MARKER &&
        (text_starts_with(function->name, "[waiting") || text_equal(function->name, "[preempted]")))
        return CATEGORY_OFF_CPU;
    if (!function->module || profile_lacks(profile, LACKS_MODULES) ||
        text_equal(module->name, "[unknown]"))
        return CATEGORY_OTHER;
    if (module->kind == MODULE_KERNEL || module->kind == MODULE_DRIVER)
        return CATEGORY_KERNEL;
    return module->kind == MODULE_ANONYMOUS ? CATEGORY_GENERATED : CATEGORY_USER;
}

static int64_t frame_for(struct firefox_tables *tables, const struct shown_frame *shown)
{
    const struct profile *profile = tables->view->profile;
    const struct profile_frame *frame = &profile->frames.items[shown->frame];
    const struct profile_function *function = &profile->functions.items[frame->function];
    uint64_t key = (uint64_t)shown->location << 32 | shown->frame;
    int64_t row = find_row(tables, FIREFOX_FRAMES, key);
    if (row >= 0)
        return row;
    /* The profiler looks for a frame's line in its function's file. */
    bool has_line = frame->line && frame->file == function->file;
    int64_t function_row = function_for(tables, frame->function);
    return add_row(tables, FIREFOX_FRAMES, key,
                   (int64_t[COLUMN_LIMIT]){
                       address_cell(profile->locations.items[shown->location].address),
                       shown->inline_depth, category_of(profile, function), function_row,
                       symbol_for(tables, shown->frame), has_line ? frame->line : FIREFOX_NULL});
}

int64_t firefox_stack(struct firefox_tables *tables, uint32_t stack)
{
    uint64_t known = map_get(&tables->stack_rows, stack);
    if (known)
        return (int64_t)known - 1;
    view_list_frames(tables->view, stack, &tables->shown);
    if (!tables->shown.count)
        return FIREFOX_NULL;
    int64_t prefix = -1;
    FOR_EACH (shown, &tables->shown) {
        int64_t frame = frame_for(tables, shown);
        uint64_t key = (uint64_t)(prefix + 1) << 32 | (uint64_t)frame;
        prefix = ROW_FOR(tables, FIREFOX_STACKS, key, prefix < 0 ? FIREFOX_NULL : prefix, frame);
    }
    map_put(&tables->stack_rows, stack, (uint64_t)prefix + 1);
    return prefix;
}

void firefox_write_cell(FILE *out, int64_t cell)
{
    if (cell == FIREFOX_NULL)
        fputs("null", out);
    else
        fprintf(out, "%" PRId64, cell);
}

void firefox_write_time(FILE *out, uint64_t time_ns)
{
    fprintf(out, "%" PRIu64, time_ns / NS_PER_MS);
    if (time_ns % NS_PER_MS)
        fprintf(out, ".%06" PRIu64, time_ns % NS_PER_MS);
}

static void write_table(FILE *out, const struct layout *layout, const struct firefox_table *table)
{
    fprintf(out, "\"%s\":{", layout->name);
    for (size_t column = 0; layout->columns[column].key; column++) {
        fprintf(out, "\"%s\":[", layout->columns[column].key);
        for (size_t row = 0; row < table->rows.count; row++) {
            fputs(row ? "," : "", out);
            if (column < layout->width)
                firefox_write_cell(out, table->cells.items[row * layout->width + column]);
            else
                fputs(layout->columns[column].value, out);
        }
        fputs("],", out);
    }
    fprintf(out, "\"length\":%zu},\n", table->rows.count);
}

/* Breakpad reads a build id's first 16 bytes as a little-endian GUID, and adds an age. */
static void write_breakpad_id(FILE *out, const char *build_id, uint32_t age)
{
    static const uint8_t bytes[] = {3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15};
    for (size_t digit = 0; digit < GUID_DIGITS; digit++) {
        size_t from = 2 * (size_t)bytes[digit / 2] + digit % 2;
        putc(from < strlen(build_id) ? toupper(build_id[from]) : '0', out);
    }
    fprintf(out, "%x", age);
}

static void write_library(FILE *out, const struct profile_module *module)
{
    const struct arch *arch = arch_by_id(module->arch);
    const char *const members[][2] = {{"name", module->name},
                                      {"debugName", module->name},
                                      {"path", module->path},
                                      {"debugPath", module->path},
                                      {"arch", arch ? arch->name : ""}};
    putc('{', out);
    FOR_EACH_IN_ARRAY (member, members) {
        fprintf(out, "\"%s\":", (*member)[0]);
        json_write_text(out, (*member)[1]);
        putc(',', out);
    }
    const char *id = module->identity, *pe = module_pe_identity(module);
    if (pe && strlen(pe) == GUID_DIGITS + 2 * sizeof(uint32_t)) {
        fputs("\"codeId\":null,\"breakpadId\":\"", out);
        write_breakpad_id(out, pe,
                          __builtin_bswap32((uint32_t)strtoul(pe + GUID_DIGITS, NULL, 16)));
        fputs("\"}", out);
        return;
    }
    if (!*id || id[strspn(id, "0123456789abcdef")]) {
        fputs("\"codeId\":null,\"breakpadId\":\"\"}", out);
        return;
    }
    fprintf(out, "\"codeId\":\"%s\",\"breakpadId\":\"", id);
    write_breakpad_id(out, id, 0);
    fputs("\"}", out);
}

void firefox_tables_write(FILE *out, const struct firefox_tables *tables)
{
    FIREFOX_COLUMN(out, "libs", module, &tables->libraries,
                   write_library(out, &tables->view->profile->modules.items[*module]));
    fputs("\n\"shared\":{", out);
    for (size_t id = 0; id < FIREFOX_TABLE_COUNT; id++)
        write_table(out, &layouts[id], &tables->tables[id]);
    fputs("\"stringArray\":[", out);
    FOR_EACH (text, &tables->strings) {
        fputs(text == tables->strings.items ? "" : ",", out);
        json_write_text(out, *text);
    }
    fputs("]}", out);
}

void firefox_tables_cleanup(struct firefox_tables *tables)
{
    FOR_EACH_IN_ARRAY (table, tables->tables) {
        vector_free(&table->cells);
        map_cleanup(&table->rows);
    }
    vector_free(&tables->libraries);
    vector_free(&tables->strings);
    map_cleanup(&tables->string_rows);
    map_cleanup(&tables->stack_rows);
    vector_free(&tables->shown);
}
