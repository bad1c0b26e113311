#include "image/locate.h"

#include "image/cache.h"
#include "image/driver_files.h"
#include "image/relocations.h"
#include "os/user.h"

#include <zlib.h>

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

/* Names such as "libc.so.6" recur in every package of a build tree. */
enum { SAME_NAME_LIMIT = 200, UNREADABLE_NOTES_LIMIT = 10 };

struct hunt {
    struct binary *binary;
    struct locator *locator;
    const struct module_info *module;
    unsigned missing;
    const struct image *linked; /* an image that has a debug link */
    image_list damaged;         /* used only for what no sound file has */
};

void locator_cleanup(struct locator *locator)
{
    string_list_cleanup(&locator->known_files);
    search_path_cleanup(&locator->search);
    debuginfod_close(TAKE(locator->servers));
}

void binary_note(struct binary *binary, const char *path, enum verdict_kind kind,
                 const char *format, ...)
{
    FOR_EACH (attempt, &binary->attempts)
        if (attempt->kind == kind && text_equal(attempt->path, path))
            return;
    va_list arguments;
    va_start(arguments, format);
    vector_push(&binary->attempts,
                (struct attempt){xstrdup(path), xvasprintf(format, arguments), kind});
    va_end(arguments);
}

void binary_cleanup(struct binary *binary)
{
    FOR_EACH (image, &binary->images)
        image_close(*image);
    FOR_EACH (attempt, &binary->attempts) {
        free(attempt->path);
        free(attempt->verdict);
    }
    FOR_EACH (file, &binary->split_files)
        free(file->path);
    free(binary->split_files.items);
    free(binary->path);
    free(binary->images.items);
    free(binary->attempts.items);
    *binary = (struct binary){0};
}

static void add_build_id_place(const struct identity *build_id, string_list *paths)
{
    struct identity_text id = identity_format(build_id);
    if (build_id->kind == IDENTITY_BUILD_ID && build_id->size > 1)
        string_list_take(paths, xasprintf(SYSTEM_DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug",
                                          id.text, id.text + 2));
}

char *perf_cache_place(const struct identity *build_id, const char *name)
{
    struct identity_text id = identity_format(build_id);
    if (build_id->kind != IDENTITY_BUILD_ID || build_id->size < 2)
        return NULL;
    SCOPED(heap) char *home = user_home();
    return xasprintf("%s/.debug/.build-id/%.2s/%s/%s", home, id.text, id.text + 2, name);
}

void debug_file_places(const char *binary_path, const struct identity *build_id,
                       const char *debug_link, string_list *paths)
{
    add_build_id_place(build_id, paths);
    if (*binary_path != '/')
        return;
    SCOPED(heap) char *directory = path_directory(binary_path);
    const char *own_name = path_base_name(binary_path),
               *name = debug_link ? path_base_name(debug_link) : own_name;
    if (!text_equal(name, own_name))
        string_list_take(paths, path_join(directory, name));
    string_list_take(paths, xasprintf("%s/.debug/%s", directory, name));
    string_list_take(paths, xasprintf(SYSTEM_DEBUG_DIRECTORY "%s/%s", directory, name));
    if (!debug_link)
        string_list_take(paths, xasprintf(SYSTEM_DEBUG_DIRECTORY "%s.debug", binary_path));
}

bool shared_debug_places(struct image *debug, const char *debug_path, struct identity *build_id,
                         string_list *paths)
{
    struct reader link = reader_of(image_section(debug, ".gnu_debugaltlink").bytes);
    const char *name = reader_c_string(&link);
    if (link.failed)
        return false;
    *build_id = identity_make(IDENTITY_BUILD_ID, reader_bytes(&link, link.left));
    SCOPED(heap) char *directory = path_directory(debug_path);
    string_list_take(paths, path_join(directory, name));
    add_build_id_place(build_id, paths);
    return true;
}

static bool was_tried(const struct binary *binary, const char *path)
{
    FOR_EACH (attempt, &binary->attempts)
        if (text_equal(attempt->path, path))
            return true;
    return false;
}

struct image *binary_open_file(struct binary *binary, const char *path)
{
    struct image *image = NULL;
    SCOPED(error) struct error *error = image_open(path, &image);
    if (error)
        binary_note(binary, path, file_exists(path) ? VERDICT_UNUSABLE : VERDICT_ABSENT, "%s",
                    error->message);
    else
        image_release_descriptor(image);
    return image;
}

struct image *binary_open_candidate(struct binary *binary, const char *path)
{
    return was_tried(binary, path) ? NULL : binary_open_file(binary, path);
}

void binary_excuse_attempts(struct binary *binary, size_t first)
{
    for (size_t i = first; i < binary->attempts.count; i++)
        if (binary->attempts.items[i].kind == VERDICT_UNUSABLE)
            binary->attempts.items[i].kind = VERDICT_OTHER_BUILD;
}

static bool has_identity(struct binary *binary, const struct image *image,
                         const struct identity *wanted)
{
    struct identity found =
        image_identity(image, image->build_id.kind ? IDENTITY_BUILD_ID : wanted->kind);
    if (identity_equal(&found, wanted))
        return true;
    binary_note(
        binary, image->path, VERDICT_OTHER_BUILD, "another build: its id is %s, the target ran %s",
        found.kind ? identity_format(&found).text : "missing", identity_format(wanted).text);
    return false;
}

/* Without a build id, only the checksum in the binary's debug link vouches for a debug file. */
static bool is_of_module(const struct hunt *hunt, const struct image *image)
{
    const struct identity *identity = &hunt->module->identity;
    if (identity->kind == IDENTITY_BUILD_ID || !hunt->linked)
        return has_identity(hunt->binary, image, identity);
    uint32_t crc = (uint32_t)crc32_z(0, image->bytes.data, image->bytes.size);
    if (crc == hunt->linked->debug_link_crc)
        return true;
    if (image->contents & HAS_CODE)
        return has_identity(hunt->binary, image, identity);
    binary_note(hunt->binary, image->path, VERDICT_OTHER_BUILD,
                "another build: its checksum is %08x, the binary's debug link has %08x", crc,
                hunt->linked->debug_link_crc);
    return false;
}

/* A build-id tree is known by its names, which is quicker than looking inside every file. */
static void find_in_build_id_trees(struct search_path *search, const struct identity *build_id,
                                   string_list *paths)
{
    struct identity_text id = identity_format(build_id);
    if (build_id->kind != IDENTITY_BUILD_ID || build_id->size < 2)
        return;
    SCOPED(heap) char *name = xasprintf("%s.debug", id.text + 2);
    search_path_find_name(search, name, paths);
}

/* Empties the list. */
static struct image *first_shared(struct binary *binary, const struct identity *id,
                                  string_list *paths)
{
    SCOPED(string_list) string_list owned = *paths;
    *paths = (string_list){0};
    FOR_EACH (path, &owned) {
        SCOPED(image) struct image *shared = binary_open_file(binary, *path);
        if (shared && has_identity(binary, shared, id))
            return TAKE(shared);
    }
    return NULL;
}

static struct image *seek_shared(struct hunt *hunt, const struct identity *id, string_list *paths)
{
    SCOPED(heap) char *cached = cache_path(id, CACHED_DEBUG);
    if (cached && file_exists(cached))
        string_list_add(paths, cached);
    struct image *shared = first_shared(hunt->binary, id, paths);
    if (shared)
        return shared;
    search_path_find_build_id(&hunt->locator->search, id, paths);
    shared = first_shared(hunt->binary, id, paths);
    char *fetched = NULL;
    if (shared || !hunt->locator->servers ||
        !succeeded(debuginfod_fetch(hunt->locator->servers, DEBUGINFOD_DEBUG, id, NULL, &fetched)))
        return shared;
    string_list_take(paths, fetched);
    return first_shared(hunt->binary, id, paths);
}

static bool find_shared_debug(struct hunt *hunt, struct image *debug)
{
    struct identity id;
    SCOPED(string_list) string_list paths = {0};
    SCOPED(heap) char *real_path = path_resolve(debug->path);
    if (!shared_debug_places(debug, real_path ? real_path : debug->path, &id, &paths))
        return true;
    debug->shared_debug = id.kind ? seek_shared(hunt, &id, &paths) : NULL;
    if (debug->shared_debug)
        binary_note(hunt->binary, debug->shared_debug->path, VERDICT_MATCH,
                    "matches: debug information shared by dwz");
    else
        binary_note(hunt->binary, debug->path, VERDICT_UNUSABLE,
                    "incomplete: dwz moved part of it to a file that is missing, with the id %s",
                    identity_format(&id).text);
    return debug->shared_debug;
}

/* libdw would look for the entries of such a file in the one that refers to them. */
static bool needs_supplement(struct hunt *hunt, struct image *debug)
{
    if (!image_section(debug, ".debug_sup").bytes.size)
        return false;
    binary_note(hunt->binary, debug->path, VERDICT_UNUSABLE,
                "unsupported: its debug information needs a .debug_sup file; run dwz without -5");
    return true;
}

static const char *offer_text(unsigned contents)
{
    if (contents & HAS_DWARF)
        return contents & HAS_CODE ? "matches: code and debug information"
                                   : "matches: debug information";
    if (contents & (HAS_SYMBOLS | HAS_MINI_DEBUG))
        return "matches: symbols, but no debug information";
    return "matches, but is stripped";
}

static bool is_over(const struct hunt *hunt)
{
    return !hunt->missing;
}

/* Takes the image, and keeps it if it has something new. */
static void adopt(struct hunt *hunt, struct image *offered)
{
    SCOPED(image) struct image *image = offered;
    struct binary *binary = hunt->binary;
    if (hunt->missing & image->contents & HAS_DWARF &&
        (needs_supplement(hunt, image) || !find_shared_debug(hunt, image)))
        image->contents &= ~(unsigned)HAS_DWARF;
    if (!(image->contents & (~binary->contents | hunt->missing)))
        return;
    if (hunt->module->kind == MODULE_DRIVER)
        image_place_driver(image, hunt->module);
    if (image->debug_link && !hunt->linked)
        hunt->linked = image;
    if (!(binary->contents & HAS_DWARF))
        binary->shared_debug = image->shared_debug;
    binary->contents |= image->contents;
    hunt->missing &= ~image->contents;
    vector_push(&binary->images, TAKE(image));
}

static void adopt_damaged(struct hunt *hunt)
{
    FOR_EACH (image, &hunt->damaged)
        adopt(hunt, *image);
    vector_free(&hunt->damaged);
}

static void try_path(struct hunt *hunt, const char *path, bool is_foreign)
{
    struct binary *binary = hunt->binary;
    SCOPED(image) struct image *image = is_over(hunt) ? NULL : binary_open_candidate(binary, path);
    if (!image || !is_of_module(hunt, image))
        return;
    image->is_foreign = is_foreign;
    if (image->is_damaged) {
        binary_note(binary, path, VERDICT_UNUSABLE,
                    "matches, but is damaged: sections lie past the end of the file");
        vector_push(&hunt->damaged, TAKE(image));
    } else {
        binary_note(binary, path, VERDICT_MATCH, "%s", offer_text(image->contents));
        adopt(hunt, TAKE(image));
    }
}

static void try_paths(struct hunt *hunt, string_list *paths)
{
    for (size_t next = 0; next < MIN(paths->count, SAME_NAME_LIMIT); next++)
        try_path(hunt, paths->items[next], false);
    string_list_cleanup(paths);
}

static void try_name(struct hunt *hunt, const char *name, const char *suffix)
{
    SCOPED(heap) char *full_name = xasprintf("%s%s", path_base_name(name), suffix);
    string_list paths = {0};
    if (!is_over(hunt))
        search_path_find_name(&hunt->locator->search, full_name, &paths);
    try_paths(hunt, &paths);
}

static void try_cache(struct hunt *hunt, enum cache_role role)
{
    SCOPED(heap) char *path = cache_path(&hunt->module->identity, role);
    if (path && file_exists(path))
        try_path(hunt, path, true);
}

/* 'perf archive' fills it with other machines' files too. */
static void try_perf_cache(struct hunt *hunt, const char *name)
{
    SCOPED(heap) char *path = perf_cache_place(&hunt->module->identity, name);
    if (path && file_exists(path))
        try_path(hunt, path, true);
}

static void try_binaries(struct hunt *hunt)
{
    const char *path = hunt->module->path;
    FOR_EACH (known, &hunt->locator->known_files)
        if (text_equal(path_base_name(*known), path_base_name(path)))
            try_path(hunt, *known, false);
    if (hunt->module->kind == MODULE_FILE)
        try_path(hunt, path, false);
    SCOPED(string_list) string_list names = {0};
    if (hunt->module->kind == MODULE_DRIVER)
        driver_file_names(path_base_name(path), &names);
    else
        string_list_add(&names, path);
    FOR_EACH (name, &names)
        try_name(hunt, *name, "");
    if (!(hunt->binary->contents & HAS_CODE))
        try_cache(hunt, CACHED_FILE);
    if (!(hunt->binary->contents & HAS_CODE))
        try_perf_cache(hunt, hunt->module->kind == MODULE_MEMORY ? "vdso" : "elf");
}

static void try_debug_files(struct hunt *hunt)
{
    const struct module_info *module = hunt->module;
    const char *link = hunt->linked ? hunt->linked->debug_link : NULL;
    string_list paths = {0};
    debug_file_places(module->path, &module->identity, link, &paths);
    FOR_EACH (image, &hunt->binary->images)
        if (!(*image)->is_foreign)
            debug_file_places((*image)->path, &module->identity, link, &paths);
    try_paths(hunt, &paths);
    if (link)
        try_name(hunt, link, "");
    try_name(hunt, module->path, ".debug");
    if (!is_over(hunt))
        find_in_build_id_trees(&hunt->locator->search, &module->identity, &paths);
    try_paths(hunt, &paths);
    if (!is_over(hunt) && module->identity.kind == IDENTITY_BUILD_ID) {
        search_path_find_build_id(&hunt->locator->search, &module->identity, &paths);
        try_paths(hunt, &paths);
    }
    try_cache(hunt, CACHED_FILE);
    try_cache(hunt, CACHED_DEBUG);
    try_perf_cache(hunt, "debug");
}

static void try_servers(struct hunt *hunt, enum debuginfod_kind kind,
                        enum image_content for_content)
{
    const struct identity *id = &hunt->module->identity;
    if (!hunt->locator->servers || id->kind != IDENTITY_BUILD_ID || !(hunt->missing & for_content))
        return;
    SCOPED(heap) char *path = NULL;
    SCOPED(error)
    struct error *error = debuginfod_fetch(hunt->locator->servers, kind, id, NULL, &path);
    if (error)
        binary_note(hunt->binary, "debuginfod", VERDICT_ABSENT, "%s", error->message);
    else
        try_path(hunt, path, true);
}

static void note_unreadable_directories(struct hunt *hunt)
{
    SCOPED(string_list) string_list paths = {0};
    search_path_find_unreadable(&hunt->locator->search, &paths);
    for (size_t i = 0; i < MIN(paths.count, UNREADABLE_NOTES_LIMIT); i++)
        binary_note(hunt->binary, paths.items[i], VERDICT_OTHER_BUILD,
                    "not searched: this user may not read the directory");
}

static void try_everywhere(struct hunt *hunt)
{
    try_binaries(hunt);
    try_debug_files(hunt);
    try_servers(hunt, DEBUGINFOD_DEBUG, HAS_DWARF);
    try_servers(hunt, DEBUGINFOD_EXECUTABLE, HAS_CODE);
}

void binary_locate(struct binary *binary, struct locator *locator, const struct module_info *module,
                   const struct module_tables *earlier)
{
    struct hunt hunt = {binary, locator, module, .missing = HAS_CODE | HAS_DWARF,
                        .linked = earlier && earlier->image->debug_link ? earlier->image : NULL};
    text_replace(&binary->path, module->path);
    binary->identity = module->identity;
    /* Only ELF can be read, and a Windows path would pass for a relative one here. */
    if (!module->identity.kind || module->identity.kind == IDENTITY_PE)
        return;
    try_everywhere(&hunt);
    if (is_over(&hunt))
        binary_excuse_attempts(binary, 0);
    else
        note_unreadable_directories(&hunt);
    adopt_damaged(&hunt);
}

struct image *binary_locate_spare(struct binary *binary, struct locator *locator,
                                  const struct module_info *module)
{
    struct hunt hunt = {binary, locator, module, .missing = HAS_DWARF};
    FOR_EACH (image, &binary->images)
        if (!hunt.linked && (*image)->debug_link)
            hunt.linked = *image;
    try_everywhere(&hunt);
    struct image *spare = is_over(&hunt) ? *vector_last(&binary->images) : NULL;
    adopt_damaged(&hunt);
    return spare;
}

void binary_locate_code(struct binary *binary, struct locator *locator,
                        const struct module_info *module)
{
    struct hunt hunt = {binary, locator, module, .missing = HAS_CODE};
    if (module->identity.kind)
        try_binaries(&hunt);
    adopt_damaged(&hunt);
}
