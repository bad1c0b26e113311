#include "image/cache.h"

#include "os/file_use.h"
#include "os/user.h"

char *cache_path_by_name(const char *identity, enum cache_role role)
{
    static const char *const suffixes[] = {
        [CACHED_FILE] = "", [CACHED_DEBUG] = ".debug", [CACHED_TABLES] = ".tables"};
    SCOPED(heap) char *directory = NULL;
    if (!succeeded(user_cache_directory("by-id", &directory)))
        return NULL;
    char *path = xasprintf("%s/%s%s", directory, path_base_name(identity), suffixes[role]);
    file_mark_used(path);
    return path;
}

char *cache_path(const struct identity *identity, enum cache_role role)
{
    return identity->kind ? cache_path_by_name(identity_format(identity).text, role) : NULL;
}

struct error *cache_link(const struct identity *identity, enum cache_role role, const char *path)
{
    SCOPED(heap) char *link = cache_path(identity, role);
    SCOPED(heap) char *directory = path_directory(path);
    /* Relative, so that the cache can be moved. */
    SCOPED(heap)
    char *target = xasprintf("../%s/%s", path_base_name(directory), path_base_name(path));
    return link ? user_cache_advise(symlink_replace(target, link))
                : error_new("the cache cannot be written; set XDG_CACHE_HOME");
}

struct error *cache_entry_open(struct cache_entry *entry)
{
    SCOPED(heap) char *directory = NULL;
    TRY(user_cache_directory("files", &directory));
    entry->sha = sha256_start();
    return user_cache_advise(draft_open(&entry->draft, directory));
}

struct error *cache_entry_write(struct cache_entry *entry, struct bytes bytes)
{
    sha256_add(&entry->sha, bytes);
    return user_cache_advise(draft_write(&entry->draft, bytes));
}

struct error *cache_entry_commit(struct cache_entry *entry, const struct identity *identity,
                                 enum cache_role role)
{
    struct identity content = identity_of_digest(IDENTITY_CONTENT, &entry->sha);
    SCOPED(heap) char *directory = path_directory(entry->draft.path);
    SCOPED(heap) char *path = path_join(directory, identity_format(&content).text);
    TRY(user_cache_advise(draft_commit(&entry->draft, path)));
    return cache_link(identity, role, path);
}

void cache_entry_cleanup(struct cache_entry *entry)
{
    draft_cleanup(&entry->draft);
}

struct error *cache_store(struct bytes bytes, const struct identity *identity, enum cache_role role)
{
    SCOPED(cache_entry) struct cache_entry entry = {0};
    TRY(cache_entry_open(&entry));
    TRY(cache_entry_write(&entry, bytes));
    return cache_entry_commit(&entry, identity, role);
}
