#include "query/skeleton.h"

/* Most calls have few children, which a short list finds with fewer cache misses than a hash. */
enum { SCANNED_CHILDREN = 4 };

struct growing {
    call_list calls;
    VECTOR(struct call_links) links;
    struct map other_children;
};

static inline uint32_t child_of(struct growing *growing, uint32_t caller, uint32_t function)
{
    uint32_t call = (uint32_t)growing->calls.count, *link = &growing->links.items[caller].child;
    size_t scanned = 0;
    for (; *link && scanned < SCANNED_CHILDREN;
         link = &growing->links.items[*link].sibling, scanned++)
        if (growing->calls.items[*link].function == function)
            return *link;
    if (scanned == SCANNED_CHILDREN) {
        uint64_t key = (uint64_t)caller << 32 | function,
                 known = map_get(&growing->other_children, key);
        if (known)
            return (uint32_t)known;
        map_put(&growing->other_children, key, call);
    }
    struct call_links links = {.sibling = *link};
    *link = call;
    vector_push(&growing->calls, (struct call){caller, function});
    vector_push(&growing->links, links);
    return call;
}

static void skeleton_free(void *value)
{
    struct skeleton *skeleton = value;
    vector_free(&skeleton->calls);
    free(skeleton->call_of_stack);
    free(skeleton->links);
    free(skeleton->recursions);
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
    map_cleanup(&growing.other_children);
    struct skeleton skeleton = {growing.calls, call_of_stack, profile->functions.count,
                                .links = growing.links.items};
    return xmemcopy(&skeleton, sizeof skeleton);
}

struct skeleton *skeleton_of(const struct view *view)
{
    struct keepsake *kept = &view->ground->calls;
    if (!kept->value)
        *kept = (struct keepsake){skeleton_new(view), skeleton_free};
    return kept->value;
}

/* A call on the way from the root to the one that is being looked at. */
struct step {
    uint32_t function, sibling;
    uint32_t same_above; /* the depth of the nearest call of the same function; 0 for none */
};

static enum recursion recursion_at(const struct step *path, size_t depth)
{
    for (size_t same = path[depth].same_above; same > 1; same = path[same].same_above)
        if (path[same - 1].function == path[depth - 1].function)
            return REPEATS_CALL;
    return path[depth].same_above ? REENTERS_FUNCTION : NOT_RECURSIVE;
}

const uint8_t *skeleton_recursions(struct skeleton *skeleton)
{
    if (skeleton->recursions)
        return skeleton->recursions;
    const struct call *calls = skeleton->calls.items;
    SCOPED(heap) struct call_links *links = TAKE(skeleton->links);
    uint8_t *recursions = skeleton->recursions = xcalloc(skeleton->calls.count, sizeof *recursions);
    SCOPED(heap) uint32_t *depth_of_function = xcalloc(skeleton->function_count, sizeof(uint32_t));
    SCOPED(vector) VECTOR(struct step) path = {0};
    vector_resize(&path, 1);
    for (uint32_t call = links[0].child; call;) {
        uint32_t function = calls[call].function, depth = (uint32_t)path.count;
        __builtin_prefetch(&links[links[call].sibling]);
        __builtin_prefetch(&calls[links[call].sibling]);
        vector_push(&path,
                    (struct step){function, links[call].sibling, depth_of_function[function]});
        depth_of_function[function] = depth;
        recursions[call] = (uint8_t)recursion_at(path.items, depth);
        for (call = links[call].child; !call && path.count > 1;) {
            struct step left = path.items[--path.count];
            depth_of_function[left.function] = left.same_above;
            call = left.sibling;
        }
    }
    return recursions;
}
