#include "os/file.h"
#include "os/file_version.h"
#include "os/user.h"
#include "result/project.h"
#include "server/analysis_forms.h"
#include "server/body.h"
#include "server/jobs.h"
#include "server/project.h"
#include "server/routes.h"

enum { ENTRY_LIMIT = 5000 };

static struct error *get_project(struct exchange *exchange)
{
    SCOPED(heap) char *here = path_resolve("."), *home = user_home();
    SCOPED(json)
    json_t *project =
        json_pack("{s:o, s:o, s:o, s:o}", "directory", json_text(here ? here : "."), "home",
                  json_text(home), "analyses", json_analyses(), "knobs", json_knobs());
    TRY(exchange->services->project->describe(project));
    return exchange_reply(exchange, TAKE(project));
}

static struct error *post_project(struct exchange *exchange)
{
    /* What the user saw is approved, and not what the file may have become since. */
    const char *approved = json_string_value(json_object_get(exchange->body, "approve"));
    json_t *values = json_object_get(exchange->body, "settings");
    if (!approved && !json_is_object(values))
        return error_usage("the request needs 'settings' or 'approve'");
    if (approved)
        TRY(project_approve(approved));
    if (json_is_object(values))
        TRY(exchange->services->project->change(values));
    return get_project(exchange);
}

/* Runs "sonde results WORDS", with those members of the body as further words. */
static struct error *run_results(struct exchange *exchange, const char *words,
                                 const char *const *keys)
{
    SCOPED(string_list) string_list arguments = {0};
    SCOPED(buffer) struct buffer reply = {0};
    string_list_add(&arguments, "results");
    string_list_split(&arguments, words, " ");
    for (const char *text; *keys; keys++) {
        TRY(body_text(exchange->body, *keys, &text));
        string_list_add(&arguments, text);
    }
    TRY(jobs_run(exchange->services->jobs, &arguments, &reply));
    json_t *parsed = json_loads(buffer_text(&reply), 0, NULL);
    return exchange_reply(exchange, parsed ? parsed : json_object());
}

static struct error *get_results(struct exchange *exchange)
{
    return run_results(exchange, "list --format json", (const char *[]){NULL});
}

static struct error *post_rename(struct exchange *exchange)
{
    return run_results(exchange, "rename --", (const char *[]){"result", "name", NULL});
}

static struct error *post_delete(struct exchange *exchange)
{
    return run_results(exchange, "delete --", (const char *[]){"result", NULL});
}

static struct error *forget(const json_t *body, const char *key, string_list *places)
{
    SCOPED(string_list) string_list unwanted = {0};
    TRY(body_texts(body, key, &unwanted));
    string_list kept = {0};
    FOR_EACH (place, places)
        if (!string_list_has(&unwanted, *place))
            string_list_add(&kept, *place);
    string_list_cleanup(places);
    *places = kept;
    return NULL;
}

static struct error *post_forget(struct exchange *exchange)
{
    const char *path;
    TRY(body_text(exchange->body, "result", &path));
    SCOPED(result) struct result *found = NULL, *result = NULL;
    TRY(result_open(path, &found));
    /* Read again under the lock, as another command may be finalizing it. */
    SCOPED(fd) int lock = path_lock(found->directory, true);
    TRY(result_open(found->directory, &result));
    if (result_is_running(result))
        return error_new("%s is still being collected; stop it first", result->directory);
    TRY(forget(exchange->body, "binary_directories", &result->search.binary_directories));
    TRY(forget(exchange->body, "source_directories", &result->search.source_directories));
    TRY(forget(exchange->body, "source_maps", &result->search.source_maps));
    TRY(result_save(result));
    return exchange_reply(exchange, json_object());
}

static const char *kind_of(const char *path)
{
    struct file_status status = {0};
    SCOPED(heap) char *manifest = path_join(path, MANIFEST_NAME);
    if (file_status(path, &status) && status.is_directory)
        return file_is_regular(manifest) ? "result" : "directory";
    return status.is_regular && status.mode & 0111 ? "program" : "file";
}

static struct error *get_directory(struct exchange *exchange)
{
    const char *given = exchange_text(exchange, "path");
    SCOPED(heap) char *absolute = path_absolute(given ? given : ".");
    SCOPED(heap) char *path = path_normalize(absolute);
    /* The nearest directory that exists, so that any text of a field is a place to start. */
    while (!file_is_directory(path) && !text_equal(path, "/")) {
        SCOPED(heap) char *parent = path_directory(path);
        text_replace(&path, parent);
    }
    SCOPED(string_list) string_list names = {0};
    directory_names(path, &names);
    json_t *entries = json_array();
    for (size_t i = 0; i < MIN(names.count, ENTRY_LIMIT); i++) {
        SCOPED(heap) char *entry = path_join(path, names.items[i]);
        json_array_append_new(entries, json_pack("{s:o, s:s}", "name", json_text(names.items[i]),
                                                 "kind", kind_of(entry)));
    }
    return exchange_reply(exchange,
                          json_pack("{s:o, s:s, s:b, s:o, s:I}", "path", json_text(path), "kind",
                                    kind_of(path), "is_readable", file_is_readable(path), "entries",
                                    entries, "omitted",
                                    (json_int_t)(names.count - json_array_size(entries))));
}

const struct route project_routes[] = {
    {"GET", "/api/project", get_project},         {"POST", "/api/project", post_project},
    {"GET", "/api/results", get_results},         {"POST", "/api/results/rename", post_rename},
    {"POST", "/api/results/delete", post_delete}, {"POST", "/api/results/forget", post_forget},
    {"GET", "/api/directory", get_directory},     {0},
};
