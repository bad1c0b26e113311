/* Finds the files of a module on the host. A file is used only if its identity matches. */
#pragma once

#include "image/debuginfod.h"
#include "image/tables.h"
#include "image/tree_index.h"

/* Where to look, besides the module's own path, the system's debug packages and the cache. */
struct locator {
    string_list known_files; /* such as the original of an uploaded program */
    struct search_path search;
    struct debuginfod *servers; /* may be NULL */
};

void locator_cleanup(struct locator *locator);

/* Stored in profiles: never renumber. */
enum verdict_kind {
    VERDICT_MATCH = 0,
    VERDICT_ABSENT = 1,
    VERDICT_OTHER_BUILD = 2, /* or any other file that was passed over at no cost */
    VERDICT_UNUSABLE = 3,
};

struct attempt {
    char *path, *verdict;
    enum verdict_kind kind;
};

/* A .dwo or .dwp that has served, and the name that the cache would know it by. */
struct split_file {
    char *path;
    struct identity key;
};

/* The matching files of one module, each of which has something that those before it lack. */
struct binary {
    char *path; /* the module's own */
    struct identity identity;
    image_list images;
    unsigned contents;
    struct image *shared_debug; /* that of the first image with DWARF, which owns it */
    VECTOR(struct split_file) split_files;
    VECTOR(struct attempt) attempts;
};

/* `earlier` may be NULL; it supplies the debug link when the binary itself is gone. */
void binary_locate(struct binary *binary, struct locator *locator, const struct module_info *module,
                   const struct module_tables *earlier);
/* Stops at the first match that has code, and asks no server. */
void binary_locate_code(struct binary *binary, struct locator *locator,
                        const struct module_info *module);
/* Goes on with the search, for when the debug information found so far has turned out damaged. */
struct image *binary_locate_spare(struct binary *binary, struct locator *locator,
                                  const struct module_info *module);

/* NULL, and a note of why, if it cannot be opened. */
struct image *binary_open_file(struct binary *binary, const char *path);
/* The same, but also NULL for a path that has a verdict already. */
struct image *binary_open_candidate(struct binary *binary, const char *path);
/* The files tried from this attempt on have cost nothing, since a good one came after them. */
void binary_excuse_attempts(struct binary *binary, size_t first);
/* A path's verdict of one kind is noted once. */
void binary_note(struct binary *binary, const char *path, enum verdict_kind kind,
                 const char *format, ...) PRINTF_LIKE(4, 5);
void binary_cleanup(struct binary *binary);

/* A file that perf keeps for a build in ~/.debug, such as "elf". NULL without a build id. */
char *perf_cache_place(const struct identity *build_id, const char *name);
/* Where a debug package would have put the module's debug file, on the host or on a target. */
void debug_file_places(const char *binary_path, const struct identity *build_id,
                       const char *debug_link, string_list *paths);
/* The build id of the file that dwz shares, and the places where it may be. False if there is none.
 */
bool shared_debug_places(struct image *debug, const char *debug_path, struct identity *build_id,
                         string_list *paths);
