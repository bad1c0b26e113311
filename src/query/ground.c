#include "query/ground.h"

#include "os/parallel.h"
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
static void find_leaves(void *context)
{
    const struct view *view = context;
    const struct profile *profile = view->profile;
    struct leaf *leaves = view->ground->leaves = xcalloc(profile->stacks.count + 1, sizeof *leaves);
    SCOPED(heap)
    bool *is_marker = xcalloc(profile->locations.count, sizeof *is_marker),
         *is_broken = xcalloc(profile->stacks.count + 1, sizeof *is_broken);
    for (size_t id = 0; id < profile->locations.count; id++) {
        uint32_t function = profile->frames.items[profile->locations.items[id].frame].function;
        is_marker[id] = profile->functions.items[function].kind == FUNCTION_MARKER;
    }
    bool shows_all = view->ground->stack_mode == STACKS_ALL && !view->ground->hides_inlines;
    for (uint32_t id = 1; id < profile->stacks.count; id++) {
        struct profile_stack stack = profile->stacks.items[id];
        uint32_t frame =
            shows_all ? profile->locations.items[stack.location].frame : view_frame(view, id);
        is_broken[id] = is_broken[stack.caller] | is_marker[stack.location];
        leaves[id] =
            frame ? (struct leaf){id, stack.location, frame, !is_broken[id]} : leaves[stack.caller];
    }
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
                              .is_system = xcalloc(profile->modules.count + 1, sizeof(bool))};
    for (size_t module = 1; module < profile->modules.count; module++)
        ground->is_system[module] = is_system_module(&profile->modules.items[module]);
    view->is_system = ground->is_system;
    SCOPED(background) struct background *job = background_start(find_leaves, view);
    ground->census = census_of(view);
}

void ground_leave(struct ground *ground)
{
    if (!ground || --ground->users)
        return;
    const struct keepsake keepsakes[] = {ground->libc_users, ground->calls, ground->charges,
                                         ground->cells, ground->checkpoints};
    FOR_EACH_IN_ARRAY (keepsake, keepsakes)
        if (keepsake->value)
            keepsake->release(keepsake->value);
    census_cleanup(&ground->census);
    free(ground->leaves);
    free(ground->is_system);
    free(ground);
}
