#include "finalize/jit_naming.h"

#include "finalize/modules.h"

/* Code at an address that other code has had is told apart by bits that user addresses lack. */
enum { DISPLACEMENT_SHIFT = 48, DISPLACEMENT_COUNT = 0x7fff };

/* Tiers take the ids at the far end, which no stream reaches. */
static uint32_t tier_module(struct module_set *modules, enum jit_tier tier, uint32_t arch)
{
    uint32_t id = NO_MODULE - 1 - tier;
    if (!map_get(&modules->by_stream_id, id))
        module_set_state(modules, id,
                         &(struct module_info){.kind = MODULE_ANONYMOUS,
                                               .arch = arch,
                                               .path = (char *)jit_tier_module(tier)});
    return module_set_reach(modules, id)->row;
}

/* Without snapshots, nothing but the files says what the process runs. */
static uint32_t arch_of_code(const struct module_set *modules)
{
    FOR_EACH (module, &modules->all)
        if (!modules->jit.arch && (*module)->info.kind == MODULE_FILE && (*module)->info.arch)
            return (*module)->info.arch;
    return modules->jit.arch;
}

/* The target chose the path, and it may name any file here. */
static uint32_t file_row(struct builder *builder, uint32_t module, const char *path)
{
    return path && *path ? builder_file(builder, (struct profile_file){.module = module,
                                                                       .path = path,
                                                                       .is_foreign = true})
                         : 0;
}

static bool find_place(struct jit_naming *naming, enum jit_tier tier, struct jit_routine *routine)
{
    const struct jit_entry *entry = routine->entry;
    __typeof__(&naming->places[0]) places = &naming->places[tier];
    uint64_t address = entry->start;
    for (size_t tries = 0; tries <= DISPLACEMENT_COUNT; tries++) {
        size_t at = vector_count_up_to(places, address, address + entry->size - 1);
        if (address + entry->size > address && (!at || places->items[at - 1].end <= address)) {
            vector_splice(places, at, 0, 1);
            places->items[at] = (struct jit_place){address, address + entry->size, entry->handle};
            routine->address = address;
            return true;
        }
        address =
            entry->start + ((naming->displaced++ % DISPLACEMENT_COUNT + 1) << DISPLACEMENT_SHIFT);
    }
    return false;
}

/* Every compilation of a function in one tier, in whichever process, is the same function. */
static uint32_t function_row(struct module_set *modules, const struct jit_routine *routine,
                             const struct jit_name *name)
{
    struct builder *builder = modules->builder;
    struct profile_function function = {
        profile_text(builder->profile, name->function), FUNCTION_NAMED, routine->module,
        file_row(builder, routine->module, name->path), name->line,     routine->address};
    if (function.file)
        return builder_function(builder, function);
    struct map *known = &modules->jit_naming.functions;
    uint64_t key = hash_pair(routine->module, (uintptr_t)function.name);
    if (!map_get(known, key)) {
        if (routine->lines.count) {
            function.file = file_row(builder, routine->module, routine->lines.items[0].path);
            function.line = routine->lines.items[0].line;
        }
        map_put(known, key, builder_function(builder, function));
    }
    return (uint32_t)map_get(known, key);
}

static const struct jit_routine *routine_of(struct module_set *modules,
                                            const struct code_site *site)
{
    struct jit_naming *naming = &modules->jit_naming;
    vector_resize(&naming->routines, modules->jit.reached.count + 1);
    struct jit_routine *routine = &naming->routines.items[site->generated];
    if (routine->entry)
        return routine;
    routine->entry = modules->jit.reached.items[site->generated - 1];
    SCOPED(jit_name) struct jit_name name = jit_name_parse(routine->entry->name);
    if (!find_place(naming, name.tier, routine))
        return routine;
    jit_dump_lines(routine->entry, &routine->lines);
    routine->module = tier_module(modules, name.tier, arch_of_code(modules));
    routine->function = function_row(modules, routine, &name);
    struct profile_module *module = &modules->builder->profile->modules.items[routine->module];
    module->symbols =
        MAX(module->symbols, routine->lines.count ? SYMBOLS_DEBUG_INFO : SYMBOLS_TABLE);
    return routine;
}

uint32_t jit_location(struct module_set *modules, const struct code_site *site)
{
    struct builder *builder = modules->builder;
    const struct jit_routine *routine = routine_of(modules, site);
    if (!routine->module)
        return 0;
    uint64_t offset = site->generated_offset - site->follows_call;
    struct profile_frame frame = {.function = routine->function,
                                  .file =
                                      builder->profile->functions.items[routine->function].file};
    size_t count = vector_count_up_to(&routine->lines, offset, offset);
    if (count) {
        frame.file = file_row(builder, routine->module, routine->lines.items[count - 1].path);
        frame.line = routine->lines.items[count - 1].line;
    }
    uint32_t location = builder_location(builder, routine->module, routine->address + offset);
    builder->profile->locations.items[location].frame = builder_frame(builder, frame);
    return location;
}

static void keep_lines(struct builder *builder, const struct jit_routine *routine)
{
    struct profile *profile = builder->profile;
    struct bytes bytes = routine->entry->code;
    if (!bytes.size)
        return;
    /* Or the last line of the routine before would hold here. */
    if (!routine->lines.count || routine->lines.items[0].offset)
        vector_push(&profile->code_lines,
                    (struct profile_code_line){routine->module, 0, 0, routine->address});
    FOR_EACH (line, &routine->lines)
        if (line->offset < bytes.size)
            vector_push(&profile->code_lines,
                        (struct profile_code_line){routine->module,
                                                   file_row(builder, routine->module, line->path),
                                                   line->line, routine->address + line->offset});
}

/* JIT_TIER_COUNT for a module of another kind. */
static size_t tier_of(const struct jit_naming *naming, uint32_t module)
{
    size_t tier = 0;
    while (tier < JIT_TIER_COUNT &&
           !(naming->places[tier].count &&
             naming->routines.items[naming->places[tier].items[0].handle].module == module))
        tier++;
    return tier;
}

bool jit_has_module(const struct module_set *modules, uint32_t module)
{
    return tier_of(&modules->jit_naming, module) < JIT_TIER_COUNT;
}

void jit_keep_routines(struct module_set *modules, uint32_t module, struct piece_list *code)
{
    const struct jit_naming *naming = &modules->jit_naming;
    FOR_EACH (place, &naming->places[tier_of(naming, module)]) {
        const struct jit_routine *routine = &naming->routines.items[place->handle];
        struct bytes bytes = routine->entry->code;
        if (bytes.size)
            vector_push(&modules->builder->profile->routines,
                        (struct profile_routine){routine->module, false, routine->address,
                                                 bytes.size, piece_list_add(code, bytes)});
    }
}

void jit_keep_lines(struct module_set *modules, uint32_t module)
{
    const struct jit_naming *naming = &modules->jit_naming;
    FOR_EACH (place, &naming->places[tier_of(naming, module)])
        keep_lines(modules->builder, &naming->routines.items[place->handle]);
}

void jit_naming_cleanup(struct jit_naming *naming)
{
    FOR_EACH (routine, &naming->routines)
        vector_free(&routine->lines);
    vector_free(&naming->routines);
    FOR_EACH_IN_ARRAY (places, naming->places)
        vector_free(places);
    map_cleanup(&naming->functions);
}
