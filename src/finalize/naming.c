#include "finalize/naming.h"

#include "finalize/references.h"
#include "symbols/demangle.h"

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

/* `by_symbol` has the function that each symbol has turned out to be. */
static uint32_t add_frames(struct naming *naming, struct map *by_symbol,
                           const source_frame_list *known, const struct function_symbol *symbol)
{
    const source_frame_list unknown = {&(struct source_frame){0}, 1, 1};
    const source_frame_list *frames = known && known->count ? known : &unknown;
    uint32_t frame = 0;
    FOR_EACH (source, frames) {
        uint32_t function = source->function
                                ? function_from_debug_info(naming, source->function,
                                                           symbol && !frame ? symbol->start : 0)
                                : (uint32_t)map_get(by_symbol, (uintptr_t)symbol);
        if (!function) {
            function = function_from_symbol(naming, symbol);
            map_put(by_symbol, (uintptr_t)symbol, function);
        }
        frame = builder_frame(
            naming->builder, (struct profile_frame){
                                 frame, function, naming_file(naming, source->file), source->line});
    }
    return frame;
}

/* So that an address which only this pass has reached joins the function that the last one knew. */
static void copy_earlier_names(struct naming *naming, struct map *by_symbol)
{
    struct profile *profile = naming->builder->profile;
    FOR_EACH (place, &naming->places) {
        if (!place->earlier)
            continue;
        struct profile_location *location = &profile->locations.items[place->location];
        location->frame = earlier_copy_frame(naming->earlier, place->earlier->frame,
                                             naming->builder, naming->module->row);
        const struct function_symbol *symbol = functions_find(naming->functions, location->address);
        if (symbol)
            map_put(by_symbol, (uintptr_t)symbol,
                    profile->frames.items[profile_outer_frame(profile, location->frame)].function);
    }
}

/* Returns whether any location has a name of its own, as opposed to a stub's. */
static bool name_locations(struct naming *naming)
{
    SCOPED(map) struct map by_symbol = {0};
    bool has_names = false;
    copy_earlier_names(naming, &by_symbol);
    size_t resolved = 0;
    FOR_EACH (place, &naming->places) {
        struct profile_location *location =
            &naming->builder->profile->locations.items[place->location];
        const struct function_symbol *symbol =
            place->is_placed ? functions_find(naming->functions, place->address) : NULL;
        const source_frame_list *frames = place->is_placed && naming->debug_info
                                              ? &naming->resolutions.items[resolved++].frames
                                              : NULL;
        has_names |= symbol && *symbol->name && !text_ends_with(symbol->name, "@plt");
        if (!location->frame)
            location->frame =
                place->is_placed
                    ? add_frames(naming, &by_symbol, frames, symbol)
                    : builder_frame(
                          naming->builder,
                          (struct profile_frame){.function = function_from_symbol(naming, NULL)});
    }
    return has_names;
}

/* A stripped driver names fewer functions than the target's list, or the pass that read it, did. */
static void name_rest_from_list(struct naming *naming)
{
    struct profile *profile = naming->builder->profile;
    SCOPED(vector) u32_vector unnamed = {0};
    SCOPED(vector) u64_vector offsets = {0};
    FOR_EACH (place, &naming->places) {
        uint32_t function =
            profile->frames.items[profile->locations.items[place->location].frame].function;
        if (profile->functions.items[function].kind == FUNCTION_UNNAMED) {
            vector_push(&unnamed, place->location);
            vector_push(&offsets, place->offset);
        }
    }
    SCOPED(function_table) struct function_table listed = {0};
    if (unnamed.count)
        read_kernel_symbols(naming->module, &offsets, &listed);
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
static bool name_rest_from_capture(struct naming *naming)
{
    struct profile *profile = naming->builder->profile;
    bool has_named = false;
    FOR_EACH (place, &naming->places) {
        struct profile_location *location = &profile->locations.items[place->location];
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

static void record_attempts(struct profile *profile, const struct module_work *module)
{
    FOR_EACH (attempt, &module->binary.attempts)
        vector_push(&profile->attempts,
                    (struct profile_attempt){module->row, attempt->kind,
                                             profile_text(profile, attempt->path),
                                             profile_text(profile, attempt->verdict)});
}

void name_module(struct naming *naming)
{
    struct profile *profile = naming->builder->profile;
    struct profile_module *row = &profile->modules.items[naming->module->row];
    if (name_locations(naming))
        row->symbols = MAX(row->symbols, SYMBOLS_TABLE);
    if (module_is_kernel(naming->module) && !naming->uses_list)
        name_rest_from_list(naming);
    if (name_rest_from_capture(naming))
        row->symbols = MAX(row->symbols, SYMBOLS_TABLE);
    keep_routine_lines(naming);
    keep_references(naming);
    record_attempts(profile, naming->module);
}

void naming_cleanup(struct naming *naming)
{
    resolutions_cleanup(&naming->resolutions);
    debug_info_cleanup(&naming->debug_info);
    function_table_cleanup(&naming->listed);
    vector_free(&naming->places);
    vector_free(&naming->routines);
    map_cleanup(&naming->files);
}
