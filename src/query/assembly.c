/* A function's cost by instruction. An inlined one is shown in the code that it became part of. */
#include "query/focus.h"
#include "query/hw_columns.h"
#include "query/source_text.h"
#include "query/targets.h"
#include "symbols/objdump.h"

struct listed_routine {
    const struct profile_routine *routine;
    const char *name;
    uint64_t weight;
    struct assembly assembly;
    size_t first_row; /* of its costs */
};

/* Where a location is listed. */
struct place {
    bool is_known;
    uint32_t routine; /* an index plus one; 0 if its code is not there */
    size_t row;
};

struct listing {
    const struct question *question;
    const struct profile *profile;
    struct focus focus;
    struct source_shelf shelf;
    struct buffer code;
    VECTOR(struct listed_routine) routines;
    struct map by_routine; /* to an index plus one */
    struct place *places;  /* by location */
    size_t row_count, undecoded;
    const struct arch *undecoded_arch;
    uint32_t module_without_code;
};

static void listing_cleanup(struct listing *listing)
{
    focus_cleanup(&listing->focus);
    source_shelf_cleanup(&listing->shelf);
    buffer_cleanup(&listing->code);
    FOR_EACH (listed, &listing->routines)
        assembly_cleanup(&listed->assembly);
    vector_free(&listing->routines);
    map_cleanup(&listing->by_routine);
    free(listing->places);
}

static struct listed_routine *list_routine(struct listing *listing,
                                           const struct profile_location *location)
{
    const struct profile *profile = listing->profile;
    const struct profile_routine *routine =
        profile_routine_at(profile, location->module, location->address);
    const struct arch *arch = arch_by_id(profile->modules.items[location->module].arch);
    if (!routine || !arch)
        return NULL;
    if (!map_get(&listing->by_routine, (uintptr_t)routine)) {
        struct reader code = reader_at(buffer_bytes(&listing->code), routine->code_offset);
        uint32_t function =
            profile->frames.items[profile_outer_frame(profile, location->frame)].function;
        struct listed_routine listed = {routine, profile->functions.items[function].name,
                                        .first_row = listing->row_count};
        disassemble(&(struct code_block){arch, routine->is_thumb, routine->address,
                                         reader_bytes(&code, routine->size)},
                    &listed.assembly);
        listing->row_count += listed.assembly.lines.count;
        listing->undecoded += listed.assembly.undecoded;
        if (listed.assembly.undecoded)
            listing->undecoded_arch = arch;
        vector_push(&listing->routines, listed);
        map_put(&listing->by_routine, (uintptr_t)routine, listing->routines.count);
    }
    return &listing->routines.items[map_get(&listing->by_routine, (uintptr_t)routine) - 1];
}

static struct place place_of(struct listing *listing, const struct profile_location *location)
{
    const struct listed_routine *listed = list_routine(listing, location);
    size_t count =
        listed ? vector_count_up_to(&listed->assembly.lines, address, location->address) : 0;
    return count ? (struct place){true, (uint32_t)(listed - listing->routines.items) + 1,
                                  listed->first_row + count - 1}
                 : (struct place){.is_known = true};
}

static void take_passage(void *context, const struct passage *passage)
{
    struct listing *listing = context;
    const struct view *view = listing->focus.view;
    const struct profile_location *location = &listing->profile->locations.items[passage->location];
    struct place *place = &listing->places[passage->location];
    if (!place->is_known)
        *place = place_of(listing, location);
    if (!place->routine) {
        listing->module_without_code = location->module;
        return;
    }
    focus_charge(&listing->focus, place->row, passage, passage->is_leaf);
    listing->routines.items[place->routine - 1].weight +=
        costs_at(&view->costs, passage->tally)[view->weight];
}

static int routine_compare(const void *left, const void *right)
{
    const struct listed_routine *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->routine, b->routine);
}

struct columns {
    struct column_range self, total;
    size_t address, text, target, function, file, line, place, source;
};

static struct columns add_columns(struct table *table, const struct question *question)
{
    struct columns columns;
    columns.self = table_add_own_costs(table, question->view, "Self", SHOW_CPI);
    columns.total = table_add_costs(table, question->view, "total_", "Total");
    columns.address = table_add_column(table, "address", "Address", COLUMN_ADDRESS, IN_ALL);
    columns.text = table_add_column(table, "text", "Instruction", COLUMN_CODE, IN_ALL);
    columns.target = table_add_column(table, "target", "Target", COLUMN_TEXT, IN_DATA);
    columns.function = table_add_column(table, "function", "Function", COLUMN_TEXT, IN_DATA);
    columns.file = table_add_column(table, "source_file", "Source File", COLUMN_TEXT, IN_DATA);
    columns.line = table_add_column(table, "source_line", "Line", COLUMN_ID, IN_DATA);
    columns.place = table_add_column(table, "place", "Source Line", COLUMN_TEXT,
                                     question->interleaves ? 0 : IN_TEXT);
    columns.source = table_add_column(table, "source_text", "Source", COLUMN_CODE,
                                      question->interleaves ? IN_DATA : 0);
    return columns;
}

static void set_source(struct listing *listing, struct table *table, const struct columns *columns,
                       const struct profile_code_line *line, bool is_new)
{
    const char *name = path_base_name(listing->profile->files.items[line->file].path);
    const char *place = arena_printf(&table->arena, "%s:%u", name, line->line);
    table_set_text(table, columns->file, name);
    table_set_number(table, columns->line, line->line);
    table_set_text(table, columns->place, is_new ? place : NULL);
    if (!listing->question->interleaves)
        return;
    const char *text = source_text_line(source_shelf_take(&listing->shelf, line->file), line->line);
    table_set_text(table, columns->source, text);
    if (is_new)
        vector_last(&table->rows)->note =
            text ? arena_printf(&table->arena, "%s  %s", place, text + strspn(text, " \t")) : place;
}

static void add_rows(struct listing *listing, struct table *table, const struct columns *columns,
                     const struct listed_routine *listed)
{
    const struct view *view = listing->focus.view;
    uint32_t module = listed->routine->module;
    SCOPED(target_namer)
    struct target_namer namer =
        target_namer_open(listing->profile, module, listing->question->result_directory);
    const struct profile_code_line *previous = NULL;
    size_t row = listed->first_row;
    FOR_EACH (instruction, &listed->assembly.lines) {
        const uint64_t *cost = costs_row(&listing->focus.self, row);
        table_add_row(table, NO_ROW, cost[view->weight]);
        if (row == listed->first_row)
            vector_last(&table->rows)->heading =
                arena_printf(&table->arena, "%s, in %s", listed->name,
                             listing->profile->modules.items[module].name);
        table_set_costs(table, columns->self, view, cost);
        table_set_costs(table, columns->total, view, costs_row(&listing->focus.total, row++));
        SCOPED(heap) char *target = target_namer_name(&namer, instruction);
        table_set_number(table, columns->address, instruction->address);
        table_set_text(table, columns->text,
                       target_namer_text(&namer, instruction, target, &table->arena));
        table_set_text(table, columns->target, target ? arena_text(&table->arena, target) : NULL);
        table_set_text(table, columns->function, listed->name);
        const struct profile_code_line *line =
            profile_line_at(listing->profile, module, instruction->address);
        if (line && line->file && line->line)
            set_source(listing, table, columns, line,
                       !previous || previous->file != line->file || previous->line != line->line);
        previous = line;
    }
}

static void warn_of_gaps(const struct listing *listing)
{
    const struct question *question = listing->question;
    if (listing->undecoded) {
        warning_add(question->warnings, "%zu instructions or data words are shown as bytes",
                    listing->undecoded);
        warning_explain(question->warnings,
                        "If they are code, put binutils' %s on PATH, or a newer one",
                        objdump_program(listing->undecoded_arch));
    }
    if (listing->module_without_code) {
        warning_add(question->warnings,
                    "some of the cost of %s is left out, as this result lacks its code",
                    listing->focus.name);
        warning_explain_module(question->warnings, listing->profile, listing->module_without_code,
                               question->result_directory);
    }
    source_shelf_warn(&listing->shelf, question->result_directory, question->warnings);
}

struct error *report_assembly(const struct question *question, struct table *table)
{
    const struct profile *profile = question->view->profile;
    SCOPED(listing)
    struct listing listing = {question, profile, .shelf = {.profile = profile, &table->arena}};
    TRY(focus_open(&listing.focus, question));
    profile_unpack(profile->packed_code, &listing.code);
    listing.places = xcalloc(profile->locations.count, sizeof *listing.places);
    focus_each_passage(&listing.focus, take_passage, &listing);
    if (!listing.row_count)
        return focus_error(question, listing.module_without_code,
                           "no machine code for %s: its bounds or the binary of %s are not known",
                           listing.focus.name,
                           profile->modules.items[listing.module_without_code].name);
    table->is_listing = true;
    struct columns columns = add_columns(table, question);
    vector_sort(&listing.routines, routine_compare);
    FOR_EACH (listed, &listing.routines)
        add_rows(&listing, table, &columns, listed);
    warn_of_gaps(&listing);
    return NULL;
}
