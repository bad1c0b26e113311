#include "cli/stored.h"

#include "cli/actions.h"
#include "cli/console.h"
#include "events/analysis.h"
#include "os/file.h"
#include "os/user.h"
#include "query/choice.h"
#include "result/project.h"
#include "target/command_words.h"

static const struct action *action_of(const struct ini_entry *entry)
{
    for (const struct action *action = actions; action->name; action++)
        if (text_equal(action->name, entry->section))
            return action;
    return NULL;
}

const struct option *stored_option(const struct ini_entry *entry, const char **value)
{
    const struct action *action = action_of(entry);
    bool is_negated, is_on = true;
    const struct option *option = option_find(entry->key, &is_negated);
    if (!action || !option || !(option->actions & action->bit) || !entry->key[1] ||
        option == &options[OPTION_HELP])
        return NULL;
    *value = entry->value ? entry->value : "";
    if (!option->argument && (!entry->value || parse_boolean(entry->value, &is_on)))
        *value = is_on != is_negated ? "true" : "false";
    return option;
}

static bool is_inside_project(const char *path)
{
    SCOPED(heap) char *here = path_resolve("."), *there = path_resolve(path);
    return *path != '~' && here && there && path_is_within(there, here);
}

bool stored_is_sensitive(const struct option *option, const char *value)
{
    if (option->traits & IS_SEARCH_PLACE)
        return !is_inside_project(option == &options[OPTION_SOURCE_MAP] && strchr(value, '=')
                                      ? strchr(value, '=') + 1
                                      : value);
    return option->traits & NEEDS_APPROVAL;
}

char *stored_sensitive_entries(const struct ini *project)
{
    struct buffer text = {0};
    FOR_EACH (entry, &project->entries) {
        const char *value;
        const struct option *option = stored_option(entry, &value);
        if (option && stored_is_sensitive(option, value)) {
            /* Quoted, so that no two sets of entries have the same text. */
            buffer_printf(&text, "[%s] %s = ", entry->section, option->name);
            text_shell_quote(&text, value);
            buffer_u8(&text, '\n');
        }
    }
    return buffer_take_text(&text);
}

static void complain_of_entry(const struct ini *ini, const struct ini_entry *entry)
{
    const struct action *action = action_of(entry);
    SCOPED(string_list) string_list names = {0};
    if (action)
        option_names(action->bit, &names);
    else
        choice_names(actions, sizeof *actions, &names);
    const char *nearest = choice_nearest(action ? entry->key : entry->section, &names);
    SCOPED(heap) char *hint = nearest ? xasprintf("; did you mean %s?", nearest) : xstrdup("");
    if (action)
        complain("%s:%zu: [%s] has no key '%s', so it is ignored%s", ini->path, entry->line,
                 entry->section, entry->key, hint);
    else if (*entry->section)
        complain("%s:%zu: '%s' is ignored, as [%s] is no action%s", ini->path, entry->line,
                 entry->key, entry->section, hint);
    else
        complain("%s:%zu: '%s' is ignored, as it needs a section above it, such as [collect]",
                 ini->path, entry->line, entry->key);
}

/* What one file says for this action. */
struct layer {
    string_list values[OPTION_COUNT];
    string_list withheld; /* keys that need approval */
};

static void layer_cleanup(struct layer *layer)
{
    FOR_EACH_IN_ARRAY (values, layer->values)
        string_list_cleanup(values);
    string_list_cleanup(&layer->withheld);
}

static struct error *read_entry(struct settings *settings, const struct ini *ini,
                                const struct ini_entry *entry, bool is_trusted, struct layer *layer)
{
    const char *value;
    const struct option *option = stored_option(entry, &value);
    if (!option) {
        complain_of_entry(ini, entry);
        return NULL;
    }
    /* The target that is checked or set up is the one that collect would use. */
    bool is_own = text_equal(entry->section, settings->action) ||
                  (text_equal(entry->section, "collect") &&
                   option->actions & settings->action_bit & FOR_TARGET);
    /* Every action looks for results where collect puts them. */
    bool is_location =
        option == &options[OPTION_RESULT_DIR] && text_equal(entry->section, "collect");
    if ((!is_own && !is_location) || !*value)
        return NULL;
    if (!is_trusted && stored_is_sensitive(option, value)) {
        string_list_add_once(&layer->withheld, option->name);
        return NULL;
    }
    bool takes_text = option->argument ||
                      (option->traits & MAY_HAVE_TEXT && !text_starts_with(entry->key, "no-"));
    if (!takes_text && !text_equal(value, "true") && !text_equal(value, "false"))
        return error_usage("%s:%zu: %s takes true or false, not '%s'", ini->path, entry->line,
                           entry->key, value);
    /* No shell has been here to do it. */
    SCOPED(heap) char *home = user_home();
    bool is_local_path = option->traits & IS_SEARCH_PLACE ||
                         option == &options[OPTION_RESULT_DIR] || option == &options[OPTION_OUTPUT];
    SCOPED(heap)
    char *expanded = is_local_path && text_starts_with(value, "~/") ? path_join(home, value + 2)
                                                                    : xstrdup(value);
    if (is_location && !settings->result_template)
        settings->result_template = xstrdup(expanded);
    if (is_own) {
        string_list_add(&layer->values[option - options], expanded);
        string_list_add(&settings->stored_values, expanded);
        string_list_take(&settings->stored_origins, xasprintf("%s:%zu", ini->path, entry->line));
    }
    return NULL;
}

static bool has_any(const string_list *values, unsigned trait)
{
    FOR_EACH_IN_ARRAY (option, options) {
        const string_list *given = &values[option - options];
        if (option->traits & trait && given->count &&
            (option->argument || text_equal(*vector_last(given), "true")))
            return true;
    }
    return false;
}

bool stored_subject_is_replaced(const struct settings *settings)
{
    FOR_EACH_IN_ARRAY (option, options)
        if (option->traits & IS_SUBJECT && settings->given[option - options].count &&
            settings_is_set(settings, (enum option_id)(option - options)))
            return true;
    return false;
}

/* Goes under what is there. Options that exclude each other give way together. */
static void merge_under(struct settings *settings, const struct layer *layer)
{
    unsigned taken = has_any(settings->values, IS_ORDER) ? IS_ORDER : 0;
    if (has_any(settings->values, IS_SUBJECT))
        taken |= IS_SUBJECT | (settings->values[OPTION_PROGRAM].count ? 0 : IS_FOR_PROGRAM);
    FOR_EACH_IN_ARRAY (option, options) {
        string_list *values = &settings->values[option - options], merged = {0};
        const string_list *lower = &layer->values[option - options];
        if (option->traits & taken ||
            (values->count && !(option->traits & (ADDS_UP | IS_SEARCH_PLACE))))
            continue;
        /* The first place is searched first, but the last value of anything else wins. */
        string_list_add_all(&merged, option->traits & IS_SEARCH_PLACE ? values : lower);
        string_list_add_all(&merged, option->traits & IS_SEARCH_PLACE ? lower : values);
        string_list_cleanup(values);
        *values = merged;
    }
}

static struct error *apply_file(struct settings *settings, const struct ini *ini, bool is_trusted)
{
    SCOPED(layer) struct layer layer = {0};
    if (ini->bad_line)
        complain("%s:%zu: this line is ignored, as it is no [section] and no key = value",
                 ini->path, ini->bad_line);
    FOR_EACH (entry, &ini->entries)
        TRY(read_entry(settings, ini, entry, is_trusted, &layer));
    SCOPED(heap) char *withheld = string_list_join(&layer.withheld, ", ");
    if (*withheld && settings->action_bit == FOR_COLLECT && !stored_subject_is_replaced(settings))
        return error_new("%s sets %s, and Sonde did not write that for you; read it, and if you "
                         "trust it run: sonde project approve",
                         ini->path, withheld);
    if (*withheld)
        complain("%s was not written for you, so its %s is ignored; if you trust it, run: sonde "
                 "project approve",
                 ini->path, withheld);
    merge_under(settings, &layer);
    return NULL;
}

static struct error *apply_own_file(struct settings *settings, char *path)
{
    SCOPED(heap) char *owned = path;
    SCOPED(ini) struct ini ini = {0};
    TRY(ini_load(&ini, owned));
    return apply_file(settings, &ini, true);
}

static struct error *take_stored_program(struct settings *settings)
{
    const char *command = settings_text(settings, OPTION_PROGRAM);
    if (!command || settings->program.count)
        return NULL;
    if (!file_is_regular(command))
        return command_words_split(command, &settings->program);
    string_list_add(&settings->program, command);
    return NULL;
}

struct error *stored_apply(struct settings *settings)
{
    SCOPED(ini) struct ini project = {0};
    SCOPED(error) struct error *unreadable = ini_load(&project, PROJECT_NAME);
    if (unreadable)
        complain("%s", unreadable->message);
    SCOPED(heap) char *sensitive = stored_sensitive_entries(&project);
    TRY(apply_file(settings, &project, project_is_approved(sensitive)));
    if (settings->action_bit == FOR_COLLECT && !project.exists && !settings->operands.count &&
        !stored_subject_is_replaced(settings))
        TRY(apply_own_file(settings, project_last_run_path()));
    TRY(apply_own_file(settings, user_path(PLACE_CONFIG, "config.ini")));
    return take_stored_program(settings);
}

const char *stored_origin(const struct settings *settings, const char *message)
{
    for (size_t i = 0; i < settings->stored_values.count; i++) {
        const char *value = settings->stored_values.items[i],
                   *origin = settings->stored_origins.items[i];
        SCOPED(heap) char *quoted = xasprintf("'%s'", value), *named = xasprintf(" %s:", value);
        if (!strstr(message, origin) && (strstr(message, quoted) || strstr(message, named)))
            return origin;
    }
    return NULL;
}
