/* Chooses where a module's names come from, and reads what its locations need from there. */
#include "finalize/naming.h"
#include "image/cache.h"
#include "symbols/kernel_symbols.h"

void read_kernel_symbols(struct module_work *module, const u64_vector *offsets,
                         struct function_table *functions)
{
    if (!module->kernel_symbols.kind)
        return;
    SCOPED(heap) char *path = cache_path(&module->kernel_symbols, CACHED_FILE);
    SCOPED(file_view) struct file_view list = {0};
    if (path && succeeded(file_view_open(path, &list)))
        kernel_symbols_functions(list.bytes, &module->info, offsets, functions);
    if (functions->symbols.count)
        binary_note(&module->binary, "/proc/kallsyms", VERDICT_MATCH,
                    "matches: the target's own symbols");
    else
        binary_note(&module->binary, "/proc/kallsyms", VERDICT_ABSENT,
                    "the target's copy is not in this cache");
}

static void read_list(struct naming *naming)
{
    SCOPED(vector) u64_vector offsets = {0};
    FOR_EACH (place, &naming->places)
        vector_push(&offsets, place->offset);
    read_kernel_symbols(naming->module, &offsets, &naming->listed);
}

/* Whether split DWARF is missing or a unit damaged shows only when the unit is asked about. */
static enum debug_state resolve(const struct naming *naming, struct debug_info *info,
                                resolution_list *out)
{
    FOR_EACH (place, &naming->places)
        if (place->is_placed)
            vector_push(out, (struct resolution){.elf_addr = place->address});
    debug_info_resolve(info, naming->functions, out);
    enum debug_state worst = DEBUG_WHOLE;
    FOR_EACH (resolution, out) {
        enum debug_state state = debug_info_state_at(info, resolution->elf_addr);
        worst = MAX(worst, state);
    }
    return worst;
}

/* Damaged debug information serves only if the search finds no sound copy. */
static enum debug_state choose_debug_info(struct naming *naming)
{
    struct module_work *module = naming->module;
    struct binary *binary = &module->binary;
    for (struct image *image = images_find(&binary->images, HAS_DWARF); image;
         image = binary_locate_spare(binary, naming->modules->locator, &module->info)) {
        SCOPED(debug_info) struct debug_info *info = NULL;
        SCOPED(error)
        struct error *error = module_debug_info(naming->modules, module, image, &info);
        if (error) {
            binary_note(binary, image->path, VERDICT_UNUSABLE, "%s", error->message);
            continue;
        }
        SCOPED(resolutions) resolution_list resolutions = {0};
        enum debug_state state = resolve(naming, info, &resolutions);
        if (!naming->debug_info || state != DEBUG_DAMAGED) {
            resolutions_cleanup(&naming->resolutions);
            debug_info_cleanup(&naming->debug_info);
            naming->debug_info = TAKE(info);
            naming->resolutions = resolutions;
            resolutions = (resolution_list){0};
            naming->is_foreign = image->is_foreign;
        }
        if (state != DEBUG_DAMAGED)
            return state;
    }
    return DEBUG_DAMAGED;
}

static void prefer_earlier_names(struct naming *naming)
{
    binary_note(&naming->module->binary, "(this result)", VERDICT_MATCH,
                "matches: names kept by an earlier finalization");
    FOR_EACH (place, &naming->places) {
        const struct profile_location *old =
            earlier_location(naming->earlier, naming->earlier_row, place->offset);
        if (!old || !old->frame ||
            (naming->debug_info &&
             debug_info_state_at(naming->debug_info, place->address) == DEBUG_WHOLE))
            continue;
        place->earlier = old;
        naming->builder->profile->locations.items[place->location].address = old->address;
    }
}

void naming_place(struct naming *naming)
{
    struct profile *profile = naming->builder->profile;
    const struct module_work *module = naming->module;
    naming->earlier_row = earlier_module(naming->earlier, &profile->modules.items[module->row]);
    naming->uses_list = module_is_kernel(module) && !module_segments(module)->count;
    bool uses_tables = module->tables && !naming->uses_list;
    naming->functions = uses_tables ? &module->tables->functions : &naming->listed;
    FOR_EACH (place, &naming->places) {
        place->address = place->offset;
        place->is_placed = naming->uses_list || segments_translate(module_segments(module),
                                                                   place->offset, &place->address);
        profile->locations.items[place->location].address = place->address;
    }
}

void naming_study(struct naming *naming)
{
    const struct module_work *module = naming->module;
    struct profile_module *row = &naming->builder->profile->modules.items[module->row];
    bool uses_tables = naming->functions != &naming->listed;
    if (naming->uses_list)
        read_list(naming);
    bool is_whole = !naming->uses_list && choose_debug_info(naming) == DEBUG_WHOLE;
    bool has_table = naming->listed.symbols.count ||
                     (uses_tables && module->tables->contents & (HAS_SYMBOLS | HAS_MINI_DEBUG));
    row->symbols = naming->debug_info ? SYMBOLS_DEBUG_INFO
                   : has_table        ? SYMBOLS_TABLE
                                      : SYMBOLS_NONE;
    uint32_t known = naming->earlier_row
                         ? naming->earlier->profile->modules.items[naming->earlier_row].symbols
                         : SYMBOLS_NONE;
    /* Tables only ever grow, but a list of kernel symbols stays behind in a cache. */
    if (known == SYMBOLS_DEBUG_INFO ? !is_whole
                                    : known > row->symbols && !naming->functions->symbols.count) {
        row->symbols = known;
        prefer_earlier_names(naming);
    }
}
