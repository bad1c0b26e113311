#include "finalize/guess.h"

#include "base/abridge.h"

static size_t shared_ending(const char *a, const char *b)
{
    size_t length = 0, a_length = strlen(a), b_length = strlen(b), directories = 0;
    while (length < MIN(a_length, b_length) && a[a_length - 1 - length] == b[b_length - 1 - length])
        directories += a[a_length - ++length] == '/';
    return directories;
}

/* The one whose directories are most like the module's, unless another build is as alike. */
static char *find_namesake(struct module_set *set, struct module_work *module,
                           struct identity *identity)
{
    SCOPED(string_list) string_list paths = {0};
    search_path_find_name(&set->locator->search, path_base_name(module->info.path), &paths);
    const char *best = NULL, *rival = NULL;
    size_t best_likeness = 0;
    FOR_EACH (path, &paths) {
        size_t likeness = shared_ending(*path, module->info.path);
        SCOPED(image) struct image *image = NULL;
        if (likeness < best_likeness || !succeeded(image_open(*path, &image)) ||
            !(image->contents & HAS_CODE))
            continue;
        struct identity found =
            image_identity(image, image->build_id.kind ? IDENTITY_BUILD_ID : IDENTITY_CONTENT);
        if (!best || likeness > best_likeness) {
            best = *path;
            best_likeness = likeness;
            *identity = found;
            rival = NULL;
        } else if (!identity_equal(&found, identity)) {
            rival = *path;
        }
    }
    if (rival)
        binary_note(&module->binary, best, VERDICT_UNUSABLE,
                    "not taken: %s is another build of that name; give only the right directory",
                    rival);
    return best && !rival ? xstrdup(best) : NULL;
}

static char *find_kept(const struct module_set *set, const char *path, struct identity *identity)
{
    if (!set->known)
        return NULL;
    FOR_EACH (row, &set->known->modules) {
        if (!*row->identity || !text_equal(row->path, path))
            continue;
        SCOPED(heap) char *kept = path_join(set->directory, path_base_name(row->identity));
        SCOPED(tables) struct module_tables *tables = NULL;
        if (succeeded(tables_open(kept, &tables))) {
            *identity = tables->identity;
            return xstrdup("the file that an earlier finalization found");
        }
    }
    return NULL;
}

void module_guess_identity(struct module_set *set, struct module_work *module)
{
    struct identity identity;
    SCOPED(heap) char *source = find_namesake(set, module, &identity);
    /* Two builds under one path: the row of the one that is identified says nothing of the other.
     */
    bool has_twin = false;
    FOR_EACH (other, &set->all)
        has_twin |=
            (*other)->info.identity.kind && text_equal((*other)->info.path, module->info.path);
    if (!source && (has_twin || !(source = find_kept(set, module->info.path, &identity))))
        return;
    module->info.identity = identity;
    string_list_add_once(&set->guessed, path_base_name(module->info.path));
    binary_note(&module->binary, "(the recording)", VERDICT_OTHER_BUILD,
                "has no build id for it, so %s was taken by its name alone", source);
}

void module_guesses_announce(const struct module_set *set)
{
    SCOPED(heap) char *names = string_list_abridge(&set->guessed);
    SCOPED(heap)
    char *notice = xasprintf("the recording has no build ids for %s, so each was taken from a "
                             "search directory by its name alone; if that is another build, its "
                             "names and stacks are wrong. 'sonde report modules' has the paths",
                             names);
    if (*names)
        profile_add_notice(set->builder->profile, notice);
}
