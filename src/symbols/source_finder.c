#include "symbols/source_finder.h"

#include "os/file.h"
#include "os/file_version.h"

#include <md5.h>

enum { SOURCE_SIZE_LIMIT = 64 << 20 };

/* Unpacking an archive or checking out a tree leaves files this far apart without any edit. */
#define EDIT_MARGIN_NS (20 * NS_PER_MS)

void source_answer_cleanup(struct source_answer *answer)
{
    text_replace(&answer->path, NULL);
    buffer_cleanup(&answer->text);
}

static bool read_source(const char *path, struct buffer *text)
{
    struct file_status status;
    text->size = 0;
    return file_status(path, &status) && status.is_regular && status.size &&
           status.size <= SOURCE_SIZE_LIMIT && succeeded(file_read(path, text));
}

static bool has_checksum(struct bytes text, const uint8_t *checksum)
{
    MD5_CTX context;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Init(&context);
    MD5Update(&context, text.data, text.size);
    MD5Final(digest, &context);
    return memcmp(digest, checksum, sizeof digest) == 0;
}

static bool accept(const struct source_query *query, const char *path, struct source_answer *answer)
{
    struct file_status status;
    if (!read_source(path, &answer->text) || !file_status(path, &status))
        return false;
    bool is_edited = query->checksum
                         ? !has_checksum(buffer_bytes(&answer->text), query->checksum)
                         : query->built_ns && status.modified_ns > query->built_ns + EDIT_MARGIN_NS;
    answer->state = is_edited ? SOURCE_EDITED : SOURCE_FOUND;
    text_replace(&answer->path, path);
    return true;
}

static bool is_within_any(const char *path, const string_list *directories)
{
    FOR_EACH (directory, directories) {
        SCOPED(heap) char *real = path_resolve(*directory);
        if (real && path_is_within(path, real))
            return true;
    }
    return false;
}

static bool is_permitted(const struct source_finder *finder, const char *path)
{
    SCOPED(heap) char *real = path_resolve(path);
    SCOPED(heap) char *here = path_resolve(".");
    return real && ((here && path_is_within(real, here)) ||
                    is_within_any(real, &finder->source_search->roots) ||
                    is_within_any(real, &finder->binary_search->roots));
}

/* The first map that fits wins. The path is normalised, so it cannot climb out. */
static char *apply_maps(const struct source_finder *finder, const char *path)
{
    for (size_t i = 0; i < finder->maps.count; i++) {
        const char *map = finder->maps.items[i], *equals = strchrnul(map, '=');
        SCOPED(heap) char *written = xstrndup(map, (size_t)(equals - map));
        SCOPED(heap) char *old = path_normalize(written);
        bool is_here = text_equal(old, ".") && *path != '/';
        const char *rest = is_here ? path : path + MIN(strlen(old), strlen(path));
        if (*equals && (is_here || path_is_within(path, old)) &&
            !text_starts_with(rest + strspn(rest, "/"), "../"))
            return path_join(equals + 1, rest + strspn(rest, "/"));
    }
    return NULL;
}

static size_t common_trailing_names(const char *a, const char *b)
{
    size_t a_left = strlen(a), b_left = strlen(b), names = 0;
    while (a_left && b_left && a[a_left - 1] == b[b_left - 1]) {
        names += a[--a_left] == '/';
        b_left--;
    }
    return names + (!a_left && b_left && b[b_left - 1] == '/' && *a != '/');
}

struct best_fit {
    string_list paths;
    size_t score;
};

static void best_fit_cleanup(struct best_fit *best)
{
    string_list_cleanup(&best->paths);
}

/* The files that have the checksum if any does, and of those the longest matches. */
static struct best_fit best_fit_in(struct search_path *trees, const struct source_query *query)
{
    SCOPED(string_list) string_list candidates = {0};
    SCOPED(buffer) struct buffer text = {0};
    struct best_fit best = {0};
    search_path_find_name(trees, path_base_name(query->path), &candidates);
    FOR_EACH (candidate, &candidates) {
        bool is_exact = query->checksum && read_source(*candidate, &text) &&
                        has_checksum(buffer_bytes(&text), query->checksum);
        size_t score =
            common_trailing_names(query->path, *candidate) + (is_exact ? SIZE_MAX / 2 : 0);
        if (score < best.score || !file_is_regular(*candidate) || !file_is_readable(*candidate))
            continue;
        if (score > best.score)
            string_list_cleanup(&best.paths);
        best.score = score;
        string_list_add_once(&best.paths, *candidate);
    }
    return best;
}

static bool all_alike(const string_list *paths)
{
    SCOPED(buffer) struct buffer first = {0}, other = {0};
    read_source(paths->items[0], &first);
    for (size_t i = 1; i < paths->count; i++)
        if (read_source(paths->items[i], &other) &&
            !bytes_equal(buffer_bytes(&first), buffer_bytes(&other)))
            return false;
    return true;
}

/* Between equal fits, the source directories have the say. */
static bool search(const struct source_finder *finder, bool includes_binary_directories,
                   const struct source_query *query, struct source_answer *answer)
{
    SCOPED(best_fit) struct best_fit named = best_fit_in(finder->source_search, query), other = {0};
    if (includes_binary_directories)
        other = best_fit_in(finder->binary_search, query);
    string_list best = other.score > named.score ? other.paths : named.paths;
    if (!best.count)
        return false;
    if (!all_alike(&best)) {
        source_answer_cleanup(answer);
        *answer = (struct source_answer){.state = SOURCE_AMBIGUOUS,
                                         .path = string_list_join(&best, "\n")};
        return true;
    }
    /* A copy is as new as the day that it was made, so its time says nothing of edits. */
    struct source_query of_copy = *query;
    of_copy.built_ns = 0;
    return accept(&of_copy, best.items[0], answer);
}

static bool ask_servers(const struct source_finder *finder, const struct source_query *query,
                        struct source_answer *answer)
{
    SCOPED(heap) char *path = NULL;
    return finder->servers && query->build_id->kind == IDENTITY_BUILD_ID && *query->path == '/' &&
           succeeded(debuginfod_fetch(finder->servers, DEBUGINFOD_SOURCE, query->build_id,
                                      query->path, &path)) &&
           accept(&(struct source_query){.checksum = query->checksum}, path, answer);
}

void source_find(const struct source_finder *finder, const struct source_query *query,
                 struct source_answer *answer)
{
    *answer = (struct source_answer){0};
    SCOPED(heap) char *mapped = apply_maps(finder, query->path);
    answer->is_mapped =
        mapped && accept(&(struct source_query){.checksum = query->checksum}, mapped, answer);
    if (answer->is_mapped)
        return;
    bool exists = file_is_regular(query->path);
    bool may_read = exists && (!query->is_foreign || is_permitted(finder, query->path));
    if (may_read && accept(query, query->path, answer) && answer->state == SOURCE_FOUND)
        return;
    /* An edited file gives way only to one that differs from it, in a directory that the user
     * named. */
    SCOPED(source_answer) struct source_answer other = {0};
    bool has_other = search(finder, query->checksum || !answer->path, query, &other) ||
                     ask_servers(finder, query, &other);
    if (has_other &&
        (!answer->path || (other.state == SOURCE_FOUND &&
                           !bytes_equal(buffer_bytes(&other.text), buffer_bytes(&answer->text))))) {
        struct source_answer replaced = *answer;
        *answer = other;
        other = replaced;
    } else if (!answer->path && exists && !may_read) {
        answer->state = SOURCE_UNTRUSTED;
    }
}
