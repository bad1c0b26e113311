#include "image/cache_hold.h"

#include "base/reader.h"
#include "os/file.h"
#include "os/file_use.h"
#include "os/user.h"

#include <inttypes.h>

/* A result that is no longer in its place may have been moved, and not deleted. */
#define ABSENCE_LIMIT_NS (UINT64_C(30) * 24 * 3600 * NS_PER_SECOND)

static char *hold_path(uint64_t created_ns)
{
    SCOPED(heap) char *directory = NULL;
    return succeeded(user_cache_directory("holds", &directory))
               ? xasprintf("%s/%" PRIu64, directory, created_ns)
               : NULL;
}

/* A hold is a list of texts, each with a NUL after it: the two paths, then the identities. */
static void append_text(const struct cache_hold *hold, const char *text)
{
    if (hold->path)
        file_append(hold->path, (struct bytes){(const uint8_t *)text, strlen(text) + 1});
}

void cache_hold_open(struct cache_hold *hold, uint64_t created_ns, const char *kept_file,
                     const char *ending_file)
{
    SCOPED(heap) char *kept = path_absolute(kept_file), *ending = path_absolute(ending_file);
    hold->path = hold_path(created_ns);
    append_text(hold, kept);
    append_text(hold, ending);
}

void cache_hold_add(const struct cache_hold *hold, const struct identity *identity)
{
    append_text(hold, identity_format(identity).text);
}

void cache_hold_cleanup(struct cache_hold *hold)
{
    text_replace(&hold->path, NULL);
}

void cache_hold_release(uint64_t created_ns)
{
    SCOPED(heap) char *path = hold_path(created_ns);
    if (path)
        tree_remove(path);
}

static void read_hold(const char *path, string_list *identities)
{
    struct file_status status;
    SCOPED(buffer) struct buffer texts = {0};
    if (!file_status(path, &status) || !succeeded(file_read(path, &texts)))
        return;
    struct reader reader = reader_of(buffer_bytes(&texts));
    const char *kept = reader_c_string(&reader), *ending = reader_c_string(&reader);
    if (file_exists(kept) && !file_exists(ending)) {
        file_mark_changed(path);
    } else if (status.modified_ns + ABSENCE_LIMIT_NS < wall_clock_ns()) {
        tree_remove(path);
        return;
    }
    while (reader.left)
        string_list_add(identities, reader_c_string(&reader));
}

void cache_holds_read(string_list *identities)
{
    SCOPED(heap) char *directory = NULL;
    SCOPED(string_list) string_list names = {0};
    if (succeeded(user_cache_directory("holds", &directory)))
        directory_names(directory, &names);
    FOR_EACH (name, &names) {
        SCOPED(heap) char *path = path_join(directory, *name);
        read_hold(path, identities);
    }
}
