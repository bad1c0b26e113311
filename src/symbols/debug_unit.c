#include "symbols/debug_unit.h"

#include "symbols/die_name.h"

#include <dwarf.h>

enum { NESTING_LIMIT = 512 };

/* The files of a unit that others refer to. */
struct file_table {
    struct line_table lines;
    bool is_whole;
};

struct unit_reader *unit_reader_open(struct image *image)
{
    struct unit_reader *reader = xcalloc(1, sizeof *reader);
    struct image *shared = image->shared_debug;
    reader->image = image;
    reader->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    if (!reader->dwarf ||
        (shared && !(reader->shared = dwarf_begin_elf(shared->elf, DWARF_C_READ, NULL)))) {
        unit_reader_close(reader);
        return NULL;
    }
    if (shared) {
        dwarf_setalt(reader->dwarf, reader->shared);
        reader->shared_sections = line_sections_of(shared);
    }
    reader->sections = line_sections_of(image);
    return reader;
}

void unit_reader_close(struct unit_reader *reader)
{
    FOR_EACH_ENTRY (entry, &reader->file_tables)
        line_table_cleanup(&((struct file_table *)map_entry_pointer(entry))->lines);
    dwarf_end(reader->dwarf);
    dwarf_end(reader->shared);
    map_cleanup(&reader->file_tables);
    map_cleanup(&reader->functions);
    arena_cleanup(&reader->arena);
    vector_free(&reader->ranges);
    vector_free(&reader->calls);
    vector_free(&reader->call_spans);
    free(reader);
}

static void note_damage(struct unit_reader *reader, struct unit *unit)
{
    reader->has_met_damage = true;
    if (unit)
        unit->is_damaged = true;
}

static void read_ranges(struct unit_reader *reader, struct unit *unit, Dwarf_Die *die)
{
    if (!die_ranges(die, unit && unit->split ? &unit->split_ranges : NULL, &reader->ranges))
        note_damage(reader, unit);
}

void unit_reader_add_spans(struct unit_reader *reader, struct unit *unit, Dwarf_Die *die,
                           size_t owner, span_list *spans)
{
    read_ranges(reader, unit, die);
    FOR_EACH (range, &reader->ranges)
        if (range->start < range->end && !is_discarded(reader->image, range->start))
            vector_push(spans, (struct span){range->start, range->end, (uint32_t)owner});
}

static int span_compare(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    /* Of the copies of a function that the linker merged, the first comes last, where it is found.
     */
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->owner, a->owner);
}

void spans_sort(span_list *spans)
{
    vector_sort(spans, span_compare);
}

const struct span *spans_find(const span_list *spans, uint64_t elf_addr)
{
    enum { OVERLAP_LIMIT = 8 };
    size_t count = vector_count_up_to(spans, start, elf_addr);
    for (size_t back = 1; back <= MIN(count, OVERLAP_LIMIT); back++)
        if (elf_addr < spans->items[count - back].end)
            return &spans->items[count - back];
    return NULL;
}

static uint64_t number_of(Dwarf_Attribute *attribute)
{
    Dwarf_Word number;
    return dwarf_formudata(attribute, &number) == 0 ? number : UINT64_MAX;
}

static uint32_t line_of(Dwarf_Attribute *attribute)
{
    uint64_t line = number_of(attribute);
    return line > UINT32_MAX ? 0 : (uint32_t)line;
}

static bool read_lines(struct unit_reader *reader, Dwarf_Die *root, bool wants_rows,
                       struct line_table *table)
{
    Dwarf_Attribute offset, directory;
    bool is_shared = dwarf_cu_getdwarf(root->cu) == reader->shared;
    return !dwarf_attr(root, DW_AT_stmt_list, &offset) ||
           line_table_read(
               table, is_shared ? &reader->shared_sections : &reader->sections, number_of(&offset),
               dwarf_formstring(dwarf_attr(root, DW_AT_comp_dir, &directory)), wants_rows);
}

/* A lambda's code is described inside its class, inside the function that defines it. */
static void gather_functions(struct unit_reader *reader, struct unit *unit, Dwarf_Die *parent,
                             int depth)
{
    FOR_EACH_CHILD (child, parent) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_invalid)
            note_damage(reader, unit);
        if (tag == DW_TAG_subprogram &&
            (dwarf_hasattr(&child, DW_AT_low_pc) || dwarf_hasattr(&child, DW_AT_ranges))) {
            unit_reader_add_spans(reader, unit, &child, unit->functions.count, &unit->spans);
            vector_push(&unit->functions, child);
        }
        bool may_hold_code =
            (tag == DW_TAG_subprogram && !dwarf_hasattr(&child, DW_AT_declaration)) ||
            tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_lexical_block ||
            (unit->has_scopes && (tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
                                  tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type));
        if (may_hold_code && depth < NESTING_LIMIT)
            gather_functions(reader, unit, &child, depth + 1);
    }
}

static bool language_has_scopes(int language)
{
    enum { C_PLUS_PLUS_17 = 0x2a, C_PLUS_PLUS_20 = 0x2b }; /* newer than Debian 12's dwarf.h */
    return language == C_PLUS_PLUS_17 || language == C_PLUS_PLUS_20 ||
           language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
           language == DW_LANG_Rust || language == DW_LANG_D;
}

void unit_load(struct unit *unit, struct unit_reader *reader, struct split_finder *splits)
{
    unit->reader = reader;
    /* The index may have come by its ranges without reading it. */
    int tag = dwarf_offdie(reader->dwarf, unit->offset, &unit->root) ? dwarf_tag(&unit->root) : 0;
    if (tag != DW_TAG_compile_unit && tag != DW_TAG_skeleton_unit && tag != DW_TAG_partial_unit) {
        note_damage(reader, unit);
        return;
    }
    read_ranges(reader, unit, &unit->root);
    if (!read_lines(reader, &unit->root, true, &unit->lines))
        note_damage(reader, unit);
    if (split_dwarf_name(&unit->root)) {
        unit->split = split_unit_find(splits, &unit->root);
        unit->lacks_split_file = !unit->split;
    }
    if (unit->split)
        unit->split_ranges = split_ranges_of(reader->image, &unit->root, unit->split);
    else if (unit->lacks_split_file)
        return;
    Dwarf_Die root = unit->split ? unit->split->root : unit->root;
    unit->has_scopes = language_has_scopes(dwarf_srclang(&root));
    gather_functions(reader, unit, &root, 0);
    spans_sort(&unit->spans);
}

static struct file_table *files_of(struct unit_reader *reader, Dwarf_CU *holder)
{
    struct file_table *table = map_get_pointer(&reader->file_tables, (uintptr_t)holder);
    if (table)
        return table;
    table = memset(arena_alloc(&reader->arena, sizeof *table), 0, sizeof *table);
    map_put_pointer(&reader->file_tables, (uintptr_t)holder, table);
    Dwarf_Die root;
    table->is_whole = !dwarf_cu_die(holder, &root, NULL, NULL, NULL, NULL, NULL, NULL) ||
                      read_lines(reader, &root, false, &table->lines);
    return table;
}

/* A file's number counts in the unit that holds the attribute, which dwz and LTO make another one.
 */
static const struct line_file *file_of(struct unit_reader *reader, struct unit *unit,
                                       Dwarf_Attribute *attribute, bool *is_damaged)
{
    if (!attribute)
        return NULL;
    struct line_table *table = &unit->lines;
    Dwarf *owner = dwarf_cu_getdwarf(attribute->cu);
    bool is_split = owner != reader->dwarf && owner != reader->shared;
    if (attribute->cu != unit->root.cu && !is_split) {
        struct file_table *other = files_of(reader, attribute->cu);
        *is_damaged |= !other->is_whole;
        table = &other->lines;
    }
    return line_table_file(table, number_of(attribute), &reader->arena);
}

struct known_function {
    struct source_function function;
    bool is_damaged; /* each unit that has a copy is told, and not only the first to ask */
};

/* An inlined copy is known by its origin; one that stands alone is also named by its symbol. */
static struct source_function *function_of(struct unit_reader *reader, struct unit *unit,
                                           Dwarf_Die *die, const char *symbol)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin = *die;
    bool is_inlined = dwarf_tag(die) == DW_TAG_inlined_subroutine;
    if (is_inlined)
        dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &origin);
    uint64_t key =
        (uint64_t)(uintptr_t)origin.addr << 2 | (unsigned)is_inlined << 1 | unit->has_scopes;
    struct known_function *known = map_get_pointer(&reader->functions, key);
    if (!known) {
        SCOPED(heap) char *name = die_function_name(&origin, unit->has_scopes, symbol);
        if (!name)
            return NULL;
        known = arena_alloc(&reader->arena, sizeof *known);
        *known = (struct known_function){.function.name = arena_text(&reader->arena, name)};
        known->function.file =
            file_of(reader, unit, dwarf_attr_integrate(&origin, DW_AT_decl_file, &attribute),
                    &known->is_damaged);
        known->function.line = line_of(dwarf_attr_integrate(&origin, DW_AT_decl_line, &attribute));
        map_put_pointer(&reader->functions, key, known);
    }
    unit->is_damaged |= known->is_damaged;
    return &known->function;
}

static void gather_calls(struct unit_reader *reader, struct unit *unit, Dwarf_Die *parent,
                         int depth)
{
    FOR_EACH_CHILD (child, parent) {
        int tag = depth < NESTING_LIMIT ? dwarf_tag(&child) : 0;
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
            gather_calls(reader, unit, &child, depth + 1);
        if (tag != DW_TAG_inlined_subroutine)
            continue;
        size_t call = reader->calls.count, first_span = reader->call_spans.count;
        unit_reader_add_spans(reader, unit, &child, call, &reader->call_spans);
        vector_push(&reader->calls,
                    (struct inlined_call){child, first_span, reader->call_spans.count, 0});
        gather_calls(reader, unit, &child, depth + 1);
        reader->calls.items[call].past_callees = reader->calls.count;
    }
}

static bool call_covers(const struct unit_reader *reader, const struct inlined_call *call,
                        uint64_t elf_addr)
{
    for (size_t i = call->first_span; i < call->past_span; i++)
        if (elf_addr >= reader->call_spans.items[i].start &&
            elf_addr < reader->call_spans.items[i].end)
            return true;
    return false;
}

static void add_inlined_frames(struct unit_reader *reader, struct unit *unit, Dwarf_Die *function,
                               uint64_t elf_addr, source_frame_list *out)
{
    if (reader->current_function != function->addr) {
        reader->current_function = function->addr;
        reader->calls.count = reader->call_spans.count = 0;
        gather_calls(reader, unit, function, 0);
    }
    for (size_t next = 0, past = reader->calls.count; next < past;) {
        struct inlined_call *call = &reader->calls.items[next];
        if (!call_covers(reader, call, elf_addr)) {
            next = call->past_callees;
            continue;
        }
        next++;
        past = call->past_callees;
        Dwarf_Attribute attribute;
        struct source_function *callee = function_of(reader, unit, &call->die, NULL);
        if (!callee)
            continue;
        vector_last(out)->file = file_of(
            reader, unit, dwarf_attr(&call->die, DW_AT_call_file, &attribute), &unit->is_damaged);
        vector_last(out)->line = line_of(dwarf_attr(&call->die, DW_AT_call_line, &attribute));
        vector_push(out, (struct source_frame){.function = callee});
    }
}

/* The first range holds the entry, so a part that was split off as cold gets the same name. */
static const char *symbol_at_entry(struct unit_reader *reader, struct unit *unit,
                                   Dwarf_Die *function, const struct function_table *symbols)
{
    read_ranges(reader, unit, function);
    uint64_t start = reader->ranges.count ? reader->ranges.items[0].start : 0;
    const struct function_symbol *symbol =
        reader->ranges.count ? functions_find(symbols, start) : NULL;
    return symbol && symbol->start == start ? symbol->name : NULL;
}

void unit_frames(struct unit *unit, uint64_t elf_addr, const struct function_table *symbols,
                 source_frame_list *out)
{
    struct unit_reader *reader = unit->reader;
    const struct span *span = spans_find(&unit->spans, elf_addr);
    const struct line_row *row = line_table_find(&unit->lines, elf_addr);
    if (!span && !row)
        return;
    vector_push(out, (struct source_frame){0});
    if (span) {
        Dwarf_Die *function = &unit->functions.items[span->owner];
        out->items[0].function =
            function_of(reader, unit, function, symbol_at_entry(reader, unit, function, symbols));
        add_inlined_frames(reader, unit, function, elf_addr, out);
    }
    if (row) {
        vector_last(out)->file = line_table_file(&unit->lines, row->file, &reader->arena);
        vector_last(out)->line = row->line;
    }
    reader->has_met_damage |= unit->is_damaged;
}

void unit_cleanup(struct unit *unit)
{
    line_table_cleanup(&unit->lines);
    split_unit_cleanup(&unit->split);
    vector_free(&unit->functions);
    vector_free(&unit->spans);
}
