#include "result/result.h"

#include "base/version.h"
#include "os/file.h"
#include "os/user.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const struct {
    const char *key;
    size_t offset;
} search_lists[] = {
    {"binary_directories", offsetof(struct search_settings, binary_directories)},
    {"source_directories", offsetof(struct search_settings, source_directories)},
    {"source_maps", offsetof(struct search_settings, source_maps)},
    {"known_files", offsetof(struct search_settings, known_files)},
};

static string_list *list_at(const struct search_settings *settings, size_t offset)
{
    return (string_list *)(void *)((char *)settings + offset);
}

void search_settings_merge(struct search_settings *settings, const struct search_settings *newer)
{
    FOR_EACH_IN_ARRAY (row, search_lists) {
        string_list merged = {0}, *old = list_at(settings, row->offset);
        FOR_EACH (item, list_at(newer, row->offset))
            string_list_add_once(&merged, *item);
        FOR_EACH (item, old)
            string_list_add_once(&merged, *item);
        string_list_cleanup(old);
        *old = merged;
    }
}

bool search_settings_are_empty(const struct search_settings *settings)
{
    size_t count = 0;
    FOR_EACH_IN_ARRAY (row, search_lists)
        count += list_at(settings, row->offset)->count;
    return !count;
}

void search_settings_cleanup(struct search_settings *settings)
{
    FOR_EACH_IN_ARRAY (row, search_lists)
        string_list_cleanup(list_at(settings, row->offset));
}

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    if (string)
        return string;
    SCOPED(buffer) struct buffer mended = {0};
    for (const char *at = text; *at;) {
        size_t length = utf8_length(at);
        buffer_append(&mended, length ? (struct bytes){(const uint8_t *)at, length}
                                      : bytes_of_text("\xef\xbf\xbd"));
        at += MAX(length, 1);
    }
    return json_string(buffer_text(&mended));
}

/* A path need not be UTF-8, and must come back exactly. */
static json_t *json_of_path(const char *path)
{
    json_t *value = json_string(path);
    if (value)
        return value;
    value = json_array();
    for (const char *at = path; *at; at++)
        json_array_append_new(value, json_integer((uint8_t)*at));
    return value;
}

static char *path_of_json(const json_t *value)
{
    struct buffer path = {0};
    if (json_is_string(value))
        buffer_print(&path, json_string_value(value));
    for (size_t at = 0; at < json_array_size(value); at++)
        buffer_u8(&path, (uint8_t)json_integer_value(json_array_get(value, at)));
    return buffer_take_text(&path);
}

static char *seal_of(const json_t *search)
{
    SCOPED(heap) char *text = json_dumps(search, JSON_COMPACT | JSON_SORT_KEYS);
    return user_seal(text ? text : "");
}

static void read_search_settings(struct result *result)
{
    const json_t *search = json_object_get(result->manifest, "search");
    SCOPED(heap) char *seal = seal_of(search);
    if (!text_equal(seal, result_get(result, "search_seal")))
        return;
    FOR_EACH_IN_ARRAY (row, search_lists) {
        size_t index;
        const json_t *item;
        json_array_foreach (json_object_get(search, row->key), index, item)
            string_list_take(list_at(&result->search, row->offset), path_of_json(item));
    }
}

static struct error *not_a_result(const char *path)
{
    if (!file_exists(path))
        return error_new("there is no result %s; 'sonde results' lists those here", path);
    if (!file_is_directory(path))
        return error_new("%s is a file, not a result; try: sonde import %s", path, path);
    return error_new("%s is not a result: it has no " MANIFEST_NAME
                     "; name a directory that 'sonde collect' made",
                     path);
}

static json_int_t format_version(const struct result *result)
{
    return json_integer_value(json_object_get(result->manifest, "format_version"));
}

static struct error *read_manifest(struct result *result, const char *path)
{
    bool names_manifest =
        text_equal(path_base_name(path), MANIFEST_NAME) && !file_is_directory(path);
    result->directory = names_manifest ? path_directory(path) : xstrdup(path);
    for (size_t length = strlen(result->directory);
         length > 1 && result->directory[length - 1] == '/';)
        result->directory[--length] = 0;
    SCOPED(heap) char *manifest = result_path(result, MANIFEST_NAME);
    if (file_is_directory(result->directory) && !file_is_searchable(result->directory))
        return error_errno("cannot enter %s", result->directory);
    if (!file_is_regular(manifest))
        return not_a_result(path);
    SCOPED(buffer) struct buffer text = {0};
    TRY(file_read(manifest, &text));
    if (text_starts_with(buffer_text(&text), BYTE_ORDER_MARK))
        buffer_consume(&text, strlen(BYTE_ORDER_MARK));
    json_error_t problem;
    result->manifest = json_loadb(buffer_text(&text), text.size, 0, &problem);
    if (format_version(result) < 1)
        return error_new(
            "cannot read %s: %s; to recover the samples: sonde import %s/" CAPTURE_NAME, manifest,
            result->manifest ? "it has no format version" : problem.text, result->directory);
    return NULL;
}

struct error *result_open_any(const char *path, struct result **out)
{
    SCOPED(result) struct result *result = xcalloc(1, sizeof *result);
    TRY(read_manifest(result, path));
    *out = TAKE(result);
    return NULL;
}

struct error *result_open(const char *path, struct result **out)
{
    SCOPED(result) struct result *result = xcalloc(1, sizeof *result);
    TRY(read_manifest(result, path));
    json_int_t version = format_version(result);
    if (version > RESULT_VERSION)
        return error_new(
            "%s has result format %lld, written by sonde %s, and this is sonde " SONDE_VERSION
            ", which reads up to format %d; upgrade Sonde",
            result->directory, version, result_get(result, "sonde_version"), RESULT_VERSION);
    result->omits_source = json_is_false(json_object_get(result->manifest, "embeds_source"));
    read_search_settings(result);
    *out = TAKE(result);
    return NULL;
}

struct result *result_new(const char *directory, const char *analysis, const char *target)
{
    struct result *result = xcalloc(1, sizeof *result);
    result->directory = xstrdup(directory);
    result->manifest = json_pack("{s:s, s:i, s:s, s:I}", "format", "sonde-result", "format_version",
                                 RESULT_VERSION, "sonde_version", SONDE_VERSION, "created_ns",
                                 (json_int_t)wall_clock_ns());
    result_set(result, "analysis", analysis);
    result_set(result, "target", target);
    result_set(result, "state", "collecting");
    return result;
}

struct error *result_save(struct result *result)
{
    json_t *search = json_object();
    FOR_EACH_IN_ARRAY (row, search_lists) {
        json_t *array = json_array();
        FOR_EACH (item, list_at(&result->search, row->offset))
            json_array_append_new(array, json_of_path(*item));
        json_object_set_new(search, row->key, array);
    }
    SCOPED(heap) char *seal = seal_of(search);
    json_object_set_new(result->manifest, "embeds_source", json_boolean(!result->omits_source));
    json_object_set_new(result->manifest, "search", search);
    result_set(result, "search_seal", seal);
    SCOPED(heap) char *dumped = json_dumps(result->manifest, JSON_INDENT(2));
    SCOPED(heap) char *text = xasprintf("%s\n", dumped);
    SCOPED(heap) char *path = result_path(result, MANIFEST_NAME);
    return file_replace(path, bytes_of_text(text));
}

void result_close(struct result *result)
{
    search_settings_cleanup(&result->search);
    json_decref(result->manifest);
    free(result->directory);
    free(result);
}

char *result_path(const struct result *result, const char *name)
{
    return path_join(result->directory, name);
}

const char *result_get(const struct result *result, const char *key)
{
    const char *value = json_string_value(json_object_get(result->manifest, key));
    return value ? value : "";
}

void result_set(struct result *result, const char *key, const char *value)
{
    json_object_set_new(result->manifest, key, json_text(value));
}

uint64_t result_created_ns(const struct result *result)
{
    return (uint64_t)json_integer_value(json_object_get(result->manifest, "created_ns"));
}

bool result_is_running(const struct result *result)
{
    SCOPED(heap) char *capture = result_path(result, CAPTURE_NAME);
    return path_is_locked(capture);
}

const char *result_state(const struct result *result)
{
    const char *state = result_get(result, "state");
    return text_equal(state, "collecting") && !result_is_running(result) ? "interrupted" : state;
}
