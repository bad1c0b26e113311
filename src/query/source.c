/* A function's cost by line. Code that was inlined into it stands under its own file. */
#include "query/focus.h"
#include "query/hw_columns.h"
#include "query/source_text.h"

enum { CONTEXT_LINES = 2, INLINED_BODY_LIMIT = 40 };

struct listed_line {
    uint32_t file, line;
    uint32_t id;        /* its row of costs */
    uint32_t file_rank; /* the function's own files come first, then the heaviest */
};

struct listing {
    const struct profile *profile;
    struct focus focus;
    struct source_shelf shelf;
    VECTOR(struct listed_line) lines;
    struct map line_ids, files_by_path, shown_functions;
    uint32_t module; /* of some passage */
    bool has_lines;
};

static void listing_cleanup(struct listing *listing)
{
    focus_cleanup(&listing->focus);
    source_shelf_cleanup(&listing->shelf);
    vector_free(&listing->lines);
    map_cleanup(&listing->line_ids);
    map_cleanup(&listing->files_by_path);
    map_cleanup(&listing->shown_functions);
}

/* A header has a row in each module that includes it, but one place in the listing. */
static uint32_t listed_file(struct listing *listing, uint32_t file)
{
    uintptr_t path = (uintptr_t)listing->profile->files.items[file].path;
    if (file && !map_get(&listing->files_by_path, path))
        map_put(&listing->files_by_path, path, file);
    return file ? (uint32_t)map_get(&listing->files_by_path, path) : 0;
}

static size_t list_line(struct listing *listing, uint32_t file, uint32_t line)
{
    uint64_t key = (uint64_t)file << 32 | line;
    if (!map_get(&listing->line_ids, key)) {
        vector_push(&listing->lines,
                    (struct listed_line){.file = file, line, (uint32_t)listing->lines.count});
        map_put(&listing->line_ids, key, listing->lines.count);
    }
    return map_get(&listing->line_ids, key) - 1;
}

static void list_range(struct listing *listing, uint32_t file, uint32_t first, uint32_t last)
{
    const struct source_text *text = source_shelf_take(&listing->shelf, file);
    for (uint32_t line = MAX(first, 1); line <= last && source_text_line(text, line); line++)
        list_line(listing, file, line);
}

/* Returns the last line of what it has listed of the function's body; 0 for none. */
static uint32_t list_body(struct listing *listing, uint32_t id)
{
    const struct profile_function *function = &listing->profile->functions.items[id];
    if (function->file && !map_get(&listing->shown_functions, id)) {
        uint32_t file = listed_file(listing, function->file);
        uint32_t last =
            source_text_function_end(source_shelf_take(&listing->shelf, file), function->line);
        if (!listing->focus.is_chosen[id] && last > function->line + INLINED_BODY_LIMIT)
            last = 0;
        list_range(listing, file, function->line, last);
        map_put(&listing->shown_functions, id, last + UINT64_C(1));
    }
    return function->file ? (uint32_t)map_get(&listing->shown_functions, id) - 1 : 0;
}

static void take_passage(void *context, const struct passage *passage)
{
    struct listing *listing = context;
    const struct profile *profile = listing->profile;
    listing->module = profile->locations.items[passage->location].module;
    for (uint32_t id = passage->frame;; id = profile->frames.items[id].caller) {
        const struct profile_frame *frame = &profile->frames.items[id];
        const struct profile_function *function = &profile->functions.items[frame->function];
        uint32_t file = listed_file(listing, frame->file),
                 body_end = list_body(listing, frame->function);
        listing->has_lines |= file != 0;
        focus_charge(&listing->focus, list_line(listing, file, frame->line), passage,
                     passage->is_leaf && id == passage->frame);
        bool is_in_body = frame->file == function->file && frame->line >= function->line &&
                          frame->line <= body_end;
        if (file && frame->line && !is_in_body)
            list_range(listing, file, frame->line - MIN(frame->line, CONTEXT_LINES),
                       frame->line + CONTEXT_LINES);
        if (id == passage->own_frame)
            return;
    }
}

static int line_compare(const void *left, const void *right)
{
    const struct listed_line *a = left, *b = right;
    if (a->file_rank != b->file_rank)
        return COMPARE(a->file_rank, b->file_rank);
    return a->file != b->file ? COMPARE(a->file, b->file) : COMPARE(a->line - 1, b->line - 1);
}

static void sort_lines(struct listing *listing)
{
    const struct profile *profile = listing->profile;
    const struct view *view = listing->focus.view;
    SCOPED(heap) double *percents = xcalloc(profile->files.count, sizeof *percents);
    FOR_EACH (line, &listing->lines)
        percents[line->file] += view_percent(view, costs_row(&listing->focus.self, line->id));
    for (size_t id = 1; id < profile->functions.count; id++)
        if (listing->focus.is_chosen[id] && profile->functions.items[id].file)
            percents[listed_file(listing, profile->functions.items[id].file)] = 200;
    FOR_EACH (line, &listing->lines)
        line->file_rank = line->file ? (uint32_t)((200 - percents[line->file]) * 1e6) : UINT32_MAX;
    vector_sort(&listing->lines, line_compare);
}

static const char *heading_for(struct table *table, const struct source_text *text,
                               const struct listed_line *line, const struct listed_line *previous)
{
    if (previous && previous->file == line->file)
        return line->line && line->line != previous->line + 1 && text->lines.count ? "..." : NULL;
    if (!line->file)
        return "(no source file)";
    return text->lines.count ? text->file->found_path
                             : arena_printf(&table->arena, "%s (no source)", text->file->path);
}

static void fill_table(struct listing *listing, struct table *table)
{
    const struct view *view = listing->focus.view;
    table->is_listing = true;
    struct column_range self = table_add_own_costs(table, view, "Self", SHOW_CPI);
    struct column_range total = table_add_costs(table, view, "total_", "Total");
    size_t name = table_add_column(table, "source_file", "Source File", COLUMN_TEXT, IN_DATA);
    size_t path = table_add_column(table, "source_path", "Source Path", COLUMN_TEXT, IN_DATA);
    size_t number = table_add_column(table, "source_line", "Line", COLUMN_ID, IN_ALL);
    size_t code = table_add_column(table, "text", "Source", COLUMN_CODE, IN_ALL);
    FOR_EACH (line, &listing->lines) {
        const struct source_text *text = source_shelf_take(&listing->shelf, line->file);
        const uint64_t *cost = costs_row(&listing->focus.self, line->id);
        table_add_row(table, NO_ROW, cost[view->weight]);
        vector_last(&table->rows)->heading =
            heading_for(table, text, line, line > listing->lines.items ? line - 1 : NULL);
        table_set_costs(table, self, view, cost);
        table_set_costs(table, total, view, costs_row(&listing->focus.total, line->id));
        table_set_text(table, name, line->file ? path_base_name(text->file->path) : NULL);
        table_set_text(table, path, line->file ? text->file->path : NULL);
        if (line->line)
            table_set_number(table, number, line->line);
        table_set_text(table, code, source_text_line(text, line->line));
    }
}

struct error *report_source(const struct question *question, struct table *table)
{
    const struct profile *profile = question->view->profile;
    SCOPED(listing)
    struct listing listing = {profile, .shelf = {.profile = profile, &table->arena}};
    TRY(focus_open(&listing.focus, question));
    focus_each_passage(&listing.focus, take_passage, &listing);
    const struct profile_module *module = &profile->modules.items[listing.module];
    if (!listing.has_lines && module->symbols >= SYMBOLS_DEBUG_INFO)
        return error_new("no source lines for %s: that part of %s was built without -g; try 'sonde "
                         "report assembly'",
                         listing.focus.name, module->name);
    if (!listing.has_lines)
        return focus_error(question, listing.module,
                           "no source lines for %s, as %s has no debug information",
                           listing.focus.name, module->name);
    sort_lines(&listing);
    fill_table(&listing, table);
    source_shelf_warn(&listing.shelf, question->result_directory, question->warnings);
    return NULL;
}
