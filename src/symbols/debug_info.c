#include "symbols/debug_info.h"

#include "image/debug_sections.h"
#include "symbols/die_name.h"
#include "symbols/die_ranges.h"

#include <dwarf.h>

enum { NESTING_LIMIT = 512 };

/* A range of code, and the unit, function or inlined call that owns it. */
struct span {
    uint64_t start, end;
    uint32_t owner;
};

typedef VECTOR(struct span) span_list;

struct unit {
    Dwarf_Die root; /* for split DWARF, the skeleton */
    bool is_loaded, has_scopes, is_damaged, lacks_split_file;
    struct split_unit *split;
    struct split_ranges split_ranges;
    struct line_table lines;
    VECTOR(Dwarf_Die) functions;
    span_list spans;
};

struct inlined_call {
    Dwarf_Die die;
    size_t first_span, past_span;
    size_t past_callees; /* calls are listed in tree order */
};

struct debug_info {
    struct binary *binary;
    struct image *image;
    Dwarf *dwarf, *shared;
    struct line_sections sections, shared_sections;
    struct split_finder splits;
    bool is_damaged;

    VECTOR(struct unit) units;
    span_list spans;
    struct map file_tables; /* by Dwarf_CU, for units that others refer to */
    struct map functions;   /* by the address of the entry that names each */
    struct arena arena;
    range_list ranges; /* of the entry that was last read */

    /* Of the function that was last asked about. */
    const void *current_function;
    VECTOR(struct inlined_call) calls;
    span_list call_spans;
};

/* `unit` is NULL for damage outside any. */
static void note_damage(struct debug_info *info, struct unit *unit)
{
    if (!info->is_damaged)
        binary_note(info->binary, info->image->path, VERDICT_UNUSABLE,
                    "damaged: some of its debug information cannot be read");
    info->is_damaged = true;
    if (unit)
        unit->is_damaged = true;
}

static void read_ranges(struct debug_info *info, struct unit *unit, Dwarf_Die *die)
{
    if (!die_ranges(die, unit && unit->split ? &unit->split_ranges : NULL, &info->ranges))
        note_damage(info, unit);
}

static void add_spans(struct debug_info *info, struct unit *unit, Dwarf_Die *die, size_t owner,
                      span_list *spans)
{
    read_ranges(info, unit, die);
    FOR_EACH (range, &info->ranges)
        if (range->start < range->end && !is_discarded(info->image, range->start))
            vector_push(spans, (struct span){range->start, range->end, (uint32_t)owner});
}

static int span_compare(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    /* Of the copies of a function that the linker merged, the first comes last, where it is found.
     */
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->owner, a->owner);
}

static const struct span *find_span(const span_list *spans, uint64_t elf_addr)
{
    enum { OVERLAP_LIMIT = 8 };
    size_t count = vector_count_up_to(spans, start, elf_addr);
    for (size_t back = 1; back <= MIN(count, OVERLAP_LIMIT); back++)
        if (elf_addr < spans->items[count - back].end)
            return &spans->items[count - back];
    return NULL;
}

/* By the units' own ranges, since clang writes no .debug_aranges. */
static void index_units(struct debug_info *info)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    uint8_t type;
    int status;
    while ((status = dwarf_get_units(info->dwarf, unit, &unit, NULL, &type, &root, NULL)) == 0) {
        if (!root.addr || !type)
            note_damage(info, NULL);
        /* In DWARF 4, libdw takes a skeleton that has children for the split unit itself. */
        if (root.addr &&
            (type == DW_UT_compile || type == DW_UT_skeleton || type == DW_UT_split_compile)) {
            add_spans(info, NULL, &root, info->units.count, &info->spans);
            vector_push(&info->units, (struct unit){.root = root});
        }
    }
    if (status < 0)
        note_damage(info, NULL);
    vector_sort(&info->spans, span_compare);
}

static Dwarf *begin_dwarf(struct image *image)
{
    debug_sections_prepare(image);
    return dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
}

struct error *debug_info_open(struct binary *binary, struct image *image,
                              struct search_path *search, struct debug_info **out)
{
    SCOPED(debug_info) struct debug_info *info = xcalloc(1, sizeof *info);
    info->binary = binary;
    info->splits = (struct split_finder){.binary = binary, .search = search};
    info->image = image;
    info->dwarf = begin_dwarf(info->image);
    if (!info->dwarf || (image->shared_debug && !(info->shared = begin_dwarf(image->shared_debug))))
        return error_new("damaged: its debug information cannot be read (%s)", dwarf_errmsg(-1));
    if (info->shared) {
        dwarf_setalt(info->dwarf, info->shared);
        info->shared_sections = line_sections_of(image->shared_debug);
    }
    info->sections = line_sections_of(info->image);
    index_units(info);
    if (!info->spans.count)
        return error_new("damaged: its debug information describes no code");
    *out = TAKE(info);
    return NULL;
}

void debug_info_close(struct debug_info *info)
{
    FOR_EACH (unit, &info->units) {
        line_table_cleanup(&unit->lines);
        split_unit_cleanup(&unit->split);
        vector_free(&unit->functions);
        vector_free(&unit->spans);
    }
    FOR_EACH_ENTRY (entry, &info->file_tables)
        line_table_cleanup(map_entry_pointer(entry));
    split_finder_cleanup(&info->splits);
    dwarf_end(info->dwarf);
    dwarf_end(info->shared);
    map_cleanup(&info->file_tables);
    map_cleanup(&info->functions);
    arena_cleanup(&info->arena);
    vector_free(&info->units);
    vector_free(&info->spans);
    vector_free(&info->ranges);
    vector_free(&info->calls);
    vector_free(&info->call_spans);
    free(info);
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

static void read_lines(struct debug_info *info, struct unit *unit, Dwarf_Die *root,
                       struct line_table *table)
{
    Dwarf_Attribute offset, directory;
    bool is_shared = dwarf_cu_getdwarf(root->cu) == info->shared;
    if (dwarf_attr(root, DW_AT_stmt_list, &offset) &&
        !line_table_read(
            table, is_shared ? &info->shared_sections : &info->sections, number_of(&offset),
            dwarf_formstring(dwarf_attr(root, DW_AT_comp_dir, &directory)), table == &unit->lines))
        note_damage(info, unit);
}

/* A lambda's code is described inside its class, inside the function that defines it. */
static void gather_functions(struct debug_info *info, struct unit *unit, Dwarf_Die *parent,
                             int depth)
{
    FOR_EACH_CHILD (child, parent) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_invalid)
            note_damage(info, unit);
        if (tag == DW_TAG_subprogram &&
            (dwarf_hasattr(&child, DW_AT_low_pc) || dwarf_hasattr(&child, DW_AT_ranges))) {
            add_spans(info, unit, &child, unit->functions.count, &unit->spans);
            vector_push(&unit->functions, child);
        }
        bool may_hold_code =
            (tag == DW_TAG_subprogram && !dwarf_hasattr(&child, DW_AT_declaration)) ||
            tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_lexical_block ||
            (unit->has_scopes && (tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
                                  tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type));
        if (may_hold_code && depth < NESTING_LIMIT)
            gather_functions(info, unit, &child, depth + 1);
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

static struct unit *unit_at(struct debug_info *info, uint64_t elf_addr)
{
    const struct span *span = find_span(&info->spans, elf_addr);
    struct unit *unit = span ? &info->units.items[span->owner] : NULL;
    if (!unit || unit->is_loaded)
        return unit;
    unit->is_loaded = true;
    read_lines(info, unit, &unit->root, &unit->lines);
    if (split_dwarf_name(&unit->root)) {
        unit->split = split_unit_find(&info->splits, &unit->root);
        unit->lacks_split_file = !unit->split;
    }
    if (unit->split)
        unit->split_ranges = split_ranges_of(info->image, &unit->root, unit->split);
    else if (unit->lacks_split_file)
        return unit;
    Dwarf_Die root = unit->split ? unit->split->root : unit->root;
    unit->has_scopes = language_has_scopes(dwarf_srclang(&root));
    gather_functions(info, unit, &root, 0);
    vector_sort(&unit->spans, span_compare);
    return unit;
}

/* A file's number counts in the unit that holds the attribute, which dwz and LTO make another one.
 */
static const struct line_file *file_of(struct debug_info *info, struct unit *unit,
                                       Dwarf_Attribute *attribute)
{
    if (!attribute)
        return NULL;
    struct line_table *table = &unit->lines;
    Dwarf *owner = dwarf_cu_getdwarf(attribute->cu);
    bool is_split = owner != info->dwarf && owner != info->shared;
    if (attribute->cu != unit->root.cu && !is_split &&
        !(table = map_get_pointer(&info->file_tables, (uintptr_t)attribute->cu))) {
        table = memset(arena_alloc(&info->arena, sizeof *table), 0, sizeof *table);
        map_put_pointer(&info->file_tables, (uintptr_t)attribute->cu, table);
        Dwarf_Die root;
        if (dwarf_cu_die(attribute->cu, &root, NULL, NULL, NULL, NULL, NULL, NULL))
            read_lines(info, unit, &root, table);
    }
    return line_table_file(table, number_of(attribute), &info->arena);
}

/* An inlined copy is known by its origin; one that stands alone is also named by its symbol. */
static struct source_function *function_of(struct debug_info *info, struct unit *unit,
                                           Dwarf_Die *die, const char *symbol)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin = *die;
    if (dwarf_tag(die) == DW_TAG_inlined_subroutine)
        dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &origin);
    struct source_function *function = map_get_pointer(&info->functions, (uintptr_t)origin.addr);
    if (function)
        return function;
    SCOPED(heap) char *name = die_function_name(&origin, unit->has_scopes, symbol);
    if (!name)
        return NULL;
    function = arena_alloc(&info->arena, sizeof *function);
    *function = (struct source_function){.name = arena_text(&info->arena, name)};
    function->file =
        file_of(info, unit, dwarf_attr_integrate(&origin, DW_AT_decl_file, &attribute));
    function->line = line_of(dwarf_attr_integrate(&origin, DW_AT_decl_line, &attribute));
    map_put_pointer(&info->functions, (uintptr_t)origin.addr, function);
    return function;
}

static void gather_calls(struct debug_info *info, struct unit *unit, Dwarf_Die *parent, int depth)
{
    FOR_EACH_CHILD (child, parent) {
        int tag = depth < NESTING_LIMIT ? dwarf_tag(&child) : 0;
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
            gather_calls(info, unit, &child, depth + 1);
        if (tag != DW_TAG_inlined_subroutine)
            continue;
        size_t call = info->calls.count, first_span = info->call_spans.count;
        add_spans(info, unit, &child, call, &info->call_spans);
        vector_push(&info->calls,
                    (struct inlined_call){child, first_span, info->call_spans.count, 0});
        gather_calls(info, unit, &child, depth + 1);
        info->calls.items[call].past_callees = info->calls.count;
    }
}

static bool call_covers(const struct debug_info *info, const struct inlined_call *call,
                        uint64_t elf_addr)
{
    for (size_t i = call->first_span; i < call->past_span; i++)
        if (elf_addr >= info->call_spans.items[i].start && elf_addr < info->call_spans.items[i].end)
            return true;
    return false;
}

static void add_inlined_frames(struct debug_info *info, struct unit *unit, Dwarf_Die *function,
                               uint64_t elf_addr, source_frame_list *out)
{
    if (info->current_function != function->addr) {
        info->current_function = function->addr;
        info->calls.count = info->call_spans.count = 0;
        gather_calls(info, unit, function, 0);
    }
    for (size_t next = 0, past = info->calls.count; next < past;) {
        struct inlined_call *call = &info->calls.items[next];
        if (!call_covers(info, call, elf_addr)) {
            next = call->past_callees;
            continue;
        }
        next++;
        past = call->past_callees;
        Dwarf_Attribute attribute;
        struct source_function *callee = function_of(info, unit, &call->die, NULL);
        if (!callee)
            continue;
        vector_last(out)->file =
            file_of(info, unit, dwarf_attr(&call->die, DW_AT_call_file, &attribute));
        vector_last(out)->line = line_of(dwarf_attr(&call->die, DW_AT_call_line, &attribute));
        vector_push(out, (struct source_frame){.function = callee});
    }
}

/* The first range holds the entry, so a part that was split off as cold gets the same name. */
static const char *symbol_at_entry(struct debug_info *info, struct unit *unit, Dwarf_Die *function,
                                   const struct function_table *symbols)
{
    read_ranges(info, unit, function);
    uint64_t start = info->ranges.count ? info->ranges.items[0].start : 0;
    const struct function_symbol *symbol =
        info->ranges.count ? functions_find(symbols, start) : NULL;
    return symbol && symbol->start == start ? symbol->name : NULL;
}

void debug_info_frames(struct debug_info *info, uint64_t elf_addr,
                       const struct function_table *symbols, source_frame_list *out)
{
    out->count = 0;
    struct unit *unit = unit_at(info, elf_addr);
    const struct span *span = unit ? find_span(&unit->spans, elf_addr) : NULL;
    const struct line_row *row = unit ? line_table_find(&unit->lines, elf_addr) : NULL;
    if (!span && !row)
        return;
    vector_push(out, (struct source_frame){0});
    if (span) {
        Dwarf_Die *function = &unit->functions.items[span->owner];
        out->items[0].function =
            function_of(info, unit, function, symbol_at_entry(info, unit, function, symbols));
        add_inlined_frames(info, unit, function, elf_addr, out);
    }
    if (row) {
        vector_last(out)->file = line_table_file(&unit->lines, row->file, &info->arena);
        vector_last(out)->line = row->line;
    }
}

enum debug_state debug_info_state_at(struct debug_info *info, uint64_t elf_addr)
{
    const struct unit *unit = unit_at(info, elf_addr);
    if (unit ? unit->is_damaged : info->is_damaged)
        return DEBUG_DAMAGED;
    return unit && unit->lacks_split_file ? DEBUG_LACKS_SPLIT_FILE : DEBUG_WHOLE;
}

void debug_info_each_line(struct debug_info *info, struct range range,
                          void (*visit)(void *context, uint64_t elf_addr,
                                        const struct line_file *file, uint32_t line),
                          void *context)
{
    struct unit *unit = unit_at(info, range.start);
    const struct line_row *first = unit ? line_table_find(&unit->lines, range.start) : NULL;
    for (const struct line_row *row = first;
         row && row <= vector_last(&unit->lines.rows) && row->elf_addr < range.end; row++)
        if (row == first || row->file != row[-1].file || row->line != row[-1].line)
            visit(context, MAX(row->elf_addr, range.start),
                  line_table_file(&unit->lines, row->file, &info->arena), row->line);
}
