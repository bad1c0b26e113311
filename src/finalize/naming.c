#include "finalize/naming.h"

#include "image/cache.h"
#include "symbols/demangle.h"
#include "symbols/kernel_symbols.h"

#include <inttypes.h>

uint32_t naming_file(struct naming *naming, const struct line_file *file)
{
    uint32_t row = file ? (uint32_t)map_get(&naming->files, (uintptr_t)file) : 0;
    if (file && !row) {
        row = builder_file(
            naming->builder,
            (struct profile_file){.module = naming->module->row,
                                  .path = file->path,
                                  .checksum = {file->checksum, file->has_checksum ? MD5_SIZE : 0},
                                  .is_foreign = naming->is_foreign});
        map_put(&naming->files, (uintptr_t)file, row);
    }
    return row;
}

static uint32_t function_from_symbol(struct naming *naming, const struct function_symbol *symbol)
{
    const char *module_name = naming->builder->profile->modules.items[naming->module->row].name;
    SCOPED(heap)
    char *name = !symbol         ? xasprintf(*module_name == '[' ? "%s" : "[%s]", module_name)
                 : *symbol->name ? demangle(symbol->name)
                                 : xasprintf("func@0x%" PRIx64, symbol->start);
    return builder_function(naming->builder,
                            (struct profile_function){
                                .name = name,
                                .kind = symbol && *symbol->name ? FUNCTION_NAMED : FUNCTION_UNNAMED,
                                .module = naming->module->row,
                                .address = symbol ? symbol->start : 0});
}

static uint32_t function_from_debug_info(struct naming *naming, struct source_function *function,
                                         uint64_t address)
{
    if (!function->handle)
        function->handle = builder_function(
            naming->builder, (struct profile_function){
                                 function->name, FUNCTION_NAMED, naming->module->row,
                                 naming_file(naming, function->file), function->line, address});
    return function->handle;
}

struct resolution {
    source_frame_list frames;
    struct map by_symbol; /* the function that each symbol has turned out to be */
};

static uint32_t resolve(struct naming *naming, struct resolution *resolution, uint64_t address,
                        const struct function_symbol *symbol)
{
    resolution->frames.count = 0;
    if (naming->debug_info)
        debug_info_frames(naming->debug_info, address, naming->functions, &resolution->frames);
    if (!resolution->frames.count)
        vector_push(&resolution->frames, (struct source_frame){0});
    uint32_t frame = 0;
    FOR_EACH (source, &resolution->frames) {
        uint32_t function = source->function
                                ? function_from_debug_info(naming, source->function,
                                                           symbol && !frame ? symbol->start : 0)
                                : (uint32_t)map_get(&resolution->by_symbol, (uintptr_t)symbol);
        if (!function) {
            function = function_from_symbol(naming, symbol);
            map_put(&resolution->by_symbol, (uintptr_t)symbol, function);
        }
        frame = builder_frame(
            naming->builder, (struct profile_frame){
                                 frame, function, naming_file(naming, source->file), source->line});
    }
    return frame;
}

/* So that an address which only this pass has reached joins the function that the last one knew. */
static void copy_earlier_names(struct naming *naming, struct resolution *resolution,
                               const u32_vector *locations)
{
    struct profile *profile = naming->builder->profile;
    FOR_EACH (id, locations) {
        struct profile_location *location = &profile->locations.items[*id];
        const struct profile_location *old =
            earlier_location(naming->earlier, naming->earlier_row, location->offset);
        if (!old || !old->frame ||
            (naming->debug_info &&
             debug_info_state_at(naming->debug_info, location->address) == DEBUG_WHOLE))
            continue;
        location->address = old->address;
        location->frame =
            earlier_copy_frame(naming->earlier, old->frame, naming->builder, naming->module->row);
        const struct function_symbol *symbol = functions_find(naming->functions, location->address);
        if (symbol)
            map_put(&resolution->by_symbol, (uintptr_t)symbol,
                    profile->frames.items[profile_outer_frame(profile, location->frame)].function);
    }
}

/* Returns whether any location has a name of its own, as opposed to a stub's. */
static bool name_locations(struct naming *naming, const u32_vector *locations,
                           bool counts_from_start)
{
    struct profile *profile = naming->builder->profile;
    struct resolution resolution = {0};
    bool has_names = false;
    FOR_EACH (id, locations)
        segments_translate(module_segments(naming->module), profile->locations.items[*id].offset,
                           &profile->locations.items[*id].address);
    if (naming->prefers_earlier)
        copy_earlier_names(naming, &resolution, locations);
    FOR_EACH (id, locations) {
        struct profile_location *location = &profile->locations.items[*id];
        uint64_t address = location->offset;
        bool is_placed = counts_from_start || segments_translate(module_segments(naming->module),
                                                                 location->offset, &address);
        const struct function_symbol *symbol =
            is_placed ? functions_find(naming->functions, address) : NULL;
        has_names |= symbol && *symbol->name && !text_ends_with(symbol->name, "@plt");
        if (!location->frame)
            location->frame =
                is_placed ? resolve(naming, &resolution, address, symbol)
                          : builder_frame(naming->builder,
                                          (struct profile_frame){
                                              .function = function_from_symbol(naming, NULL)});
    }
    vector_free(&resolution.frames);
    map_cleanup(&resolution.by_symbol);
    return has_names;
}

static void read_kernel_symbols(const struct profile *profile, struct module_work *module,
                                const u32_vector *locations, struct function_table *functions)
{
    if (!module->kernel_symbols.kind)
        return;
    SCOPED(vector) u64_vector offsets = {0};
    FOR_EACH (id, locations)
        vector_push(&offsets, profile->locations.items[*id].offset);
    SCOPED(heap) char *path = cache_path(&module->kernel_symbols, CACHED_FILE);
    SCOPED(file_view) struct file_view list = {0};
    if (path && succeeded(file_view_open(path, &list)))
        kernel_symbols_functions(list.bytes, &module->info, &offsets, functions);
    if (functions->symbols.count)
        binary_note(&module->binary, "/proc/kallsyms", VERDICT_MATCH,
                    "matches: the target's own symbols");
    else
        binary_note(&module->binary, "/proc/kallsyms", VERDICT_ABSENT,
                    "the target's copy is not in this cache");
}

/* A stripped driver names fewer functions than the target's list, or the pass that read it, did. */
static void name_rest_from_list(struct naming *naming, const u32_vector *locations)
{
    struct profile *profile = naming->builder->profile;
    SCOPED(vector) u32_vector unnamed = {0};
    FOR_EACH (id, locations) {
        uint32_t function = profile->frames.items[profile->locations.items[*id].frame].function;
        if (profile->functions.items[function].kind == FUNCTION_UNNAMED)
            vector_push(&unnamed, *id);
    }
    SCOPED(function_table) struct function_table listed = {0};
    if (unnamed.count)
        read_kernel_symbols(profile, naming->module, &unnamed, &listed);
    FOR_EACH (id, &unnamed) {
        struct profile_location *location = &profile->locations.items[*id];
        const struct function_symbol *symbol = functions_find(&listed, location->offset);
        const struct profile_location *old =
            earlier_location(naming->earlier, naming->earlier_row, location->offset);
        if (symbol)
            location->frame = builder_frame(
                naming->builder,
                (struct profile_frame){.function = function_from_symbol(naming, symbol)});
        else if (old && old->frame)
            location->frame = earlier_copy_frame(naming->earlier, old->frame, naming->builder,
                                                 naming->module->row);
    }
}

/* For what the module's files, if any were found, leave without a name. */
static bool name_rest_from_capture(struct naming *naming, const u32_vector *locations)
{
    struct profile *profile = naming->builder->profile;
    bool has_named = false;
    FOR_EACH (id, locations) {
        struct profile_location *location = &profile->locations.items[*id];
        const struct function_symbol *recorded =
            functions_find(&naming->module->recorded, location->offset);
        uint32_t function = profile->frames.items[location->frame].function;
        if (!recorded || profile->functions.items[function].kind != FUNCTION_UNNAMED)
            continue;
        struct function_symbol symbol = *recorded;
        segments_translate(module_segments(naming->module), recorded->start, &symbol.start);
        location->frame = builder_frame(
            naming->builder,
            (struct profile_frame){.function = function_from_symbol(naming, &symbol)});
        has_named = true;
    }
    if (has_named)
        binary_note(&naming->module->binary, "(the capture)", VERDICT_MATCH,
                    "matches: the names that came with the recording");
    return has_named;
}

/* Whether split DWARF is missing or a unit damaged shows only when the unit is asked about. */
static enum debug_state worst_state(struct debug_info *info, const struct profile *profile,
                                    const struct module_work *module, const u32_vector *locations)
{
    enum debug_state worst = DEBUG_WHOLE;
    FOR_EACH (id, locations) {
        uint64_t address;
        if (!segments_translate(module_segments(module), profile->locations.items[*id].offset,
                                &address))
            continue;
        enum debug_state state = debug_info_state_at(info, address);
        worst = MAX(worst, state);
    }
    return worst;
}

struct debug_choice {
    struct debug_info *info; /* NULL if there is none */
    enum debug_state state;
    bool is_foreign;
};

/* Damaged debug information serves only if the search finds no sound copy. */
static struct debug_choice choose_debug_info(struct module_set *modules, struct module_work *module,
                                             const u32_vector *locations)
{
    struct binary *binary = &module->binary;
    struct debug_choice choice = {.state = DEBUG_DAMAGED};
    for (struct image *image = images_find(&binary->images, HAS_DWARF); image;
         image = binary_locate_spare(binary, modules->locator, &module->info)) {
        SCOPED(debug_info) struct debug_info *info = NULL;
        SCOPED(error)
        struct error *error = debug_info_open(binary, image, &modules->locator->search, &info);
        if (error) {
            binary_note(binary, image->path, VERDICT_UNUSABLE, "%s", error->message);
            continue;
        }
        enum debug_state state = worst_state(info, modules->builder->profile, module, locations);
        if (!choice.info || state != DEBUG_DAMAGED) {
            debug_info_cleanup(&choice.info);
            choice = (struct debug_choice){TAKE(info), state, image->is_foreign};
        }
        if (state != DEBUG_DAMAGED)
            break;
    }
    return choice;
}

static void record_attempts(struct profile *profile, const struct module_work *module)
{
    FOR_EACH (attempt, &module->binary.attempts)
        vector_push(&profile->attempts,
                    (struct profile_attempt){module->row, attempt->kind,
                                             profile_text(profile, attempt->path),
                                             profile_text(profile, attempt->verdict)});
}

void name_module(struct module_set *modules, struct module_work *module, struct earlier *earlier,
                 const u32_vector *locations, struct buffer *code)
{
    if (jit_keep_routines(modules, module->row, code))
        return;
    struct profile *profile = modules->builder->profile;
    struct profile_module *row = &profile->modules.items[module->row];
    SCOPED(function_table) struct function_table listed = {0};
    bool uses_list = module_is_kernel(module) && !module_segments(module)->count;
    if (uses_list)
        read_kernel_symbols(profile, module, locations, &listed);
    struct debug_choice choice =
        uses_list ? (struct debug_choice){0} : choose_debug_info(modules, module, locations);
    SCOPED(debug_info) struct debug_info *debug_info = choice.info;
    struct naming naming = {.builder = modules->builder,
                            .module = module,
                            .earlier = earlier,
                            .earlier_row = earlier_module(earlier, row),
                            .functions =
                                module->tables && !uses_list ? &module->tables->functions : &listed,
                            .debug_info = debug_info,
                            .is_foreign = choice.is_foreign};
    bool has_table =
        listed.symbols.count ||
        (!uses_list && module->tables && module->tables->contents & (HAS_SYMBOLS | HAS_MINI_DEBUG));
    row->symbols = debug_info ? SYMBOLS_DEBUG_INFO : has_table ? SYMBOLS_TABLE : SYMBOLS_NONE;
    uint32_t known = naming.earlier_row
                         ? earlier->profile->modules.items[naming.earlier_row].symbols
                         : SYMBOLS_NONE;
    if (known == SYMBOLS_DEBUG_INFO)
        naming.prefers_earlier = !debug_info || choice.state != DEBUG_WHOLE;
    else /* tables only ever grow, but a list of kernel symbols stays behind in a cache */
        naming.prefers_earlier = known > row->symbols && !naming.functions->symbols.count;
    if (naming.prefers_earlier) {
        row->symbols = known;
        binary_note(&module->binary, "(this result)", VERDICT_MATCH,
                    "matches: names kept by an earlier finalization");
    }
    if (name_locations(&naming, locations, uses_list))
        row->symbols = MAX(row->symbols, SYMBOLS_TABLE);
    if (module_is_kernel(module) && !uses_list)
        name_rest_from_list(&naming, locations);
    if (name_rest_from_capture(&naming, locations))
        row->symbols = MAX(row->symbols, SYMBOLS_TABLE);
    keep_routines(&naming, locations, code);
    record_attempts(profile, module);
    map_cleanup(&naming.files);
}
