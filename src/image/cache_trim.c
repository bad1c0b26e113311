#include "image/cache_trim.h"

#include "base/hash.h"
#include "base/sort.h"
#include "image/cache_hold.h"
#include "os/file.h"
#include "os/file_use.h"
#include "os/user.h"

#include <inttypes.h>

enum { USUAL_LIMIT_MB = 4096 };
#define MB (UINT64_C(1) << 20)
#define MINUTE_NS (60 * NS_PER_SECOND)
#define TRIM_INTERVAL_NS (10 * MINUTE_NS)
#define IN_USE_NS (60 * MINUTE_NS)
/* What a killed run left half written cannot be told from a slow run's, except by its age. */
#define ABANDONED_NS (MINUTE_NS * 60 * 24 * 7)

struct error *cache_limit(uint64_t *out)
{
    const char *setting = getenv("SONDE_CACHE_LIMIT");
    uint64_t megabytes = USUAL_LIMIT_MB;
    if (setting && *setting && !text_to_u64(setting, &megabytes))
        return error_usage(
            "SONDE_CACHE_LIMIT is '%s'; give a whole number of megabytes, such as %d", setting,
            USUAL_LIMIT_MB);
    *out = MIN(megabytes, UINT64_MAX / MB) * MB;
    return NULL;
}

struct entry {
    uint64_t used_ns, size;
    char *path;
};

struct trim {
    char *root;
    uint64_t now_ns, total_size;
    struct map held;              /* by inode */
    VECTOR(struct entry) entries; /* those that may go */
};

static void trim_cleanup(struct trim *trim)
{
    FOR_EACH (entry, &trim->entries)
        free(entry->path);
    vector_free(&trim->entries);
    map_cleanup(&trim->held);
    free(trim->root);
}

static void paths_in(const struct trim *trim, const char *folder, string_list *paths)
{
    SCOPED(heap) char *directory = path_join(trim->root, folder);
    SCOPED(string_list) string_list names = {0};
    directory_names(directory, &names);
    FOR_EACH (name, &names)
        string_list_take(paths, path_join(directory, *name));
}

static uint64_t inode_of(const char *path)
{
    struct file_status status;
    return file_status(path, &status) ? status.inode : 0;
}

static void note_held_files(struct trim *trim)
{
    SCOPED(string_list) string_list identities = {0}, links = {0};
    SCOPED(map) struct map names = {0};
    cache_holds_read(&identities);
    FOR_EACH (identity, &identities)
        map_put(&names, hash_bytes(bytes_of_text(*identity)), true);
    paths_in(trim, "by-id", &links);
    FOR_EACH (link, &links) {
        const char *name = path_base_name(*link);
        if (map_get(&names, hash_bytes((struct bytes){(const uint8_t *)name, strcspn(name, ".")})))
            map_put(&trim->held, inode_of(*link), true);
    }
}

/* Drafts, and what a trim has set aside. */
static bool is_unfinished(const char *path)
{
    return *path_base_name(path) == '.';
}

static void survey(struct trim *trim, const char *folder)
{
    SCOPED(string_list) string_list paths = {0};
    paths_in(trim, folder, &paths);
    FOR_EACH (path, &paths) {
        struct file_use use;
        if (!file_use_of(*path, &use))
            continue;
        if (is_unfinished(*path) && use.used_ns + ABANDONED_NS < trim->now_ns) {
            tree_remove(*path);
            continue;
        }
        trim->total_size += use.size;
        if (!is_unfinished(*path) && !(trim->held.count && map_get(&trim->held, inode_of(*path))))
            vector_push(&trim->entries, (struct entry){use.used_ns, use.size, TAKE(*path)});
    }
}

static void remove_abandoned_imports(const struct trim *trim)
{
    SCOPED(string_list) string_list paths = {0};
    struct file_status status;
    paths_in(trim, "imports", &paths);
    FOR_EACH (path, &paths)
        if (file_status(*path, &status) && status.modified_ns + ABANDONED_NS < trim->now_ns)
            tree_remove(*path);
}

static bool is_in_use(const char *path)
{
    struct file_use use;
    return file_use_of(path, &use) && use.used_ns + IN_USE_NS > wall_clock_ns();
}

/*
 * It is judged again after it is set aside. So another run has either marked it in time, and it
 * comes back, or has not found it.
 */
static bool remove_unless(const char *path, bool (*is_needed)(const char *path))
{
    if (is_needed(path))
        return false;
    SCOPED(heap) char *directory = path_directory(path);
    SCOPED(heap) char *aside = xasprintf("%s/.going-%s", directory, path_base_name(path));
    tree_remove(aside);
    if (!path_rename_new(path, aside) || (is_needed(aside) && path_rename_new(aside, path)))
        return false;
    tree_remove(aside);
    return true;
}

static void trim_to(struct trim *trim, uint64_t limit)
{
    static const char *const folders[] = {"files", "tables", "sections", "index"};
    note_held_files(trim);
    FOR_EACH_IN_ARRAY (folder, folders)
        survey(trim, *folder);
    vector_sort_by(&trim->entries, used_ns);
    FOR_EACH (entry, &trim->entries)
        if (trim->total_size > limit && remove_unless(entry->path, is_in_use))
            trim->total_size -= entry->size;
    SCOPED(string_list) string_list links = {0};
    paths_in(trim, "by-id", &links);
    FOR_EACH (link, &links)
        if (!is_unfinished(*link))
            remove_unless(*link, file_exists);
    remove_abandoned_imports(trim);
}

void cache_trim(void)
{
    uint64_t limit = 0;
    SCOPED(trim) struct trim trim = {.now_ns = wall_clock_ns()};
    if (!succeeded(cache_limit(&limit)) || !succeeded(user_cache_directory(".", &trim.root)))
        return;
    SCOPED(heap) char *stamp = path_join(trim.root, "trimmed");
    SCOPED(heap) char *last_limit = file_read_text(stamp);
    SCOPED(heap) char *this_limit = xasprintf("%" PRIu64, limit);
    struct file_status status;
    /* A time in the future, from a clock that was put back, gives a large difference too. */
    if (last_limit && text_equal(last_limit, this_limit) && file_status(stamp, &status) &&
        trim.now_ns - status.modified_ns < TRIM_INTERVAL_NS)
        return;
    SCOPED(fd) int lock = path_lock(trim.root, false);
    if (lock < 0)
        return;
    trim_to(&trim, limit);
    error_free(file_replace(stamp, bytes_of_text(this_limit)));
}
