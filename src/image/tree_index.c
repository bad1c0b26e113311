#include "image/tree_index.h"

#include "base/arena.h"
#include "image/image.h"
#include "os/file_use.h"
#include "os/file_version.h"
#include "os/user.h"

#include <unistd.h>

enum { INDEX_VERSION = 2, SMALLEST_ELF_SIZE = 52 };

/* A change this soon after another may leave the time stamp as it was. */
#define FINE_STAMP_MARGIN_NS (50 * NS_PER_MS)
#define COARSE_STAMP_MARGIN_NS (2 * NS_PER_SECOND)

struct tree_file {
    uint32_t directory;
    const char *name;
};

struct tree_index {
    char *root, *saved_path;
    struct file_view saved;
    struct map saved_listings, saved_probes; /* from a key to its blob in `saved` */
    struct buffer listings, probes;          /* what will be saved */
    bool has_changed, has_probed;

    struct arena arena;
    VECTOR(const char *) directories;
    VECTOR(struct tree_file) files;
    string_list unreadable;
    /* Chains, because a name such as "Makefile" can occur a hundred thousand times. */
    struct map first_by_name, first_by_build_id;
    u32_vector next_by_name, next_by_build_id;
};

/*
 * A stamp that a later change is sure to alter, or 0. The modification time would not do:
 * reproducible builds give every file the same one.
 */
static uint64_t trusted_stamp(const struct file_version *version)
{
    uint64_t margin_ns =
        version->changed_ns % NS_PER_SECOND ? FINE_STAMP_MARGIN_NS : COARSE_STAMP_MARGIN_NS;
    if (wall_clock_ns() - version->changed_ns < margin_ns)
        return 0;
    return hash_pair(version->place, hash_pair(version->size, version->changed_ns)) | 1;
}

static void load_entries(struct tree_index *index, struct bytes entries, struct map *by_stamp)
{
    for (struct reader reader = reader_of(entries); reader.left;) {
        uint64_t stamp = reader_varint(&reader);
        uint64_t offset = (uint64_t)(reader.next - index->saved.bytes.data);
        reader_blob(&reader);
        if (!reader.failed)
            map_put(by_stamp, stamp, offset);
    }
}

/* Returns the saved probes, which stay as they are unless files are probed again. */
static struct bytes load_saved(struct tree_index *index)
{
    SCOPED(heap) char *directory = NULL;
    if (!succeeded(user_cache_directory("index", &directory)))
        return (struct bytes){0};
    SCOPED(heap) char *name = sha256_hex(bytes_of_text(index->root));
    index->saved_path = path_join(directory, name);
    file_mark_used(index->saved_path);
    error_free(file_view_open(index->saved_path, &index->saved));
    struct reader reader = reader_of(index->saved.bytes);
    if (reader_varint(&reader) != INDEX_VERSION)
        return (struct bytes){0};
    load_entries(index, reader_blob(&reader), &index->saved_listings);
    return reader_blob(&reader);
}

static bool find_saved(const struct tree_index *index, const struct map *by_stamp, uint64_t stamp,
                       struct bytes *out)
{
    uint64_t offset = stamp ? map_get(by_stamp, stamp) : 0;
    struct reader reader = reader_at(index->saved.bytes, offset);
    *out = offset ? reader_blob(&reader) : (struct bytes){0};
    return offset;
}

static void save_entry(struct buffer *entries, uint64_t stamp, struct bytes bytes)
{
    if (!stamp)
        return;
    buffer_varint(entries, stamp);
    buffer_blob(entries, bytes);
}

static void add_listed(void *names, const char *name, enum entry_kind kind)
{
    if (kind != ENTRY_OTHER && !text_equal(name, ".git"))
        string_list_take(names, xasprintf("%c%s", '0' + kind, name));
}

/* Each name with its kind as a digit before it and a NUL after it, sorted. */
static struct bytes list_directory(struct tree_index *index, const char *path,
                                   const struct file_version *version)
{
    uint64_t stamp = trusted_stamp(version);
    struct bytes listing;
    if (!find_saved(index, &index->saved_listings, stamp, &listing)) {
        if (!file_is_readable(path) || !file_is_searchable(path)) {
            string_list_add(&index->unreadable, path);
            return (struct bytes){0};
        }
        SCOPED(string_list) string_list names = {0};
        SCOPED(buffer) struct buffer joined = {0};
        directory_each(path, add_listed, &names);
        vector_sort(&names, text_compare);
        FOR_EACH (name, &names)
            buffer_append(&joined, (struct bytes){(const uint8_t *)*name, strlen(*name) + 1});
        listing = (struct bytes){(const uint8_t *)arena_copy(&index->arena, buffer_bytes(&joined)),
                                 joined.size};
        index->has_changed = true;
    }
    save_entry(&index->listings, stamp, listing);
    return listing;
}

/* A sysroot's absolute links lead out into the host, and to the root of everything. */
static bool may_follow(const struct tree_index *index, const char *link)
{
    SCOPED(heap) char *target = path_resolve(link);
    return target && !path_is_within(index->root, target) && !path_is_within(target, "/proc") &&
           !path_is_within(target, "/sys") && !path_is_within(target, "/dev");
}

static void add_entries(struct tree_index *index, uint32_t directory, struct bytes listing,
                        string_list *links)
{
    const char *path = index->directories.items[directory];
    for (struct reader reader = reader_of(listing); reader.left;) {
        enum entry_kind kind = (enum entry_kind)(reader_u8(&reader) - '0');
        const char *name = reader_c_string(&reader);
        SCOPED(heap) char *entry = kind == ENTRY_FILE ? NULL : path_join(path, name);
        if (kind == ENTRY_DIRECTORY)
            vector_push(&index->directories, arena_text(&index->arena, entry));
        else if (kind == ENTRY_FILE || !file_is_directory(entry))
            vector_push(&index->files, (struct tree_file){directory, name});
        else if (may_follow(index, entry))
            string_list_add(links, entry);
    }
}

/* Breadth first, and links last, so that a directory is known by its real and shortest path. */
static void walk(struct tree_index *index)
{
    SCOPED(map) struct map visited = {0};
    SCOPED(string_list) string_list links = {0};
    vector_push(&index->directories, index->root);
    for (size_t next = 0, next_link = 0; next < index->directories.count || next_link < links.count;
         next++) {
        if (next == index->directories.count)
            vector_push(&index->directories, arena_text(&index->arena, links.items[next_link++]));
        struct file_version version;
        const char *path = index->directories.items[next];
        if (!file_version(path, &version) || map_get(&visited, version.place))
            continue;
        map_put(&visited, version.place, 1);
        add_entries(index, (uint32_t)next, list_directory(index, path, &version), &links);
    }
}

/* Files are added last to first, so that a chain runs first to last. */
static void chain_add(struct map *first, u32_vector *next, struct bytes key, size_t file)
{
    next->items[file] = (uint32_t)map_get(first, hash_bytes(key));
    map_put(first, hash_bytes(key), file + 1);
}

struct tree_index *tree_index_open(const char *root)
{
    struct tree_index *index = xcalloc(1, sizeof *index);
    index->root = path_resolve(root);
    if (!index->root)
        index->root = xstrdup(root);
    buffer_append(&index->probes, load_saved(index));
    walk(index);
    vector_resize(&index->next_by_name, index->files.count);
    for (size_t file = index->files.count; file--;)
        chain_add(&index->first_by_name, &index->next_by_name,
                  bytes_of_text(index->files.items[file].name), file);
    return index;
}

static char *file_path(const struct tree_index *index, size_t file)
{
    return path_join(index->directories.items[index->files.items[file].directory],
                     index->files.items[file].name);
}

void tree_index_find_name(struct tree_index *index, const char *name, string_list *paths)
{
    for (uint64_t link = map_get(&index->first_by_name, hash_bytes(bytes_of_text(name))); link;
         link = index->next_by_name.items[link - 1])
        if (text_equal(index->files.items[link - 1].name, name))
            string_list_take(paths, file_path(index, (size_t)link - 1));
}

static bool may_be_binary(const char *name)
{
    static const char others[] =
        ".a.am.bb.bbappend.bbclass.c.cc.cmake.cmd.conf.cpp.css.cxx.d.deb.dts.dtsi.dwo.go.gz.h.hh."
        "hpp"
        ".html.in.inc.ipk.java.js.json.la.lo.log.m4.md.mk.mo.o.patch.pc.pl.pm.png.po.py.pyc.rpm"
        ".rs.rst.S.s.sh.siginfo.tcc.ts.txt.xml.xz.yaml.zst.";
    const char *extension = strrchr(name, '.');
    size_t length = extension ? strlen(extension) : 0;
    for (const char *at = others; extension && (at = strstr(at, extension)); at++)
        if (at[length] == '.')
            return false;
    return true;
}

/* Most files are not ELF, and mapping one costs several times as much as this. */
static bool starts_as_elf(const char *path)
{
    SCOPED(fd) int fd = file_open_regular(path);
    char magic[SELFMAG];
    return fd >= 0 && read(fd, magic, SELFMAG) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static void probe_file(struct tree_index *index, size_t file)
{
    SCOPED(heap) char *path = file_path(index, file);
    struct file_version version;
    if (!file_version(path, &version) || !version.is_regular || version.size < SMALLEST_ELF_SIZE)
        return;
    uint64_t stamp = trusted_stamp(&version);
    SCOPED(image) struct image *image = NULL;
    struct bytes build_id;
    if (!find_saved(index, &index->saved_probes, stamp, &build_id)) {
        if (starts_as_elf(path) && succeeded(image_open(path, &image)))
            build_id = identity_bytes(&image->build_id);
        index->has_changed = true;
    }
    save_entry(&index->probes, stamp, build_id);
    if (build_id.size)
        chain_add(&index->first_by_build_id, &index->next_by_build_id, build_id, file);
}

static void probe_all(struct tree_index *index)
{
    if (index->probes.size) /* they end the saved file */
        load_entries(
            index,
            (struct bytes){index->saved.bytes.data + index->saved.bytes.size - index->probes.size,
                           index->probes.size},
            &index->saved_probes);
    index->probes.size = 0;
    index->has_probed = true;
    vector_resize(&index->next_by_build_id, index->files.count);
    for (size_t file = index->files.count; file--;)
        if (may_be_binary(index->files.items[file].name))
            probe_file(index, file);
}

void tree_index_find_build_id(struct tree_index *index, const struct identity *build_id,
                              string_list *paths)
{
    if (!index->has_probed)
        probe_all(index);
    for (uint64_t link = map_get(&index->first_by_build_id, hash_bytes(identity_bytes(build_id)));
         link; link = index->next_by_build_id.items[link - 1])
        string_list_take(paths, file_path(index, (size_t)link - 1));
}

void tree_index_close(struct tree_index *index)
{
    if (index->has_changed && index->saved_path) {
        SCOPED(buffer) struct buffer out = {0};
        buffer_varint(&out, INDEX_VERSION);
        buffer_blob(&out, buffer_bytes(&index->listings));
        buffer_blob(&out, buffer_bytes(&index->probes));
        error_free(file_replace(index->saved_path, buffer_bytes(&out))); /* it only saves time */
    }
    file_view_cleanup(&index->saved);
    map_cleanup(&index->saved_listings);
    map_cleanup(&index->saved_probes);
    map_cleanup(&index->first_by_name);
    map_cleanup(&index->first_by_build_id);
    buffer_cleanup(&index->listings);
    buffer_cleanup(&index->probes);
    arena_cleanup(&index->arena);
    vector_free(&index->directories);
    vector_free(&index->files);
    string_list_cleanup(&index->unreadable);
    vector_free(&index->next_by_name);
    vector_free(&index->next_by_build_id);
    free(index->saved_path);
    free(index->root);
    free(index);
}

static void open_indexes(struct search_path *search)
{
    while (search->indexes.count < search->roots.count)
        vector_push(&search->indexes, tree_index_open(search->roots.items[search->indexes.count]));
}

void search_path_find_name(struct search_path *search, const char *name, string_list *paths)
{
    HOLD(&search->lock);
    open_indexes(search);
    FOR_EACH (index, &search->indexes)
        tree_index_find_name(*index, name, paths);
}

void search_path_find_build_id(struct search_path *search, const struct identity *build_id,
                               string_list *paths)
{
    HOLD(&search->lock);
    open_indexes(search);
    FOR_EACH (index, &search->indexes)
        tree_index_find_build_id(*index, build_id, paths);
}

void search_path_find_unreadable(struct search_path *search, string_list *paths)
{
    HOLD(&search->lock);
    FOR_EACH (index, &search->indexes)
        string_list_add_all(paths, &(*index)->unreadable);
}

void search_path_cleanup(struct search_path *search)
{
    FOR_EACH (index, &search->indexes)
        tree_index_close(*index);
    vector_free(&search->indexes);
    string_list_cleanup(&search->roots);
}
