#include "query/ground.h"

#include "profile/windows.h"
#include "query/view.h"

static bool is_system_module(const struct profile_module *module)
{
    static const char *const runtimes[] = {
        "libc.so",  "libc-2.",    "libc.musl", "ld-",       "ld.so",     "libm.so", "libm-2.",
        "libdl.so", "libpthread", "librt.so",  "libgcc_s.", "libstdc++", "libc++",  "libuClibc",
    };
    if (module->kind == MODULE_KERNEL || module->kind == MODULE_DRIVER ||
        module->kind == MODULE_MEMORY || windows_path_is_system(module->path))
        return true;
    FOR_EACH_IN_ARRAY (prefix, runtimes)
        if (text_starts_with(module->name, *prefix) && strstr(module->name, ".so"))
            return true;
    return false;
}

/* A stack that ends in a hidden node is charged to the nearest caller that is shown. */
static struct leaf *leaves_of(const struct view *view)
{
    const struct profile *profile = view->profile;
    struct leaf *leaves = xcalloc(profile->stacks.count + 1, sizeof *leaves);
    SCOPED(heap) bool *is_broken = xcalloc(profile->stacks.count + 1, sizeof *is_broken);
    for (uint32_t id = 1; id < profile->stacks.count; id++) {
        const struct profile_stack *stack = &profile->stacks.items[id];
        uint32_t frame = view_frame(view, id),
                 own = profile->locations.items[stack->location].frame;
        is_broken[id] =
            is_broken[stack->caller] ||
            profile->functions.items[profile->frames.items[own].function].kind == FUNCTION_MARKER;
        leaves[id] = frame ? (struct leaf){id, stack->location, frame, !is_broken[id]}
                           : leaves[stack->caller];
    }
    return leaves;
}

bool ground_fits(const struct ground *ground, const struct selection *selection)
{
    return ground->hides_inlines == selection->hides_inlines &&
           ground->stack_mode == selection->stack_mode;
}

void ground_join(struct view *view, const struct view *relative)
{
    const struct profile *profile = view->profile;
    if (relative && ground_fits(relative->ground, view->selection)) {
        view->ground = relative->ground;
        view->is_system = relative->is_system;
        view->ground->users++;
        return;
    }
    struct ground *ground = view->ground = xmalloc(sizeof *ground);
    *ground = (struct ground){1, view->selection->hides_inlines, view->selection->stack_mode,
                              xcalloc(profile->modules.count + 1, sizeof(bool)),
                              .census = census_of(view)};
    for (size_t module = 1; module < profile->modules.count; module++)
        ground->is_system[module] = is_system_module(&profile->modules.items[module]);
    view->is_system = ground->is_system;
    ground->leaves = leaves_of(view);
}

void ground_leave(struct ground *ground)
{
    if (!ground || --ground->users)
        return;
    const struct keepsake keepsakes[] = {ground->libc_users, ground->calls, ground->charges,
                                         ground->cells};
    FOR_EACH_IN_ARRAY (keepsake, keepsakes)
        if (keepsake->value)
            keepsake->release(keepsake->value);
    census_cleanup(&ground->census);
    free(ground->leaves);
    free(ground->is_system);
    free(ground);
}
