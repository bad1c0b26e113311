#include "collector/record_options.h"

#include "collector/record_file.h"
#include "events/analysis.h"

#include <stdio.h>

#define COMMAND "sonde-collector record"

enum {
    OWN_ANALYSIS = RUN_OPTION_COUNT,
    OWN_OUTPUT,
    OWN_FILES,
    OWN_RETURN_APP_EXITCODE,
    OWN_QUIET,
    OWN_HELP,
    OPTION_COUNT
};

static const struct run_option own_options[OPTION_COUNT - RUN_OPTION_COUNT] = {
    {.name = "analysis", "TYPE"},
    {.name = "output", "FILE", 'o'},
    {.name = "files", .is_on_by_default = true},
    {.name = "return-app-exitcode", .is_for_program = true},
    {.name = "quiet", .letter = 'q'},
    {.name = "help", .letter = 'h'},
};

struct command_line {
    string_list values[OPTION_COUNT], program;
};

static void command_line_cleanup(struct command_line *line)
{
    FOR_EACH_IN_ARRAY (values, line->values)
        string_list_cleanup(values);
    string_list_cleanup(&line->program);
}

static const struct run_option *option_at(size_t id)
{
    return id < RUN_OPTION_COUNT ? &run_options[id] : &own_options[id - RUN_OPTION_COUNT];
}

/* OPTION_COUNT if there is none. */
static size_t find_option(const char *name, bool *is_negated)
{
    for (size_t id = 0; id < OPTION_COUNT; id++) {
        const struct run_option *option = option_at(id);
        *is_negated = !option->argument && text_starts_with(name, "no-") &&
                      text_equal(option->name, name + 3);
        if (*is_negated || text_equal(option->name, name) ||
            (*name && *name == option->letter && !name[1]))
            return id;
    }
    return OPTION_COUNT;
}

/* Takes the option's value from the next argument, if it needs one. */
static struct error *take_option(struct command_line *line, char *const **arguments)
{
    const char *word = **arguments;
    SCOPED(heap) char *name = xstrdup(word + 1 + (word[1] == '-'));
    char *value = name;
    bool is_negated, is_on = true;
    size_t id = find_option(strsep(&value, "="), &is_negated);
    if (id == OPTION_COUNT)
        return error_usage("record has no option %s; '" COMMAND " --help' lists its options", word);
    const struct run_option *option = option_at(id);
    if (!option->argument) {
        if (value && !parse_boolean(value, &is_on))
            return error_usage("--%s takes no value, but was given '%s'", name, value);
        string_list_add(&line->values[id], is_on != is_negated ? "true" : "false");
        return NULL;
    }
    if (!value && (*arguments)[1] && !text_equal((*arguments)[1], "--"))
        value = *++*arguments;
    if (!value || !*value)
        return error_usage("%s needs a value: --%s %s", word, option->name, option->argument);
    string_list_add(&line->values[id], value);
    return NULL;
}

static struct error *split(struct command_line *line, char *const *arguments)
{
    for (; *arguments && **arguments == '-' && (*arguments)[1]; arguments++) {
        if (text_equal(*arguments, "--")) {
            arguments++;
            break;
        }
        TRY(take_option(line, &arguments));
    }
    for (; *arguments; arguments++)
        string_list_add(&line->program, *arguments);
    return NULL;
}

static bool is_on(const struct command_line *line, size_t id)
{
    return run_option_is_on(option_at(id), &line->values[id]);
}

static struct error *read_analysis(const string_list *given, struct request *request)
{
    const struct analysis *analysis = given->count ? analysis_find(*vector_last(given)) : analyses;
    if (!analysis)
        return error_usage("there is no analysis type '%s'; --help lists them",
                           *vector_last(given));
    text_replace(&request->analysis, analysis->name);
    return NULL;
}

static struct error *read_run(const struct command_line *line, struct record_options *options,
                              struct request *request)
{
    struct run_words words = {.program = &line->program, .command = COMMAND " -o FILE"};
    for (size_t id = 0; id < RUN_OPTION_COUNT; id++)
        words.values[id] = &line->values[id];
    TRY(read_analysis(&line->values[OWN_ANALYSIS], request));
    TRY(run_options_read(&words, request, &options->limits));
    for (size_t id = 0; id < OPTION_COUNT && !line->program.count; id++)
        if (option_at(id)->is_for_program && line->values[id].count)
            return error_usage("--%s is for a program that Sonde starts, but none was named",
                               option_at(id)->name);
    if (options->limits.data_limit && options->limits.data_limit < RECORD_FILE_SMALLEST_LIMIT)
        return error_usage("--data-limit must be at least 0.05 MB, to hold a run's start and end");
    return NULL;
}

struct error *record_options_parse(char *const *arguments, struct record_options *options,
                                   struct request *request)
{
    SCOPED(command_line) struct command_line line = {0};
    TRY(split(&line, arguments));
    if ((options->wants_help = is_on(&line, OWN_HELP)))
        return NULL;
    if (string_list_has(&line.values[RUN_KNOB], "event-config=?"))
        return read_run(&line, options, request);
    if (!line.values[OWN_OUTPUT].count)
        return error_usage("record needs a file to write, before any program: " COMMAND
                           " -o run.sondecap -- ./app");
    options->path = xstrdup(*vector_last(&line.values[OWN_OUTPUT]));

    options->carries_files = is_on(&line, OWN_FILES);
    options->returns_app_status = is_on(&line, OWN_RETURN_APP_EXITCODE);
    options->is_quiet = is_on(&line, OWN_QUIET);
    TRY(read_run(&line, options, request));
    if (options->limits.window_ns && text_equal(options->path, "-"))
        return error_usage("--ring-buffer rewrites its file, so it cannot go to -o -");
    return NULL;
}

void record_options_print_help(void)
{
    puts("Usage: " COMMAND " [OPTIONS] -o FILE [-- PROGRAM [ARGS...]]\n\n"
         "Profiles into a new FILE, or standard output for -, that 'sonde import' opens.\n"
         "The file carries the sampled binaries and the kernel's symbols, unless --no-files.\n"
         "Signals: USR1 pauses, USR2 resumes; INT, TERM and HUP stop.\n\n"
         "Options ('sonde help collect' describes those that it shares):");
    for (size_t id = 0; id < OPTION_COUNT; id++) {
        const struct run_option *option = option_at(id);
        printf(option->letter ? "  -%c, " : "      ", option->letter);
        printf("--%s%s%s%s\n", option->is_on_by_default ? "no-" : "", option->name,
               option->argument ? " " : "", option->argument ? option->argument : "");
    }
    puts("\nAnalysis types:");
    for (const struct analysis *analysis = analyses; analysis->name; analysis++)
        printf("  %-24s %s\n", analysis->name, analysis->summary);
    puts("\nKnobs:");
    for (const struct knob *knob = knobs; knob->name; knob++)
        printf("  %-24s %s\n", knob->name, knob->values);
}
