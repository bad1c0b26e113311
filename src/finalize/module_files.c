#include "finalize/module_files.h"

#include "image/cache.h"
#include "os/file_use.h"
#include "os/user.h"
#include "unwind/code_end.h"

#include <inttypes.h>

struct module_files {
    const struct module_set *set;
    struct module_info info;
    struct chore search;

    struct binary binary;
    struct module_tables *tables;
    char *tables_path; /* in the cache; NULL if the result has them already, or there is no cache */
    struct error *error;

    /* After the module has taken the binary and the tables. */
    const struct module_tables *to_keep;
    struct chore keeping;
};

static void module_files_free(struct module_files *files)
{
    module_info_cleanup(&files->info);
    binary_cleanup(&files->binary);
    tables_cleanup(&files->tables);
    free(files->tables_path);
    error_free(files->error);
    free(files);
}

static struct module_tables *open_tables(const char *path, const struct identity *identity)
{
    SCOPED(tables) struct module_tables *tables = NULL;
    return path && succeeded(tables_open(path, &tables)) && !tables->image->is_damaged &&
                   identity_equal(&tables->identity, identity)
               ? TAKE(tables)
               : NULL;
}

/* A kernel's tables count from its anchor, and the cache's link is to those of the usual one. */
static bool shares_tables(const struct module_info *info)
{
    return info->kind != MODULE_KERNEL || !info->anchors.count ||
           text_equal(info->anchors.items[0].name, "_stext");
}

static char *cached_path_of(const struct module_files *files, const struct module_tables *earlier)
{
    uint64_t stamp = hash_pair(TABLES_VERSION, earlier ? earlier->image->stamp : 0);
    FOR_EACH (image, &files->binary.images)
        stamp = hash_pair(stamp, (*image)->stamp);
    FOR_EACH (anchor, &files->info.anchors)
        stamp += hash_pair(hash_bytes(bytes_of_text(anchor->name)),
                           anchor->runtime_addr - files->info.anchors.items[0].runtime_addr);
    SCOPED(heap) char *directory = NULL;
    if (!succeeded(user_cache_directory("tables", &directory)))
        return NULL;
    char *path = xasprintf("%s/%s-%016" PRIx64, directory,
                           identity_format(&files->info.identity).text, stamp);
    file_mark_used(path);
    return path;
}

/* Tables are made once for each set of files, and then found in the cache. */
static struct error *make_tables(struct module_files *files, struct module_tables **earlier)
{
    files->tables_path = cached_path_of(files, *earlier);
    if ((files->tables = open_tables(files->tables_path, &files->info.identity)))
        return NULL;
    return tables_make(&files->info, &files->binary.images, earlier, find_code_end, &files->tables);
}

static char *kept_path_of(const struct module_files *files)
{
    return path_join(files->set->directory, identity_format(&files->info.identity).text);
}

static void search(void *context)
{
    struct module_files *files = context;
    const struct identity *identity = &files->info.identity;
    SCOPED(heap) char *kept_path = kept_path_of(files);
    SCOPED(tables) struct module_tables *earlier = open_tables(kept_path, identity);
    binary_locate(&files->binary, files->set->locator, &files->info, earlier);
    if (earlier && !(files->binary.contents & ~earlier->contents)) {
        if (!files->binary.images.count)
            binary_note(&files->binary, "(this result)", VERDICT_MATCH,
                        "matches: tables kept by an earlier finalization");
        files->tables = TAKE(earlier);
    } else if (files->binary.images.count) {
        if ((files->error = make_tables(files, &earlier)))
            files->tables = TAKE(earlier);
    } else if (shares_tables(&files->info)) {
        files->tables_path = cache_path(identity, CACHED_TABLES);
        if ((files->tables = open_tables(files->tables_path, identity)))
            binary_note(&files->binary, files->tables_path, VERDICT_MATCH,
                        "matches: tables kept in the cache");
    }
}

/* The cache only saves making them again, so a full one is no failure. */
static bool cache_tables(const struct module_files *files)
{
    if (!tables_were_made(files->to_keep))
        return true;
    if (!files->tables_path || !succeeded(tables_save(files->to_keep, files->tables_path)))
        return false;
    if (shares_tables(&files->info))
        error_free(cache_link(&files->info.identity, CACHED_TABLES, files->tables_path));
    return true;
}

static struct error *keep_tables(const struct module_files *files)
{
    bool is_cached = cache_tables(files);
    if (!files->set->may_write)
        return NULL;
    TRY(directory_make_all(files->set->directory));
    SCOPED(heap) char *kept_path = kept_path_of(files);
    /* They are still in memory if the cache has lost them since. */
    return is_cached && succeeded(file_link_or_copy(files->tables_path, kept_path))
               ? NULL
               : tables_save(files->to_keep, kept_path);
}

static void keep(void *context)
{
    struct module_files *files = context;
    files->error = keep_tables(files);
}

static struct module_files *module_files_new(struct module_set *set, const struct module_info *info)
{
    struct module_files *files = xcalloc(1, sizeof *files);
    if (!set->backlog)
        set->backlog = backlog_new();
    files->set = set;
    module_info_copy(&files->info, info);
    files->search = (struct chore){.work = search, .context = files};
    files->keeping = (struct chore){.work = keep, .context = files};
    vector_push(&set->files, files);
    return files;
}

static uint64_t identity_key(const struct module_info *info)
{
    return hash_bytes(identity_bytes(&info->identity));
}

void module_forecast_files(struct module_set *set, const struct module_info *info)
{
    /* With servers, a search may download, which is too dear to be done on a guess. */
    if (set->locator->servers || !info->identity.kind || info->kind == MODULE_ANONYMOUS ||
        info->kind == MODULE_KERNEL_SYMBOLS || map_get(&set->forecasts, identity_key(info)))
        return;
    struct module_files *files = module_files_new(set, info);
    map_put_pointer(&set->forecasts, identity_key(info), files);
    backlog_add(set->backlog, &files->search, CHORE_LIKELY);
}

static void hand_over(struct module_set *set, struct module_files *files,
                      struct module_work *module)
{
    /* What was noted before the search comes first. */
    struct binary found = files->binary;
    files->binary = (struct binary){0};
    FOR_EACH (attempt, &found.attempts)
        vector_push(&module->binary.attempts, *attempt);
    free(found.attempts.items);
    found.attempts = module->binary.attempts;
    module->binary = found;
    module->tables = TAKE(files->tables);
    if (files->error || !module->tables ||
        !(files->tables_path || tables_were_made(module->tables)))
        return;
    files->to_keep = module->tables;
    backlog_add(set->backlog, &files->keeping, CHORE_CERTAIN);
}

static bool is_same_search(const struct module_info *a, const struct module_info *b)
{
    return module_key_of(a) == module_key_of(b) && a->kind == b->kind && a->arch == b->arch;
}

void module_find_files(struct module_set *set, struct module_work *module)
{
    uint64_t key = identity_key(&module->info);
    struct module_files *files = map_get_pointer(&set->forecasts, key),
                        *twin = map_get_pointer(&set->last_reached, key);
    /* The second module of one identity must find what the first left in the cache and result. */
    if (twin && twin->to_keep)
        backlog_await(set->backlog, &twin->keeping);
    if (twin || !files || !is_same_search(&files->info, &module->info))
        files = module_files_new(set, &module->info);
    backlog_await(set->backlog, &files->search);
    map_put_pointer(&set->last_reached, key, files);
    module->files = files;
    hand_over(set, files, module);
}

struct error *module_files_finish(struct module_set *set)
{
    struct error **first_error = NULL;
    /* From the end, since the spare cores began at the start. */
    for (size_t row = set->by_row.count; row-- > 0;) {
        struct module_files *files = set->by_row.items[row] ? set->by_row.items[row]->files : NULL;
        if (files && files->to_keep)
            backlog_await(set->backlog, &files->keeping);
        if (files && files->error)
            first_error = &files->error;
    }
    return first_error ? TAKE(*first_error) : NULL;
}

void module_files_cleanup(struct module_set *set)
{
    FOR_EACH (files, &set->files)
        module_files_free(*files);
    vector_free(&set->files);
    map_cleanup(&set->forecasts);
    map_cleanup(&set->last_reached);
}
