#include "cli/gui_project.h"

#include "cli/stored.h"
#include "os/user.h"
#include "result/project.h"
#include "server/body.h"

/* The keys of [collect], each with its values. Sensitive ones only from a file that is trusted. */
static json_t *values_of(const struct ini *ini, bool is_trusted)
{
    json_t *object = json_object();
    FOR_EACH (entry, &ini->entries) {
        const char *value;
        const struct option *option = stored_option(entry, &value);
        if (!option || !text_equal(entry->section, "collect") || !*value ||
            (!is_trusted && stored_is_sensitive(option, value)))
            continue;
        if (!json_object_get(object, option->name))
            json_object_set_new(object, option->name, json_array());
        json_array_append_new(json_object_get(object, option->name), json_text(value));
    }
    return object;
}

static struct error *describe(json_t *object)
{
    SCOPED(ini) struct ini project = {0}, user = {0}, last = {0};
    SCOPED(heap) char *user_file = user_path(PLACE_CONFIG, "config.ini");
    SCOPED(heap) char *last_file = project_last_run_path();
    TRY(ini_load(&project, PROJECT_NAME));
    TRY(ini_load(&user, user_file));
    if (!project.exists)
        TRY(ini_load(&last, last_file));
    SCOPED(heap) char *sensitive = stored_sensitive_entries(&project);
    bool is_approved = project_is_approved(sensitive);
    json_object_set_new(object, "is_project", json_boolean(project.exists));
    json_object_set_new(object, "unapproved", json_text(is_approved ? "" : sensitive));
    json_object_set_new(object, "settings",
                        json_pack("{s:o, s:o, s:o}", "project", values_of(&project, is_approved),
                                  "user", values_of(&user, true), "last_run",
                                  values_of(&last, true)));
    return NULL;
}

/* A project takes the place of the last run, so it starts with what a project keeps of one. */
static struct error *start_from_last_run(struct ini *project)
{
    SCOPED(ini) struct ini last = {0};
    SCOPED(heap) char *path = project_last_run_path();
    TRY(ini_load(&last, path));
    SCOPED(json) json_t *stored = values_of(&last, true);
    FOR_EACH_IN_ARRAY (option, options) {
        SCOPED(string_list) string_list values = {0};
        TRY(body_texts(stored, option->name, &values));
        if (option->traits & (IS_REMEMBERED | IS_SUBJECT | IS_SEARCH_PLACE))
            ini_set(project, "collect", option->name, &values);
    }
    return NULL;
}

static struct error *change_key(struct ini *project, const json_t *changes, const char *key)
{
    bool is_negated;
    const struct option *option = option_find(key, &is_negated);
    if (!option || !text_equal(option->name, key) || !(option->actions & FOR_COLLECT))
        return error_usage("[collect] has no key '%s'", key);
    SCOPED(string_list) string_list values = {0};
    TRY(body_texts(changes, key, &values));
    ini_set(project, "collect", key, &values);
    return NULL;
}

static struct error *change(json_t *changes)
{
    SCOPED(ini) struct ini project = {0};
    TRY(ini_load(&project, PROJECT_NAME));
    SCOPED(heap) char *before = stored_sensitive_entries(&project);
    /* Writing it would vouch for a stranger's entries too. */
    if (!project_is_approved(before))
        return error_new(PROJECT_NAME " was not written for you; read and approve it first");
    if (!project.exists)
        TRY(start_from_last_run(&project));
    const char *key;
    const json_t *values;
    json_object_foreach (changes, key, values)
        TRY(change_key(&project, changes, key));
    SCOPED(heap) char *after = stored_sensitive_entries(&project);
    TRY(project_approve(after));
    return ini_save(&project);
}

const struct project_keeper gui_project_keeper = {describe, change};
