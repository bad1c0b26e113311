#include "symbols/split_dwarf.h"

#include "image/cache.h"
#include "image/view.h"

#include <dwarf.h>
#include <inttypes.h>

enum split_part { ENTRIES, ABBREVIATIONS, STRING_OFFSETS, RANGE_LISTS, STRINGS, PART_COUNT };

static const struct {
    const char *name;
    uint32_t column; /* its DW_SECT code in a package's index; 0 if all units share it */
} part_forms[PART_COUNT] = {
    [ENTRIES] = {".debug_info.dwo", 1},
    [ABBREVIATIONS] = {".debug_abbrev.dwo", 3},
    [STRING_OFFSETS] = {".debug_str_offsets.dwo", 6},
    [RANGE_LISTS] = {".debug_rnglists.dwo", 8},
    [STRINGS] = {".debug_str.dwo", 0},
};

/* Following links, as die_text does, would set off libdw's own search. */
static const char *own_text(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute value;
    return dwarf_formstring(dwarf_attr(die, attribute, &value));
}

const char *split_dwarf_name(Dwarf_Die *skeleton)
{
    const char *name = own_text(skeleton, DW_AT_dwo_name);
    return name ? name : own_text(skeleton, DW_AT_GNU_dwo_name);
}

static uint64_t unit_id(Dwarf_CU *unit)
{
    uint64_t id = 0;
    dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    return id;
}

static void read_parts(struct image *file, struct named_bytes *parts)
{
    for (size_t part = 0; part < PART_COUNT; part++)
        parts[part] = (struct named_bytes){
            part_forms[part].name, .bytes = image_section(file, part_forms[part].name).bytes};
}

static struct split_unit *open_unit(const struct named_bytes *parts, uint64_t id)
{
    SCOPED(split_unit) struct split_unit *unit = xcalloc(1, sizeof *unit);
    unit->entries = parts[ENTRIES].bytes;
    unit->range_lists = parts[RANGE_LISTS].bytes;
    if (!succeeded(image_view_of(NULL, parts, PART_COUNT, &unit->view)) ||
        !(unit->dwarf = dwarf_begin_elf(unit->view->elf, DWARF_C_READ, NULL)))
        return NULL;
    uint8_t type;
    for (Dwarf_CU *next = NULL;
         dwarf_get_units(unit->dwarf, next, &next, NULL, &type, &unit->root, NULL) == 0;)
        if (type == DW_UT_split_compile && unit->root.addr && unit_id(next) == id)
            return TAKE(unit);
    return NULL;
}

static uint32_t u32_at(struct bytes table, uint64_t index)
{
    struct reader reader = reader_at(table, index * 4);
    return reader_u32(&reader);
}

/* Counts from 1; 0 if the package lacks the unit. DWARF 5, section 7.3.5.3. */
static uint32_t find_row(struct bytes ids, struct bytes rows, uint64_t id)
{
    uint64_t count = ids.size / 8, mask = count - 1, step = (id >> 32 & mask) | 1;
    for (uint64_t slot = id & mask; count && u32_at(rows, slot); slot = (slot + step) & mask) {
        struct reader stored = reader_at(ids, slot * 8);
        if (reader_u64(&stored) == id)
            return u32_at(rows, slot);
        count--;
    }
    return 0;
}

static struct split_unit *open_packaged(struct image *package, uint64_t id)
{
    struct reader index = reader_of(image_section(package, ".debug_cu_index").bytes);
    reader_u32(&index); /* the version: GNU's 2 and the standard's 5 differ in nothing used here */
    uint64_t columns = reader_u32(&index), units = reader_u32(&index), slots = reader_u32(&index);
    struct bytes ids = reader_bytes(&index, slots * 8), rows = reader_bytes(&index, slots * 4);
    struct bytes codes = reader_bytes(&index, columns * 4);
    struct bytes offsets = reader_bytes(&index, units * codes.size),
                 sizes = reader_bytes(&index, units * codes.size);
    uint64_t row = index.failed ? 0 : find_row(ids, rows, id);
    if (!row)
        return NULL;
    struct named_bytes parts[PART_COUNT];
    read_parts(package, parts);
    for (size_t part = 0; part < STRINGS; part++) {
        struct bytes share = {0};
        for (uint64_t column = 0, cell = (row - 1) * columns; column < columns; column++, cell++) {
            struct reader whole = reader_at(parts[part].bytes, u32_at(offsets, cell));
            if (u32_at(codes, column) == part_forms[part].column)
                share = reader_bytes(&whole, u32_at(sizes, cell));
        }
        parts[part].bytes = share;
    }
    return open_unit(parts, id);
}

/* With -fdebug-types-section, each type has a section of the same name as the unit's. */
static struct split_unit *open_lone(struct image *file, uint64_t id)
{
    struct named_bytes parts[PART_COUNT];
    read_parts(file, parts);
    struct split_unit *unit = open_unit(parts, id);
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *scn = NULL; !unit && (scn = image_next_section(file, scn, &header, &name));) {
        if (text_equal(name, part_forms[ENTRIES].name)) {
            parts[ENTRIES].bytes = image_section_data(file, scn).bytes;
            unit = open_unit(parts, id);
        }
    }
    return unit;
}

enum { WHOLE_PACKAGE = 0 };

/* Split files have no build id, so they get one from their module's identity and their unit's. */
static struct identity cache_key(const struct binary *binary, uint64_t id)
{
    SCOPED(buffer) struct buffer key = {0};
    buffer_append(&key, identity_bytes(&binary->identity));
    key.size = MIN(key.size, IDENTITY_MAX_SIZE - sizeof id);
    buffer_u32(&key, (uint32_t)id);
    buffer_u32(&key, (uint32_t)(id >> 32));
    return identity_make(IDENTITY_BUILD_ID, buffer_bytes(&key));
}

static void add_cached_path(const struct binary *binary, uint64_t id, string_list *paths)
{
    struct identity key = cache_key(binary, id);
    SCOPED(heap) char *path = cache_path(&key, CACHED_DEBUG);
    if (path && file_exists(path))
        string_list_add(paths, path);
}

static void note_use(struct binary *binary, const char *path, uint64_t id)
{
    binary_note(binary, path, VERDICT_MATCH, "matches: %ssplit DWARF",
                id == WHOLE_PACKAGE ? "a package of " : "");
    vector_push(&binary->split_files, (struct split_file){xstrdup(path), cache_key(binary, id)});
}

static void open_packages(struct split_finder *finder)
{
    SCOPED(string_list) string_list paths = {0};
    SCOPED(heap) char *own = xasprintf("%s.dwp", finder->binary->path);
    string_list_add(&paths, own);
    FOR_EACH (image, &finder->binary->images)
        if (!(*image)->is_foreign)
            string_list_take(&paths, xasprintf("%s.dwp", (*image)->path));
    search_path_find_name(finder->search, path_base_name(own), &paths);
    add_cached_path(finder->binary, WHOLE_PACKAGE, &paths);
    FOR_EACH (path, &paths) {
        struct image *package = binary_open_candidate(finder->binary, *path);
        if (package)
            vector_push(&finder->packages, package);
    }
    finder->has_sought_packages = true;
}

static struct split_unit *find_packaged(struct split_finder *finder, uint64_t id)
{
    if (!finder->has_sought_packages)
        open_packages(finder);
    FOR_EACH (package, &finder->packages) {
        struct split_unit *unit = open_packaged(*package, id);
        if (unit)
            note_use(finder->binary, (*package)->path, WHOLE_PACKAGE);
        else
            binary_note(finder->binary, (*package)->path, VERDICT_OTHER_BUILD,
                        "another build, or damaged: it lacks a unit that is needed");
        if (unit)
            return unit;
    }
    return NULL;
}

/* Units in different directories may share a name, so a file is tried for each that asks. */
static struct split_unit *try_lone(struct split_finder *finder, const char *path, uint64_t id)
{
    SCOPED(image) struct image *file = binary_open_file(finder->binary, path);
    struct split_unit *unit = file ? open_lone(file, id) : NULL;
    if (unit) {
        note_use(finder->binary, path, id);
        unit->file = TAKE(file);
    } else if (file) {
        binary_note(finder->binary, path, VERDICT_OTHER_BUILD,
                    "another build, or damaged: it lacks the unit %016" PRIx64, id);
    }
    return unit;
}

static struct split_unit *find_lone(struct split_finder *finder, Dwarf_Die *skeleton, uint64_t id)
{
    const char *name = split_dwarf_name(skeleton), *compiled = own_text(skeleton, DW_AT_comp_dir);
    SCOPED(string_list) string_list paths = {0};
    string_list_take(&paths, path_join(compiled ? compiled : ".", name));
    FOR_EACH (image, &finder->binary->images) {
        SCOPED(heap) char *directory = path_directory((*image)->path);
        if ((*image)->is_foreign)
            continue;
        string_list_take(&paths, path_join(directory, name));
        string_list_take(&paths, path_join(directory, path_base_name(name)));
    }
    search_path_find_name(finder->search, path_base_name(name), &paths);
    add_cached_path(finder->binary, id, &paths);
    struct split_unit *unit = NULL;
    for (size_t next = 0; !unit && next < paths.count; next++)
        unit = try_lone(finder, paths.items[next], id);
    return unit;
}

struct split_unit *split_unit_find(struct split_finder *finder, Dwarf_Die *skeleton)
{
    size_t first_attempt = finder->binary->attempts.count;
    uint64_t id = unit_id(skeleton->cu);
    struct split_unit *unit = find_packaged(finder, id);
    if (!unit)
        unit = find_lone(finder, skeleton, id);
    if (unit)
        binary_excuse_attempts(finder->binary, first_attempt);
    else
        binary_note(
            finder->binary, split_dwarf_name(skeleton), VERDICT_UNUSABLE,
            "missing: this split DWARF file, or a .dwp package, names the inlined functions");
    return unit;
}

void split_unit_close(struct split_unit *unit)
{
    dwarf_end(unit->dwarf);
    image_cleanup(&unit->view);
    image_cleanup(&unit->file);
    free(unit);
}

void split_finder_cleanup(struct split_finder *finder)
{
    FOR_EACH (package, &finder->packages)
        image_close(*package);
    vector_free(&finder->packages);
}
