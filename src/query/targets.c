#include "query/targets.h"

#include "image/cache.h"
#include "image/stubs.h"
#include "result/result.h"
#include "symbols/demangle.h"

#include <inttypes.h>

/* A branch within a function would repeat all its template arguments on every line. */
enum { BRANCH_NAME_WIDTH = 60 };

/* A profile that could not be saved has left its tables only in the cache. */
static struct module_tables *open_tables(const struct profile_module *module,
                                         const char *result_directory)
{
    SCOPED(tables) struct module_tables *tables = NULL;
    SCOPED(heap)
    char *kept =
        xasprintf("%s/" MODULES_NAME "/%s", result_directory, path_base_name(module->identity));
    /* A kernel's cached tables may count from another anchor. */
    if (succeeded(tables_open(kept, &tables)) || module->kind != MODULE_FILE)
        return TAKE(tables);
    SCOPED(heap) char *cached = cache_path_by_name(module->identity, CACHED_TABLES);
    return cached && succeeded(tables_open(cached, &tables)) &&
                   text_equal(identity_format(&tables->identity).text, module->identity)
               ? TAKE(tables)
               : NULL;
}

struct target_namer target_namer_open(const struct profile *profile, uint32_t module,
                                      const char *result_directory)
{
    struct target_namer namer = {
        profile, module, .tables = open_tables(&profile->modules.items[module], result_directory)};
    FOR_EACH (function, &profile->functions)
        if (function->module == module && function->address)
            map_put_pointer(&namer.sampled, function->address, function);
    FOR_EACH (reference, &profile->references)
        if (reference->module == module)
            map_put_pointer(&namer.references, reference->address, reference->name);
    return namer;
}

static const char *reference_in(const struct target_namer *namer, const struct assembly_line *line)
{
    const char *name = NULL;
    for (size_t offset = 0; !name && offset < line->size; offset++)
        name = map_get_pointer(&namer->references, line->address + offset);
    return name;
}

static char *demangle_reference(const char *name)
{
    SCOPED(heap) char *symbol = xstrndup(name, strcspn(name, "@"));
    SCOPED(heap) char *plain = demangle(symbol);
    return xasprintf("%s%s", plain, name + strlen(symbol));
}

static char *place_name(const struct target_namer *namer, uint64_t address)
{
    const struct function_symbol *symbol =
        namer->tables ? functions_find(&namer->tables->functions, address) : NULL;
    const struct profile_routine *routine =
        profile_routine_at(namer->profile, namer->module, address);
    uint64_t start = symbol ? symbol->start : routine ? routine->address : address;
    const struct profile_function *function = map_get_pointer(&namer->sampled, start);
    if (!symbol && !function)
        return NULL;
    SCOPED(heap)
    char *name = function        ? xstrdup(function->name)
                 : *symbol->name ? demangle(symbol->name)
                                 : xasprintf("func@0x%" PRIx64, start);
    SCOPED(heap)
    char *plain = name_without_parameters(name), *bare = name_shorten(plain, BRANCH_NAME_WIDTH);
    /* A stub for 32-bit Arm may have an entry for Thumb callers before the one for the others. */
    bool is_entry = start == address || text_ends_with(name, "@plt");
    return is_entry ? TAKE(name) : xasprintf("%s+0x%" PRIx64, bare, address - start);
}

char *target_namer_name(const struct target_namer *namer, const struct assembly_line *line)
{
    /* A driver's calls are filled in when it is loaded, so their bytes say nothing. */
    const char *reference = reference_in(namer, line);
    if (reference || !line->has_target)
        return reference ? demangle_reference(reference) : NULL;
    char *name = place_name(namer, line->target);
    if (name || !namer->tables)
        return name;
    uint64_t beyond = stub_veneer_target(
        (struct section){line->target, tables_code_at(namer->tables, line->target)});
    return beyond ? place_name(namer, beyond) : NULL;
}

const char *target_namer_text(const struct target_namer *namer, const struct assembly_line *line,
                              const char *name, struct arena *arena)
{
    if (!name)
        return arena_text(arena, line->text);
    size_t length = strlen(line->text);
    bool is_placeholder = line->has_target && reference_in(namer, line);
    while (is_placeholder && length && !strchr(" ,", line->text[length - 1]))
        length--;
    return arena_printf(arena, "%.*s%s<%s>", (int)length, line->text, is_placeholder ? "" : " ",
                        name);
}

void target_namer_cleanup(struct target_namer *namer)
{
    map_cleanup(&namer->references);
    tables_cleanup(&namer->tables);
    map_cleanup(&namer->sampled);
}
