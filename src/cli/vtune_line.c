#include "cli/vtune_line.h"

#include "cli/options.h"
#include "events/analysis.h"
#include "query/choice.h"

/* In bytes; 0 if no dash starts here. */
static size_t dash_length(const char *text)
{
    static const char *const dashes[] = {"-",      "\u2010", "\u2011", "\u2012",
                                         "\u2013", "\u2014", "\u2212"};
    FOR_EACH_IN_ARRAY (dash, dashes)
        if (text_starts_with(text, *dash))
            return strlen(*dash);
    return 0;
}

bool vtune_is_option(const char *word)
{
    return dash_length(word) && !text_equal(word, "-");
}

char *vtune_plain_dashes(struct arena *arena, const char *text)
{
    char *plain = arena_text(arena, text), *out = plain;
    for (; *text; text += MAX(dash_length(text), 1))
        *out++ = *(dash_length(text) ? "-" : text);
    *out = 0;
    return plain;
}

static struct error *unknown_option(const char *name)
{
    SCOPED(string_list) string_list names = {0};
    choice_names(vtune_options, sizeof *vtune_options, &names);
    option_names(FOR_ALL, &names);
    const char *nearest = choice_nearest(name, &names);
    return nearest ? error_usage("there is no option -%s; did you mean -%s?", name, nearest)
                   : error_usage("there is no option -%s; see 'sonde help'", name);
}

/* A whole name, VTune's or ours, comes before a shortened one, which is always VTune's. */
static struct error *resolve(struct vtune_option *option, bool *is_flag, bool *is_negated)
{
    const char *name = option->name, *positive = text_starts_with(name, "no-") ? name + 3 : name;
    option->known = vtune_name_exact(vtune_options, positive);
    const struct option *ours = option->known ? NULL : option_find(name, is_negated);
    if (ours) {
        option->name = ours->name;
        option->known = vtune_name_exact(vtune_options, ours->name);
        *is_flag = !ours->argument;
        return NULL;
    }
    TRY(vtune_name_find(vtune_options, "option", positive, &option->known));
    *is_negated = positive != name;
    if (!option->known || (*is_negated && (!option->known->is_flag || option->known->is_action)))
        return unknown_option(name);
    option->name = option->known->name;
    *is_flag = option->known->is_flag;
    return NULL;
}

static struct error *read_option(struct vtune_line *line, char *const **arguments,
                                 struct vtune_option *option)
{
    const char *word = **arguments, *equals = strchr(word, '=');
    char *name = vtune_plain_dashes(&line->arena, word);
    *strchrnul(name, '=') = 0;
    *option = (struct vtune_option){NULL, name + 1 + (name[1] == '-'), equals ? equals + 1 : NULL};
    bool is_flag = false, is_negated = false, is_on = true;
    TRY(resolve(option, &is_flag, &is_negated));
    if (is_flag && (!option->value || parse_boolean(option->value, &is_on)))
        option->value = is_on != is_negated ? "true" : "false";
    else if (is_flag && (option->known || is_negated))
        return error_usage("-%s takes no value, but was given '%s'", option->name, option->value);
    else if (!option->value && (*arguments)[1] && !text_equal((*arguments)[1], "--"))
        option->value = *++*arguments;
    return option->value && *option->value ? NULL : error_usage("-%s needs a value", option->name);
}

static struct error *take_action(struct vtune_line *line, const struct vtune_option *action)
{
    if (text_equal(action->name, "help"))
        line->wants_help = true;
    else if (line->action.known)
        return error_usage("-%s and -%s are two actions; run a command for each", line->action.name,
                           action->name);
    else
        line->action = *action;
    return NULL;
}

/* A web page makes one long dash of "--". */
static bool ends_options(struct vtune_line *line, const char *word)
{
    const char *plain = vtune_plain_dashes(&line->arena, word);
    return text_equal(plain, "--") || (text_equal(plain, "-") && !text_equal(word, "-"));
}

struct error *vtune_line_parse(struct vtune_line *line, char *const *arguments)
{
    for (bool has_options = true; *arguments; arguments++) {
        struct vtune_option option;
        if (has_options && ends_options(line, *arguments)) {
            has_options = false;
        } else if (!has_options || !vtune_is_option(*arguments)) {
            string_list_add(&line->rest, *arguments);
            /* It may be a program, and then the words after it are its own. */
            has_options &= line->action.known ? !text_equal(line->action.known->ours, "collect")
                                              : line->wants_help;
        } else {
            TRY(read_option(line, &arguments, &option));
            if (option.known && option.known->is_action)
                TRY(take_action(line, &option));
            else
                vector_push(&line->options, option);
        }
    }
    if (!line->action.known && !line->wants_help)
        return error_usage("there is no action among the options; give one, such as -collect "
                           "hotspots or -report summary, before any program");
    return NULL;
}

void vtune_line_cleanup(struct vtune_line *line)
{
    vector_free(&line->options);
    string_list_cleanup(&line->rest);
    arena_cleanup(&line->arena);
}
