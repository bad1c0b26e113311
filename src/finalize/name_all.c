#include "finalize/name_all.h"

#include "base/sort.h"
#include "finalize/naming.h"
#include "os/parallel.h"

typedef VECTOR(struct naming) naming_list;

/* Each module's in order of address, so that each compilation unit and function is read once. */
static void deal_locations(const struct profile *profile, naming_list *namings)
{
    for (uint32_t id = 1; id < profile->locations.count; id++) {
        const struct profile_location *location = &profile->locations.items[id];
        if (location->module && location->module < namings->count)
            vector_push(&namings->items[location->module].places,
                        (struct place){.offset = location->offset, .location = id});
    }
}

static void place(void *namings, size_t row)
{
    struct naming *naming = (struct naming *)namings + row;
    vector_sort_by(&naming->places, offset);
    if (naming->places.count && !naming->is_generated)
        naming_place(naming);
}

static void study(void *namings, size_t row)
{
    struct naming *naming = (struct naming *)namings + row;
    if (naming->places.count && !naming->is_generated)
        naming_study(naming);
}

static void pack(void *context)
{
    struct code_packing *packing = context;
    compress_pieces_quickly(&packing->packed, &packing->code);
}

static void start_packing(const naming_list *namings, struct code_packing *packing)
{
    FOR_EACH (naming, namings) {
        if (naming->is_generated)
            jit_keep_routines(naming->modules, naming->module->row, &packing->code);
        else
            keep_routines(naming, &packing->code);
    }
    packing->packer = background_start(pack, packing);
}

void code_packing_finish(struct code_packing *packing, struct profile *profile)
{
    if (!packing->packer)
        return;
    background_finish(packing->packer);
    if (profile)
        profile->packed_code = arena_adopt(&profile->strings.arena, &packing->packed);
    buffer_cleanup(&packing->packed);
    vector_free(&packing->code.pieces);
    *packing = (struct code_packing){0};
}

void name_all(struct module_set *modules, struct earlier *earlier, struct code_packing *packing)
{
    struct profile *profile = modules->builder->profile;
    SCOPED(vector) naming_list namings = {0};
    for (uint32_t row = 0; row < profile->modules.count; row++)
        vector_push(&namings, (struct naming){.modules = modules,
                                              .builder = modules->builder,
                                              .module = row ? modules->by_row.items[row] : NULL,
                                              .earlier = earlier,
                                              .is_generated = jit_has_module(modules, row)});
    deal_locations(profile, &namings);
    if (modules->backlog)
        backlog_drop_likely(modules->backlog);
    parallel_for(namings.count, place, namings.items);
    /* Packing takes longest, so it starts as early as it can. */
    if (!earlier->profile)
        start_packing(&namings, packing);
    parallel_for(namings.count, study, namings.items);
    if (earlier->profile)
        start_packing(&namings, packing);

    /* From here on, one thread fills the profile in order. */
    FOR_EACH (naming, &namings) {
        if (naming->is_generated)
            jit_keep_lines(modules, naming->module->row);
        else if (naming->places.count)
            name_module(naming);
        naming_cleanup(naming);
    }
}
