/* A result directory and its manifest. Nothing in it depends on its name or place. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <jansson.h>

enum { RESULT_VERSION = 1 };

#define MANIFEST_NAME "result.sonde"
#define CAPTURE_NAME "capture.sondecap"
#define PROFILE_NAME "profile.db"
#define MODULES_NAME "modules"

/* Where this user has said that binaries and sources are. */
struct search_settings {
    string_list binary_directories, source_directories, source_maps;
    string_list known_files;
};

/* Puts `newer` in front. */
void search_settings_merge(struct search_settings *settings, const struct search_settings *newer);
bool search_settings_are_empty(const struct search_settings *settings);
void search_settings_cleanup(struct search_settings *settings);

struct result {
    char *directory;
    json_t *manifest; /* kept whole, so that the keys of a later version survive a rewrite */
    /* Empty unless this user wrote them here: a stranger's must not steer our reading. */
    struct search_settings search;
    bool omits_source;
};

/* Takes a directory, or the manifest in one. */
MUST_USE struct error *result_open(const char *path, struct result **out);
/* The same for a result of any version, of which only the manifest's common keys may be read. */
MUST_USE struct error *result_open_any(const char *path, struct result **out);
/* For a directory that result_directory_create has just made. Writes nothing yet. */
struct result *result_new(const char *directory, const char *analysis, const char *target);
MUST_USE struct error *result_save(struct result *result);
void result_close(struct result *result);
DEFINE_CLEANUP(result, struct result *, result_close)

NEVER_NULL char *result_path(const struct result *result, const char *name);
/* "" for a key that is absent. */
NEVER_NULL const char *result_get(const struct result *result, const char *key);
void result_set(struct result *result, const char *key, const char *value);
uint64_t result_created_ns(const struct result *result);
/* Whether a collection is still writing it. */
bool result_is_running(const struct result *result);
/* The manifest's state, except that a collection which is gone left it "interrupted". */
NEVER_NULL const char *result_state(const struct result *result);

/* A JSON string from any bytes: what is not UTF-8 becomes U+FFFD. */
json_t *json_text(const char *text);
DEFINE_CLEANUP(json, json_t *, json_decref)
