#include "query/skeleton.h"

enum { SCANNED_CHILDREN = 4 };

/* Most calls have few children, which a short list finds with fewer cache misses than a hash. */
struct links {
    uint32_t last_child, older_sibling;
};

struct growing {
    call_list calls;
    VECTOR(struct links) links;
    struct map other_children;
};

static uint32_t child_of(struct growing *growing, uint32_t caller, uint32_t function)
{
    size_t listed = 0;
    for (uint32_t child = growing->links.items[caller].last_child; child;
         child = growing->links.items[child].older_sibling, listed++)
        if (growing->calls.items[child].function == function)
            return child;
    uint32_t call = (uint32_t)growing->calls.count;
    struct links links = {.older_sibling = growing->links.items[caller].last_child};
    if (listed < SCANNED_CHILDREN) {
        growing->links.items[caller].last_child = call;
    } else {
        uint64_t key = (uint64_t)caller << 32 | function,
                 known = map_get(&growing->other_children, key);
        if (known)
            return (uint32_t)known;
        map_put(&growing->other_children, key, call);
    }
    vector_push(&growing->calls, (struct call){caller, function});
    vector_push(&growing->links, links);
    return call;
}

static void skeleton_free(void *value)
{
    struct skeleton *skeleton = value;
    vector_free(&skeleton->calls);
    free(skeleton->call_of_stack);
    free(skeleton->reentries);
    free(skeleton);
}

static struct skeleton *skeleton_new(const struct view *view)
{
    const struct profile *profile = view->profile;
    struct growing growing = {0};
    SCOPED(vector) u32_vector functions = {0};
    uint32_t *call_of_stack = xcalloc(profile->stacks.count + 1, sizeof *call_of_stack);
    vector_reserve(&growing.calls, profile->stacks.count);
    vector_reserve(&growing.links, profile->stacks.count);
    vector_resize(&growing.calls, 1);
    vector_resize(&growing.links, 1);
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++) {
        const struct leaf *leaf = &view->ground->leaves[stack];
        for (uint32_t frame = leaf->stack == stack ? leaf->frame : 0; frame;
             frame = profile->frames.items[frame].caller)
            vector_push(&functions, profile->frames.items[frame].function);
        uint32_t call = call_of_stack[profile->stacks.items[stack].caller];
        while (functions.count)
            call = child_of(&growing, call, functions.items[--functions.count]);
        call_of_stack[stack] = call;
    }
    vector_free(&growing.links);
    map_cleanup(&growing.other_children);
    struct skeleton skeleton = {growing.calls, call_of_stack,
                                .function_count = profile->functions.count};
    return xmemcopy(&skeleton, sizeof skeleton);
}

struct skeleton *skeleton_of(const struct view *view)
{
    struct keepsake *kept = &view->ground->calls;
    if (!kept->value)
        *kept = (struct keepsake){skeleton_new(view), skeleton_free};
    return kept->value;
}

/* In depth-first order a call's descendants follow it in one run, whose end tells what it covers.
 */
const bool *skeleton_reentries(struct skeleton *skeleton)
{
    if (skeleton->reentries)
        return skeleton->reentries;
    const struct call *calls = skeleton->calls.items;
    size_t count = skeleton->calls.count;
    SCOPED(heap)
    uint32_t *descendants = xcalloc(count, sizeof *descendants),
             *taken = xcalloc(count, sizeof *taken),
             *covered = xcalloc(skeleton->function_count, sizeof *covered);
    SCOPED(heap) struct visit {
        uint32_t call, function, last;
    } *visits = xcalloc(count, sizeof *visits);
    for (size_t call = count; --call;)
        descendants[calls[call].caller] += descendants[call] + 1;
    for (uint32_t call = 1; call < count; call++) {
        uint32_t place = taken[call] = taken[calls[call].caller] + 1;
        taken[calls[call].caller] = place + descendants[call];
        visits[place] = (struct visit){call, calls[call].function, place + descendants[call]};
    }
    skeleton->reentries = xcalloc(count, sizeof *skeleton->reentries);
    for (size_t place = 1; place < count; place++) {
        struct visit visit = visits[place];
        skeleton->reentries[visit.call] = place <= covered[visit.function];
        covered[visit.function] = MAX(covered[visit.function], visit.last);
    }
    return skeleton->reentries;
}
