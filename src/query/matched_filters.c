/* A filter on a name takes, in every run, all that the comparison shows under that name. */
#include "query/keys.h"
#include "query/matching.h"

struct widening {
    const struct comparison *comparison;
    struct selection *selection;
    struct filter asked;
    struct map added; /* a set of interned values */
};

static void add_value(struct widening *widening, const char *value)
{
    struct string_pool *names = &widening->comparison->matching->names;
    uint64_t id = (uintptr_t)string_pool_intern(names, value);
    if (map_get(&widening->added, id))
        return;
    map_put(&widening->added, id, 1);
    vector_push(&widening->selection->filters,
                (struct filter){widening->asked.key, widening->asked.is_negated,
                                arena_text(&names->arena, value)});
}

static void add_functions(struct widening *widening)
{
    const struct matching *matching = widening->comparison->matching;
    SCOPED(heap) bool *is_meant = xcalloc(matching->functions.count, sizeof *is_meant);
    for (int adds = 0; adds <= 1; adds++) {
        FOR_EACH (run, &matching->runs) {
            const struct profile *profile = run->sources.profile;
            for (size_t own = 1; own < profile->functions.count; own++) {
                const struct profile_function *function = &profile->functions.items[own];
                uint32_t id = run->functions[own];
                struct profile_function shown = {.name = matching->functions.items[id].name};
                /* One function of a module that is compared as a whole does not mean all of it. */
                bool is_called = function_is_called(function, widening->asked.value);
                is_meant[id] |= function_is_called(&shown, widening->asked.value) ||
                                (is_called && *shown.name != '[');
                if (adds && is_meant[id] && !is_called)
                    add_value(widening, function->name);
            }
        }
    }
}

static void add_module_names(struct widening *widening, uint32_t id)
{
    FOR_EACH (run, &widening->comparison->matching->runs) {
        const struct profile *profile = run->sources.profile;
        for (size_t own = 1; own < profile->modules.count; own++) {
            if (run->modules[own] != id)
                continue;
            const char *name = profile->modules.items[own].name;
            SCOPED(heap) char *short_name = xstrndup(name, PROCESS_NAME_LIMIT);
            add_value(widening, name);
            if (widening->asked.key != KEY_MODULE)
                add_value(widening, short_name);
        }
    }
}

static void add_modules(struct widening *widening)
{
    FOR_EACH (run, &widening->comparison->matching->runs) {
        const struct profile *profile = run->sources.profile;
        for (size_t own = 1; own < profile->modules.count; own++)
            if (run->modules[own] &&
                process_is_named_after(widening->asked.value, &profile->modules.items[own]))
                add_module_names(widening, run->modules[own]);
    }
}

static void add_wait_objects(struct widening *widening)
{
    FOR_EACH (run, &widening->comparison->runs)
        FOR_EACH (site, &run->profile->stall_index.sites)
            if (site->object &&
                text_equal(matched_wait_object(site->object), widening->asked.value))
                add_value(widening, site->object);
}

void matching_add_filter(struct comparison *comparison, const struct filter *filter)
{
    struct widening widening = {comparison, &comparison->selection, .asked = *filter};
    add_value(&widening, filter->value);
    if (filter->key == KEY_FUNCTION || filter->key == KEY_WAKER)
        add_functions(&widening);
    else if (filter->key == KEY_MODULE || KEYS_OF_THREADS >> filter->key & 1)
        add_modules(&widening);
    else if (filter->key == KEY_WAIT_OBJECT)
        add_wait_objects(&widening);
    map_cleanup(&widening.added);
}
