#include "symbols/debug_info.h"

#include "base/sort.h"
#include "image/debug_sections.h"
#include "os/parallel.h"
#include "symbols/debug_unit.h"
#include "symbols/unit_ranges.h"

#include <dwarf.h>
#include <stdatomic.h>

/* A further reader must first pass every unit's header, which has to be worth its while. */
enum { BYTES_FOR_A_READER = 256 << 10, BYTES_FOR_A_HEADER = 128 };

struct debug_info {
    struct binary *binary;
    struct image *image;
    struct split_finder splits;
    bool is_damaged;
    VECTOR(struct unit_reader *) readers; /* the first has made the index */
    VECTOR(struct unit) units;
    uint64_t entries_size;
    span_list spans;
};

static void note_any_damage(struct debug_info *info)
{
    FOR_EACH (reader, &info->readers) {
        if ((*reader)->has_met_damage && !info->is_damaged)
            binary_note(info->binary, info->image->path, VERDICT_UNUSABLE,
                        "damaged: some of its debug information cannot be read");
        info->is_damaged |= (*reader)->has_met_damage;
    }
}

/* Reading a unit's root costs most of its abbreviations, but clang lists no unit's ranges. */
static void add_unit_spans(struct debug_info *info, const unit_range_list *listed, Dwarf_Die *root)
{
    uint64_t header = dwarf_dieoffset(root) - dwarf_cuoffset(root);
    size_t past = vector_count_up_to(listed, unit_offset, header), at = past;
    for (; at && listed->items[at - 1].unit_offset == header; at--) {
        struct range range = listed->items[at - 1].range;
        if (range.start < range.end && !is_discarded(info->image, range.start))
            vector_push(&info->spans,
                        (struct span){range.start, range.end, (uint32_t)info->units.count});
    }
    if (at == past)
        unit_reader_add_spans(info->readers.items[0], NULL, root, info->units.count, &info->spans);
}
static void index_units(struct debug_info *info, struct unit_reader *reader)
{
    SCOPED(vector) unit_range_list listed = {0};
    unit_ranges_read(image_section(info->image, ".debug_aranges").bytes, &listed);
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    uint8_t type;
    int status;
    while ((status = dwarf_get_units(reader->dwarf, unit, &unit, NULL, &type, &root, NULL)) == 0) {
        reader->has_met_damage |= !root.addr || !type;
        /* In DWARF 4, libdw takes a skeleton that has children for the split unit itself. */
        if (root.addr &&
            (type == DW_UT_compile || type == DW_UT_skeleton || type == DW_UT_split_compile)) {
            add_unit_spans(info, &listed, &root);
            vector_push(&info->units,
                        (struct unit){.root = root, .offset = dwarf_dieoffset(&root)});
        }
    }
    reader->has_met_damage |= status < 0;
    spans_sort(&info->spans);
}

struct error *debug_info_open(struct binary *binary, struct image *image,
                              struct search_path *search, struct debug_info **out)
{
    SCOPED(debug_info) struct debug_info *info = xcalloc(1, sizeof *info);
    info->binary = binary;
    info->splits = (struct split_finder){.binary = binary, .search = search};
    info->image = image;
    debug_sections_prepare(image);
    if (image->shared_debug)
        debug_sections_prepare(image->shared_debug);
    struct unit_reader *reader = unit_reader_open(image);
    if (!reader)
        return error_new("damaged: its debug information cannot be read (%s)", dwarf_errmsg(-1));
    vector_push(&info->readers, reader);
    info->entries_size = image_section(image, ".debug_info").bytes.size;
    index_units(info, reader);
    note_any_damage(info);
    if (!info->spans.count)
        return error_new("damaged: its debug information describes no code");
    *out = TAKE(info);
    return NULL;
}

void debug_info_close(struct debug_info *info)
{
    FOR_EACH (unit, &info->units)
        unit_cleanup(unit);
    split_finder_cleanup(&info->splits);
    FOR_EACH (reader, &info->readers)
        unit_reader_close(*reader);
    vector_free(&info->readers);
    vector_free(&info->units);
    vector_free(&info->spans);
    free(info);
}

static struct unit *unit_at(struct debug_info *info, uint64_t elf_addr)
{
    const struct span *span = spans_find(&info->spans, elf_addr);
    struct unit *unit = span ? &info->units.items[span->owner] : NULL;
    if (unit && !unit->reader) {
        unit_load(unit, info->readers.items[0], &info->splits);
        note_any_damage(info);
    }
    return unit;
}

struct question {
    uint64_t unit;
    struct resolution *resolution;
};

struct batch {
    struct debug_info *info;
    const struct function_table *symbols;
    VECTOR(struct question) questions; /* sorted by unit */
    VECTOR(size_t) starts;             /* of each unit's */
    atomic_size_t next_start;
};

static void answer_questions(void *context, size_t reader)
{
    struct batch *batch = context;
    for (size_t next; (next = batch->next_start++) < batch->starts.count;) {
        const struct question *end = batch->questions.items + batch->questions.count;
        const struct question *first = &batch->questions.items[batch->starts.items[next]];
        struct unit *unit = &batch->info->units.items[first->unit];
        unit_load(unit, batch->info->readers.items[reader], NULL);
        for (const struct question *at = first; at < end && at->unit == first->unit; at++)
            unit_frames(unit, at->resolution->elf_addr, batch->symbols, &at->resolution->frames);
    }
}

/* Returns about how many bytes of entries the units have. */
static uint64_t group_by_unit(struct batch *batch)
{
    const struct debug_info *info = batch->info;
    uint64_t size = 0;
    vector_sort_by(&batch->questions, unit);
    for (size_t i = 0; i < batch->questions.count; i++) {
        size_t unit = (size_t)batch->questions.items[i].unit;
        if (i && unit == batch->questions.items[i - 1].unit)
            continue;
        vector_push(&batch->starts, i);
        size += (unit + 1 < info->units.count ? info->units.items[unit + 1].offset
                                              : info->entries_size) -
                info->units.items[unit].offset;
    }
    return size;
}

static void add_readers(struct debug_info *info, size_t unit_count, uint64_t size)
{
    uint64_t worth = size / (BYTES_FOR_A_READER + info->units.count * BYTES_FOR_A_HEADER);
    size_t width = worth > 1 ? parallel_width() : 1;
    for (struct unit_reader *reader; info->readers.count < MIN(MIN(worth, width), unit_count) &&
                                     (reader = unit_reader_open(info->image));)
        vector_push(&info->readers, reader);
}

void debug_info_resolve(struct debug_info *info, const struct function_table *symbols,
                        resolution_list *resolutions)
{
    struct batch batch = {.info = info, .symbols = symbols};
    FOR_EACH (resolution, resolutions) {
        const struct span *span = spans_find(&info->spans, resolution->elf_addr);
        struct unit *unit = span ? &info->units.items[span->owner] : NULL;
        /* The search for a split unit's file leaves notes, whose order must not vary. */
        if (unit && (unit->reader || split_dwarf_name(&unit->root)))
            unit_frames(unit_at(info, resolution->elf_addr), resolution->elf_addr, symbols,
                        &resolution->frames);
        else if (unit)
            vector_push(&batch.questions, (struct question){span->owner, resolution});
    }
    uint64_t size = group_by_unit(&batch);
    add_readers(info, batch.starts.count, size);
    parallel_for(info->readers.count, answer_questions, &batch);
    note_any_damage(info);
    vector_free(&batch.questions);
    vector_free(&batch.starts);
}

void resolutions_cleanup(resolution_list *resolutions)
{
    FOR_EACH (resolution, resolutions)
        vector_free(&resolution->frames);
    vector_free(resolutions);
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
                  line_table_file(&unit->lines, row->file, &unit->reader->arena), row->line);
}
