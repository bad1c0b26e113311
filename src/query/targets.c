#include "query/targets.h"

#include "result/result.h"
#include "symbols/demangle.h"

#include <inttypes.h>

struct target_namer target_namer_open(const struct profile *profile, uint32_t module,
                                      const char *result_directory)
{
    struct target_namer namer = {.profile = profile, module};
    SCOPED(heap)
    char *path = xasprintf("%s/" MODULES_NAME "/%s", result_directory,
                           path_base_name(profile->modules.items[module].identity));
    error_free(tables_open(path, &namer.tables));
    FOR_EACH (function, &profile->functions)
        if (function->module == module && function->address)
            map_put_pointer(&namer.sampled, function->address, function);
    return namer;
}

static const char *reference_in(const struct target_namer *namer, const struct assembly_line *line)
{
    FOR_EACH (reference, &namer->profile->references)
        if (reference->module == namer->module && reference->address - line->address < line->size)
            return reference->name;
    return NULL;
}

char *target_namer_name(const struct target_namer *namer, const struct assembly_line *line)
{
    /* A driver's calls are filled in when it is loaded, so their bytes say nothing. */
    const char *reference = reference_in(namer, line);
    if (reference || !line->has_target)
        return reference ? demangle(reference) : NULL;
    const struct function_symbol *symbol =
        namer->tables ? functions_find(&namer->tables->functions, line->target) : NULL;
    const struct profile_routine *routine =
        profile_routine_at(namer->profile, namer->module, line->target);
    uint64_t start = symbol ? symbol->start : routine ? routine->address : line->target;
    const struct profile_function *function = map_get_pointer(&namer->sampled, start);
    if (!symbol && !function)
        return NULL;
    SCOPED(heap)
    char *name = function        ? xstrdup(function->name)
                 : *symbol->name ? demangle(symbol->name)
                                 : xasprintf("func@0x%" PRIx64, start);
    SCOPED(heap) char *bare = name_without_parameters(name);
    return start == line->target ? TAKE(name)
                                 : xasprintf("%s+0x%" PRIx64, bare, line->target - start);
}

void target_namer_cleanup(struct target_namer *namer)
{
    tables_cleanup(&namer->tables);
    map_cleanup(&namer->sampled);
}
