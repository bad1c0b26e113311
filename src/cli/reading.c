#include "cli/reading.h"

#include "cli/front.h"
#include "os/file.h"
#include "result/names.h"

static struct error *add_directories(const struct settings *settings, enum option_id id,
                                     string_list *directories)
{
    FOR_EACH (path, &settings->values[id]) {
        if (!file_is_directory(*path))
            return error_new("--%s %s: %s", options[id].name, *path,
                             file_exists(*path) ? "it is a file; name the directory that holds it"
                                                : "there is no such directory");
        if (!file_is_searchable(*path))
            return error_errno("--%s %s", options[id].name, *path);
        string_list_take(directories, path_absolute(*path));
    }
    return NULL;
}

struct error *search_from_settings(const struct settings *settings, struct search_settings *search)
{
    TRY(add_directories(settings, OPTION_SEARCH_DIR, &search->binary_directories));
    TRY(add_directories(settings, OPTION_SOURCE_SEARCH_DIR, &search->source_directories));
    FOR_EACH (map, &settings->values[OPTION_SOURCE_MAP]) {
        const char *equals = strchr(*map, '=');
        if (!equals || equals == *map || !equals[1])
            return error_usage("--source-map takes OLD=NEW, as in /build/app=./app, not '%s'",
                               *map);
        if (!file_exists(equals + 1))
            return error_new("--source-map %s: there is no %s", *map, equals + 1);
        SCOPED(heap) char *place = path_absolute(equals + 1);
        string_list_take(&search->source_maps,
                         xasprintf("%.*s=%s", (int)(equals - *map), *map, place));
    }
    return NULL;
}

static struct error *selection_from_settings(const struct settings *settings,
                                             struct selection *selection)
{
    bool is_negated;
    for (const struct selection_part *part = selection_parts; part->name; part++)
        FOR_EACH (text, &settings->values[option_find(part->name, &is_negated) - options])
            TRY(part->apply(selection, *text));
    selection->event = settings_text(settings, OPTION_EVENT);
    return NULL;
}

char *result_location(const struct settings *settings)
{
    return settings->result_template ? path_directory(settings->result_template) : xstrdup(".");
}

char *result_named(const struct settings *settings, const char *name)
{
    SCOPED(heap) char *location = result_location(settings), *there = path_join(location, name);
    return !file_exists(name) && file_exists(there) ? TAKE(there) : xstrdup(name);
}

struct error *reading_find_named(struct reading *reading, const struct settings *settings,
                                 const char *name)
{
    TRY(selection_from_settings(settings, &reading->selection));
    TRY(search_from_settings(settings, &reading->search));
    SCOPED(heap) char *path = name ? result_named(settings, name) : result_location(settings);
    return name ? result_find(path, &reading->result) : result_find_latest(path, &reading->result);
}

struct error *reading_find(struct reading *reading, const struct settings *settings)
{
    if (settings->given[OPTION_RESULT_DIR].count > 1)
        return error_usage("%s reads one result, but -r was given %zu times", settings->action,
                           settings->values[OPTION_RESULT_DIR].count);
    return reading_find_named(reading, settings, settings_text(settings, OPTION_RESULT_DIR));
}

struct error *reading_load_profile(struct reading *reading, const struct settings *settings,
                                   struct finalize_options finalize)
{
    front_tell(settings->front, "result", reading->result->directory);
    front_tell(settings->front, "phase", "finalizing");
    finalize.search = &reading->search;
    finalize.omits_source = !settings_flag(settings, OPTION_EMBED_SOURCE);
    return result_profile(reading->result, &finalize, &reading->profile);
}

struct error *reading_load(struct reading *reading, const struct settings *settings,
                           struct finalize_options finalize)
{
    TRY(reading_load_profile(reading, settings, finalize));
    TRY(view_open(&reading->view, reading->profile, &reading->selection, reading->detail));
    warnings_of(&reading->view, reading->result->directory, &reading->warnings);
    return NULL;
}

void reading_cleanup(struct reading *reading)
{
    warning_list_cleanup(&reading->warnings);
    view_cleanup(&reading->view);
    profile_cleanup(&reading->profile);
    result_cleanup(&reading->result);
    selection_cleanup(&reading->selection);
    search_settings_cleanup(&reading->search);
}
