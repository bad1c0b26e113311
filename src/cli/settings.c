#include "cli/settings.h"

#include "events/analysis.h"
#include "query/choice.h"

static struct error *unknown_option(const struct settings *settings, const char *name)
{
    SCOPED(string_list) string_list names = {0};
    option_names(settings->action_bit, &names);
    const char *nearest = choice_nearest(name, &names), *dashes = strlen(name) > 1 ? "--" : "-";
    if (nearest && !text_equal(nearest, name))
        return error_usage("%s has no option %s%s; did you mean --%s?", settings->action, dashes,
                           name, nearest);
    return error_usage("%s has no option %s%s; 'sonde help %s' lists its options", settings->action,
                       dashes, name, settings->action);
}

/* Takes the option's value from the next argument, if it needs one. */
static struct error *parse_option(struct settings *settings, char *const **arguments)
{
    const char *word = **arguments;
    SCOPED(heap) char *text = xstrdup(word + 1 + (word[1] == '-'));
    char *value = text;
    const char *name = strsep(&value, "=");
    bool is_negated, is_on = true;
    const struct option *option = option_find(name, &is_negated);
    if (!option || !(option->actions & settings->action_bit) || option->traits & IS_ONLY_A_KEY)
        return unknown_option(settings, name);
    string_list *values = &settings->values[option - options];
    bool has_text = value && !parse_boolean(value, &is_on);
    if (!option->argument && !(has_text && option->traits & MAY_HAVE_TEXT && !is_negated)) {
        if (has_text)
            return error_usage("--%s takes no value, but was given '%s'", name, value);
        string_list_add(values, is_on != is_negated ? "true" : "false");
        return NULL;
    }
    if (!value && (!(*arguments)[1] || text_equal((*arguments)[1], "--")))
        return error_usage("%s needs a value: --%s %s", word, option->name, option->argument);
    const char *given = value ? value : *++*arguments;
    if (!*given)
        return error_usage("--%s was given an empty value; it needs %s", option->name,
                           option->argument ? option->argument : "a command, or no '='");
    string_list_add(values, given);
    return NULL;
}

struct error *settings_parse(struct settings *settings, char *const *arguments)
{
    bool takes_program = settings->action_bit == FOR_COLLECT, has_options = true;
    for (; *arguments; arguments++) {
        const char *word = *arguments;
        if (has_options && text_equal(word, "--")) {
            has_options = false;
        } else if (has_options && *word == '-' && word[1]) {
            TRY(parse_option(settings, &arguments));
        } else if (takes_program && (settings->operands.count || !has_options)) {
            string_list_add(&settings->program, word);
            has_options = false;
        } else {
            string_list_add(&settings->operands, word);
        }
    }
    if (takes_program && settings->operands.count)
        string_list_add(&settings->values[OPTION_ANALYSIS], settings->operands.items[0]);
    if (settings->program.count)
        string_list_take(&settings->values[OPTION_PROGRAM], string_list_quote(&settings->program));
    for (size_t id = 0; id < OPTION_COUNT; id++)
        string_list_add_all(&settings->given[id], &settings->values[id]);
    return NULL;
}

void settings_cleanup(struct settings *settings)
{
    FOR_EACH_IN_ARRAY (values, settings->values)
        string_list_cleanup(values);
    FOR_EACH_IN_ARRAY (values, settings->given)
        string_list_cleanup(values);
    string_list_cleanup(&settings->stored_values);
    string_list_cleanup(&settings->stored_origins);
    free(settings->result_template);
    string_list_cleanup(&settings->operands);
    string_list_cleanup(&settings->program);
}

const char *settings_text(const struct settings *settings, enum option_id id)
{
    return settings->values[id].count ? *vector_last(&settings->values[id]) : NULL;
}

bool settings_flag(const struct settings *settings, enum option_id id)
{
    const char *text = settings_text(settings, id);
    return text ? !text_equal(text, "false") : options[id].traits & IS_ON_BY_DEFAULT;
}

bool settings_is_set(const struct settings *settings, enum option_id id)
{
    return options[id].argument ? settings->values[id].count > 0 : settings_flag(settings, id);
}

struct error *settings_number(const struct settings *settings, enum option_id id, uint64_t *out)
{
    const char *text = settings_text(settings, id);
    if (text && !text_to_u64(text, out))
        return error_usage("--%s takes a whole number, not '%s'", options[id].name, text);
    return NULL;
}

struct error *settings_choice(const struct settings *settings, enum option_id id,
                              const char *const *names, size_t *out)
{
    const char *text = settings_text(settings, id);
    SCOPED(heap) char *what = xasprintf("--%s", options[id].name);
    return text ? CHOOSE(what, text, names, out) : NULL;
}

struct error *settings_expect_operands(const struct settings *settings, size_t most)
{
    if (settings->operands.count <= most)
        return NULL;
    return error_usage("%s does not expect '%s'; %s'sonde help %s' shows its use", settings->action,
                       settings->operands.items[most],
                       options[OPTION_RESULT_DIR].actions & settings->action_bit
                           ? "a result is named with -r, and "
                           : "",
                       settings->action);
}
