#include "cli/project.h"

#include "cli/actions.h"
#include "cli/console.h"
#include "cli/stored.h"
#include "cli/vocabulary.h"
#include "os/file.h"
#include "query/choice.h"
#include "result/project.h"

static bool sets_same_variable(const char *a, const char *b)
{
    return strncmp(a, b, strcspn(a, "=") + 1) == 0;
}

/* The file's own values that the new ones do not replace, and then those. */
static void add_up(const struct ini *ini, const struct option *option, const string_list *given,
                   string_list *values)
{
    FOR_EACH (entry, &ini->entries) {
        const char *value;
        bool is_kept =
            text_equal(entry->section, "collect") && stored_option(entry, &value) == option;
        FOR_EACH (newer, given)
            is_kept = is_kept && !sets_same_variable(*newer, value);
        if (is_kept)
            string_list_add(values, value);
    }
    string_list_add_all(values, given);
}

static void write_option(struct ini *ini, const struct option *option, const string_list *given)
{
    SCOPED(string_list) string_list values = {0};
    SCOPED(heap) char *negation = xasprintf("no-%s", option->name);
    if (given->count && option->traits & (ADDS_UP | IS_SEARCH_PLACE))
        add_up(ini, option, given, &values);
    else if (option->traits & IS_REPEATABLE)
        string_list_add_all(&values, given);
    else if (given->count)
        string_list_add(&values, *vector_last(given));
    ini_set(ini, "collect", negation, &(string_list){0});
    ini_set(ini, "collect", option->name, &values);
}

static void write_run(struct ini *ini, const struct settings *settings, bool is_project,
                      bool watches_system)
{
    bool has_new_subject = stored_subject_is_replaced(settings);
    FOR_EACH_IN_ARRAY (option, options) {
        const string_list *given = &settings->given[option - options];
        /* Only its duration tells a run of the whole system when to end. */
        bool is_remembered =
            option->traits & (IS_REMEMBERED | IS_SUBJECT | IS_SEARCH_PLACE) ||
            (option == &options[OPTION_DURATION] && watches_system && !settings->program.count);
        if (is_project ? !is_remembered : option == &options[OPTION_RESULT_DIR])
            continue;
        if (given->count || (has_new_subject && option->traits & IS_SUBJECT))
            write_option(ini, option, given);
    }
}

static struct error *remember_for_user(const struct settings *settings, bool watches_system)
{
    SCOPED(ini) struct ini last = {.path = project_last_run_path()};
    SCOPED(heap) char *directory = path_directory(last.path);
    write_run(&last, settings, false, watches_system);
    TRY(directory_make_all(directory));
    return ini_save(&last);
}

static struct error *save_and_approve(const struct ini *project)
{
    SCOPED(heap) char *sensitive = stored_sensitive_entries(project);
    TRY(project_approve(sensitive));
    return ini_save(project);
}

struct error *project_remember(const struct settings *settings, bool watches_system)
{
    /* A pid will soon be another process's. */
    if (settings_is_set(settings, OPTION_TARGET_PID))
        return NULL;
    SCOPED(ini) struct ini project = {0};
    TRY(ini_load(&project, PROJECT_NAME));
    if (!project.exists) {
        /* Without a home, as in many a container, there is simply nothing to repeat. */
        if (settings->operands.count || stored_subject_is_replaced(settings))
            error_free(remember_for_user(settings, watches_system));
        return NULL;
    }
    SCOPED(heap) char *sensitive = stored_sensitive_entries(&project);
    SCOPED(heap) char *before = string_list_join(&project.lines, "\n");
    /* Writing it would vouch for a stranger's entries too. */
    if (!project_is_approved(sensitive))
        return NULL;
    write_run(&project, settings, true, watches_system);
    SCOPED(heap) char *now = string_list_join(&project.lines, "\n");
    return text_equal(before, now) ? NULL : save_and_approve(&project);
}

static void print_entries(const char *heading, const struct ini *project)
{
    struct console console = {.file = stdout};
    SCOPED(heap) char *sensitive = stored_sensitive_entries(project);
    SCOPED(string_list) string_list lines = {0};
    string_list_split(&lines, sensitive, "\n");
    console_line(&console, TONE_PLAIN, "%s%s", heading,
                 lines.count ? ":" : "; it runs nothing yet");
    FOR_EACH (line, &lines)
        console_line(&console, TONE_PLAIN, "  %s", *line);
}

static struct error *create(struct ini *project)
{
    if (project->exists)
        return error_new("this directory is a project already: it has a " PROJECT_NAME);
    SCOPED(heap) char *path = project_last_run_path();
    ini_cleanup(project);
    TRY(ini_load(project, path));
    text_replace(&project->path, PROJECT_NAME);
    if (!project->lines.count)
        string_list_add(&project->lines, "[collect]");
    TRY(save_and_approve(project));
    print_entries("Created " PROJECT_NAME, project);
    return NULL;
}

struct error *run_project(const struct settings *settings, int *status)
{
    (void)status;
    size_t verb = PROJECT_SHOW;
    TRY(settings_expect_operands(settings, 1));
    if (settings->operands.count)
        TRY(CHOOSE("project command", settings->operands.items[0], project_verbs, &verb));
    SCOPED(ini) struct ini project = {0};
    TRY(ini_load(&project, PROJECT_NAME));
    if (verb == PROJECT_CREATE)
        return create(&project);
    if (!project.exists)
        return error_new("this directory has no " PROJECT_NAME
                         "; 'sonde project create' makes one from your last run here");
    SCOPED(heap) char *sensitive = stored_sensitive_entries(&project);
    if (verb == PROJECT_APPROVE)
        TRY(project_approve(sensitive));
    print_entries(project_is_approved(sensitive) ? PROJECT_NAME " is approved"
                                                 : PROJECT_NAME
                      " is not approved, so Sonde ignores",
                  &project);
    return NULL;
}
