#include "query/matching.h"

#include "profile/lacks.h"
#include "symbols/demangle.h"

#include <ctype.h>
#include <math.h>

/* Less than this part of the cost cannot change what the reader concludes. */
#define NOTABLE_SHARE 0.01

static bool is_clone_mark(const char *mark, size_t length)
{
    SCOPED(heap) char *word = xstrndup(mark, length);
    return text_has_word("isra constprop part cold lto_priv llvm localalias clone specialized "
                         "__uniq __part",
                         word);
}

/* Rust's older mangling ends a name with a hash of its crate's version and flags. */
static void drop_rust_hash(char *name)
{
    enum { DIGITS = 16, LENGTH = DIGITS + 3 };
    size_t length = strlen(name);
    if (length > LENGTH && text_starts_with(name + length - LENGTH, "::h") &&
        strspn(name + length - DIGITS, "0123456789abcdef") == DIGITS)
        name[length - LENGTH] = 0;
}

char *name_without_clone_marks(const char *name)
{
    char *bare = xstrdup(name), *clone = strstr(bare, " [clone ");
    if (clone && clone > bare)
        *clone = 0;
    /* Go's and Java's names have dots too, but no number after a mark. */
    for (char *dot; (dot = strrchr(bare, '.')) && dot > bare;) {
        bool is_number = dot[1] && !dot[1 + strspn(dot + 1, "0123456789")];
        char *mark = is_number ? memrchr(bare, '.', (size_t)(dot - bare)) : NULL;
        if (mark && mark > bare && is_clone_mark(mark + 1, (size_t)(dot - mark - 1)))
            *mark = 0;
        else if (text_equal(dot, ".cold") || text_equal(dot, ".localalias"))
            *dot = 0;
        else
            break;
    }
    drop_rust_hash(bare);
    return bare;
}

static const char *bare_name(struct matching *matching, const char *name)
{
    SCOPED(heap) char *bare = name_without_clone_marks(name);
    return string_pool_intern(&matching->names, bare);
}

static const char *stem_of(struct matching *matching, const char *name)
{
    SCOPED(heap) char *stem = xstrdup(name);
    char *version = strstr(stem, ".so.");
    if (version && isdigit((unsigned char)version[strlen(".so.")]))
        version[strlen(".so")] = 0;
    return string_pool_intern(&matching->names, stem);
}

bool process_is_named_after(const char *name, const struct profile_module *module)
{
    return text_equal(name, module->name) ||
           (strlen(name) == PROCESS_NAME_LIMIT && text_starts_with(module->name, name));
}

static bool is_program(const struct profile *profile, const struct profile_module *module)
{
    FOR_EACH (process, &profile->processes)
        if (process->pid == profile->processes.items->pid &&
            process_is_named_after(process->name, module))
            return true;
    return false;
}

/* Finds the earlier module that one under a new name has replaced. */
struct pairing {
    struct matching *matching;
    struct map functions; /* a set of pairs of a matched module and a name */
    uint32_t program;     /* the module of the program that the first run started */
};

static uint64_t function_in(struct pairing *pairing, uint32_t module, const char *name)
{
    return hash_pair(module, (uintptr_t)bare_name(pairing->matching, name));
}

static double shared_functions(struct pairing *pairing, const struct profile *profile, uint32_t own,
                               uint32_t matched)
{
    double named = 0, shared = 0;
    FOR_EACH (function, &profile->functions) {
        if (function->module != own || function->kind != FUNCTION_NAMED)
            continue;
        named++;
        shared += map_get(&pairing->functions, function_in(pairing, matched, function->name)) != 0;
    }
    return named > 0 ? shared / named : 0;
}

static uint32_t find_renamed(struct pairing *pairing, const struct profile *profile, uint32_t own,
                             size_t run_number)
{
    const struct profile_module *module = &profile->modules.items[own];
    uint32_t best = 0;
    double best_score = 0.5;
    for (uint32_t id = 1; id < pairing->matching->modules.count; id++) {
        const struct matched_module *matched = &pairing->matching->modules.items[id];
        if (matched->last_run == run_number || matched->first->kind != module->kind ||
            module->kind == MODULE_ANONYMOUS)
            continue;
        bool is_same_file =
            *module->identity && text_equal(module->identity, matched->first->identity);
        double score = is_same_file ? 3
                       : id == pairing->program && is_program(profile, module)
                           ? 2
                           : shared_functions(pairing, profile, own, id);
        if (score > best_score) {
            best_score = score;
            best = id;
        }
    }
    return best;
}

static void join_module(struct matched_module *matched, const struct profile_module *module,
                        size_t run_number)
{
    matched->name = module->name;
    matched->last_run = run_number;
    matched->has_many_builds |= !text_equal(module->identity, matched->first->identity);
    matched->symbol_levels |= 1U << MIN(module->symbols, SYMBOLS_DEBUG_INFO);
}

static void match_modules(struct pairing *pairing, struct map *by_stem,
                          const struct profile *profile, size_t run_number, uint32_t *ids)
{
    struct matching *matching = pairing->matching;
    /* Those that have kept their names come first, so that no other takes their place. */
    for (int may_be_renamed = 0; may_be_renamed <= 1; may_be_renamed++) {
        for (uint32_t own = 1; own < profile->modules.count; own++) {
            const struct profile_module *module = &profile->modules.items[own];
            const char *stem = stem_of(matching, module->name);
            uint32_t id = (uint32_t)map_get(by_stem, (uintptr_t)stem);
            if (ids[own] || (!id && !may_be_renamed))
                continue;
            id = id ? id : find_renamed(pairing, profile, own, run_number);
            if (!id) {
                id = (uint32_t)matching->modules.count;
                vector_push(&matching->modules,
                            (struct matched_module){.first = module, .least_unnamed = 1});
            }
            map_put(by_stem, (uintptr_t)stem, ids[own] = id);
            join_module(&matching->modules.items[id], module, run_number);
            if (run_number == 1 && is_program(profile, module))
                pairing->program = id;
        }
    }
    FOR_EACH (function, &profile->functions)
        if (function->module && function->kind == FUNCTION_NAMED)
            map_put(&pairing->functions,
                    function_in(pairing, ids[function->module], function->name), 1);
}

static void weigh_modules(struct matching *matching, const struct view *view, const uint32_t *ids)
{
    const struct profile *profile = view->profile;
    SCOPED(heap)
    struct {
        double all, unnamed;
    } *costs = xcalloc(matching->modules.count, sizeof *costs);
    FOR_EACH (tally, &view->tallies) {
        const struct profile_function *function =
            &profile->functions.items[profile->frames.items[tally->frame].function];
        double cost = (double)view_cost(view, tally)[view->weight];
        costs[ids[function->module]].all += cost;
        costs[ids[function->module]].unnamed += function->kind == FUNCTION_UNNAMED ? cost : 0;
    }
    double total = (double)view->total[view->weight];
    for (size_t id = 1; id < matching->modules.count; id++) {
        struct matched_module *module = &matching->modules.items[id];
        if (costs[id].all <= NOTABLE_SHARE * total)
            continue;
        module->is_notable = true;
        module->has_notable_unnamed |= costs[id].unnamed > NOTABLE_SHARE * total;
        module->least_unnamed = fmin(module->least_unnamed, costs[id].unnamed / costs[id].all);
        module->most_unnamed = fmax(module->most_unnamed, costs[id].unnamed / costs[id].all);
    }
}

/* Stripped in some runs and not in others, so that each function would seem gone or new. */
static bool has_uneven_names(const struct matched_module *module)
{
    bool has_many_levels = module->symbol_levels & (module->symbol_levels - 1);
    return (module->has_many_builds || has_many_levels) &&
           module->most_unnamed - module->least_unnamed > 0.5;
}

static const char *matched_name(struct matching *matching, const struct profile_function *function,
                                uint32_t module_id)
{
    const struct matched_module *module = &matching->modules.items[module_id];
    /* An address names a function only within one build. */
    bool is_nameless = function->kind == FUNCTION_UNNAMED &&
                       (module->has_many_builds || !text_starts_with(function->name, "func@"));
    SCOPED(heap) char *name = NULL;
    if (module_id && (is_nameless || has_uneven_names(module)))
        name = xasprintf(*module->name == '[' ? "%s" : "[%s]", module->name);
    else if (text_starts_with(function->name, "[waiting: join thread "))
        name = xstrdup("[waiting: join]");
    else
        name = name_without_clone_marks(function->name);
    return string_pool_intern(&matching->names, name);
}

static void match_functions(struct matching *matching, struct hash_index *index,
                            const struct profile *profile, struct run_matches *matches)
{
    for (size_t own = 1; own < profile->functions.count; own++) {
        const struct profile_function *function = &profile->functions.items[own];
        uint32_t module = matches->modules[function->module], *id = &matches->functions[own];
        const char *name = matched_name(matching, function, module);
        uint64_t hash = hash_pair(module, (uintptr_t)name);
        FOR_EACH_MATCH (match, index, hash)
            if (matching->functions.items[match.id].name == name &&
                matching->functions.items[match.id].module == module)
                *id = match.id;
        if (!*id) {
            *id = (uint32_t)matching->functions.count;
            hash_index_add(index, hash, *id);
            vector_push(&matching->functions, (struct matched_function){name, module});
        }
    }
}

/* A function whose parameters have changed is the same, if each side knows one of that name. */
static void join_changed_signatures(struct matching *matching, const struct comparison *comparison)
{
    const uint64_t several = UINT64_MAX;
    struct map by_bare_name[SIDE_COUNT] = {0};
    for (size_t run = 0; run < matching->runs.count; run++) {
        struct map *known = &by_bare_name[comparison->runs.items[run].side];
        for (size_t own = 1; own < comparison->runs.items[run].profile->functions.count; own++) {
            uint32_t id = matching->runs.items[run].functions[own];
            const struct matched_function *function = &matching->functions.items[id];
            if (!strchr(function->name, '('))
                continue;
            SCOPED(heap) char *bare = name_without_parameters(function->name);
            uint64_t key =
                hash_pair(function->module, (uintptr_t)string_pool_intern(&matching->names, bare));
            uint64_t other = map_get(known, key);
            map_put(known, key, other && other != id ? several : id);
        }
    }
    SCOPED(heap) uint32_t *successors = xcalloc(matching->functions.count, sizeof *successors);
    FOR_EACH_ENTRY (old, &by_bare_name[BASELINE]) {
        uint64_t new = map_get(&by_bare_name[CANDIDATE], old->key);
        if (old->value != several && new != several)
            successors[old->value] = (uint32_t) new;
    }
    for (size_t run = 0; run < comparison->run_counts[BASELINE]; run++) {
        uint32_t *ids = matching->runs.items[run].functions;
        for (size_t own = 1; own < comparison->runs.items[run].profile->functions.count; own++)
            ids[own] = successors[ids[own]] ? successors[ids[own]] : ids[own];
    }
    FOR_EACH_IN_ARRAY (known, by_bare_name)
        map_cleanup(known);
}

struct matching *matching_new(const struct comparison *comparison)
{
    struct matching *matching = xcalloc(1, sizeof *matching);
    vector_resize(&matching->modules, 1);
    vector_resize(&matching->functions, 1);
    bool has_modules = true;
    FOR_EACH (run, &comparison->runs)
        has_modules &= !profile_lacks(run->profile, LACKS_MODULES);
    struct pairing pairing = {.matching = matching};
    SCOPED(map) struct map by_stem = {0};
    FOR_EACH (run, &comparison->runs) {
        const struct profile *profile = run->profile;
        uint32_t *modules = xcalloc(profile->modules.count + 1, sizeof *modules);
        vector_push(&matching->runs,
                    (struct run_matches){modules,
                                         xcalloc(profile->functions.count + 1, sizeof(uint32_t)),
                                         .sources = {profile, .arena = &matching->names.arena}});
        if (has_modules)
            match_modules(&pairing, &by_stem, profile, matching->runs.count, modules);
        weigh_modules(matching, &run->view, modules);
    }
    map_cleanup(&pairing.functions);
    SCOPED(hash_index) struct hash_index index = {0};
    for (size_t run = 0; run < matching->runs.count; run++)
        match_functions(matching, &index, comparison->runs.items[run].profile,
                        &matching->runs.items[run]);
    join_changed_signatures(matching, comparison);
    return matching;
}

void matching_free(struct matching *matching)
{
    if (!matching)
        return;
    FOR_EACH (run, &matching->runs) {
        free(run->modules);
        free(run->functions);
        source_shelf_cleanup(&run->sources);
        FOR_EACH_IN_ARRAY (ids, run->by_key)
            map_cleanup(ids);
    }
    vector_free(&matching->runs);
    vector_free(&matching->modules);
    vector_free(&matching->functions);
    map_cleanup(&matching->files);
    string_pool_cleanup(&matching->names);
    free(matching);
}

const char *matching_uneven_module(const struct matching *matching)
{
    FOR_EACH (module, &matching->modules)
        if (module->is_notable && module->symbol_levels >> SYMBOLS_DEBUG_INFO &&
            module->symbol_levels != 1U << SYMBOLS_DEBUG_INFO && !has_uneven_names(module))
            return module->name;
    return NULL;
}

void matching_warn(const struct matching *matching, warning_list *warnings)
{
    FOR_EACH (module, &matching->modules) {
        if (has_uneven_names(module))
            warning_add(warnings,
                        "%s has function names in only some results, so it is compared as a whole",
                        module->name);
        else if (module->has_many_builds && module->has_notable_unnamed)
            warning_add(warnings,
                        "%s was rebuilt, so its functions without names cannot be matched, and "
                        "are compared as one",
                        module->name);
        else
            continue;
        warning_explain(warnings, "Point to the unstripped binaries with --search-dir DIR");
    }
}

const char *matching_module_name(const struct matching *matching, uint32_t module)
{
    return matching->modules.items[module].name;
}
