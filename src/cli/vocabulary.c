#include "cli/vocabulary.h"

#include "collect/control.h"
#include "events/analysis.h"
#include "events/run_options.h"
#include "formats/exporters.h"
#include "formats/text_number.h"
#include "query/choice.h"
#include "query/reports.h"
#include "target/target.h"

const char *const table_formats[] = {"text", "csv", "json", NULL};
const char *const status_formats[] = {"text", "json", NULL};
const char *const csv_delimiters[] = {"comma", "semicolon", "colon", "tab", NULL};
const char *const cost_forms[] = {"samples", "values", "percent", NULL};
const char *const decimal_marks[] = {"point", "comma", NULL};
const char *const finalization_modes[] = {"full", "deferred", NULL};

const struct word results_verbs[] = {
    [RESULTS_LIST] = {"list", "The results here, with their type, date, target and state"},
    [RESULTS_DELETE] = {"delete", "Delete a result"},
    [RESULTS_RENAME] = {"rename", "Give a result another name"},
    {0},
};

const struct word project_verbs[] = {
    [PROJECT_SHOW] = {"show", "What sonde.ini would run, and whether that is approved"},
    [PROJECT_CREATE] = {"create", "Write sonde.ini from your last run here"},
    [PROJECT_APPROVE] = {"approve", "Let sonde.ini choose the program and the target"},
    {0},
};

const struct word target_tasks[] = {
    [TARGET_CHECK] = {"check", "What the target is, and which analyses it supports"},
    [TARGET_INSTALL] = {"install", "Put the collector on the target ahead of a run"},
    [TARGET_AUTHORIZE] = {"authorize", "Set up an ssh key, so that no password is needed"},
    [TARGET_PROCESSES] = {"processes", "The target's processes"},
    [TARGET_EVENTS] = {"events", "The events that the target can sample"},
    {0},
};

const struct word shell_names[] = {
    {"bash", "In ~/.bashrc: eval \"$(sonde completions bash)\""},
    {"zsh", "In ~/.zshrc, after compinit: eval \"$(sonde completions zsh)\""},
    {"fish", "In ~/.config/fish/config.fish: sonde completions fish | source"},
    {0},
};

void word_list_add(struct word_list *list, const char *name, const char *summary)
{
    vector_push(&list->words, (struct word){arena_text(&list->arena, name), summary});
}

void word_list_cleanup(struct word_list *list)
{
    vector_free(&list->words);
    arena_cleanup(&list->arena);
}

#define ADD_ROWS(list, rows)                                                                       \
    for (size_t row = 0; (rows)[row].name; row++)                                                  \
    word_list_add(list, (rows)[row].name, (rows)[row].summary)

void vocabulary_of_actions(struct word_list *list)
{
    ADD_ROWS(list, actions);
}

const char *vocabulary_of_operand(const struct action *action, struct word_list *list)
{
    if (action->run == run_collect) {
        ADD_ROWS(list, analyses);
        return "Types";
    }
    if (action->run == run_report) {
        ADD_ROWS(list, report_kinds);
        return "Kinds";
    }
    if (action->run == run_command) {
        ADD_ROWS(list, control_commands);
        return "Commands";
    }
    static const struct {
        action_runner *run;
        const char *heading;
        const struct word *words;
    } verbs[] = {{run_results, "Commands", results_verbs},
                 {run_project, "Commands", project_verbs},
                 {run_target, "Tasks", target_tasks},
                 {run_completions, "Shells", shell_names}};
    FOR_EACH_IN_ARRAY (verb, verbs) {
        if (verb->run == action->run) {
            ADD_ROWS(list, verb->words);
            return verb->heading;
        }
    }
    return NULL;
}

static const char *const *plain_choices(const struct action *action, const char *operand,
                                        enum option_id id)
{
    static const char *const *const lists[OPTION_COUNT] = {
        [OPTION_DURATION_TYPE] = duration_types, [OPTION_FINALIZATION_MODE] = finalization_modes,
        [OPTION_FORMAT] = table_formats,         [OPTION_CSV_DELIMITER] = csv_delimiters,
        [OPTION_SHOW_AS] = cost_forms,           [OPTION_DECIMAL_MARK] = decimal_marks,
    };
    if (id == OPTION_FORMAT &&
        (action->bit == FOR_COMMAND || text_equal(operand, target_tasks[TARGET_CHECK].name)))
        return status_formats;
    const char *name = options[id == OPTION_GROUP_BY ? OPTION_FILTER : id].name;
    for (const struct selection_part *part = selection_parts; part->name; part++)
        if (text_equal(part->name, name))
            return part->choices;
    return lists[id];
}

void vocabulary_of_option(const struct action *action, const char *operand, enum option_id id,
                          struct word_list *list)
{
    if (id == OPTION_FORMAT && action->bit == FOR_EXPORT) {
        ADD_ROWS(list, exporters);
        return;
    }
    if (id == OPTION_KNOB) {
        ADD_ROWS(list, knobs);
        return;
    }
    SCOPED(string_list) string_list names = {0};
    const char *const *choices = plain_choices(action, operand, id);
    if (choices)
        choice_names(choices, sizeof *choices, &names);
    else if (id == OPTION_UNIT)
        choice_names(units, sizeof *units, &names);
    else if (id == OPTION_TARGET_SYSTEM)
        target_address_starts(&names);
    FOR_EACH (name, &names)
        word_list_add(list, *name, NULL);
}

/* Its values are words if their description is only that: "auto, perf or ptrace". */
void vocabulary_of_knob(const char *name, struct word_list *list)
{
    const struct knob *knob = knob_find(name);
    if (!knob || knob->values[strspn(knob->values, "abcdefghijklmnopqrstuvwxyz-, ")])
        return;
    SCOPED(string_list) string_list values = {0};
    string_list_split(&values, knob->values, ", ");
    FOR_EACH (value, &values)
        if (!text_equal(*value, "or"))
            word_list_add(list, *value, NULL);
}

bool option_is_offered(const struct option *option, unsigned action_bit)
{
    return option->actions & action_bit && !(option->traits & IS_ONLY_A_KEY);
}

char *option_synopsis(const struct option *option)
{
    struct buffer term = {0};
    if (option->letter)
        buffer_printf(&term, "-%c, ", option->letter);
    buffer_printf(&term, "--%s%s", option->traits & IS_ON_BY_DEFAULT ? "no-" : "", option->name);
    if (option->argument)
        buffer_printf(&term, " %s", option->argument);
    if (option->traits & MAY_HAVE_TEXT)
        buffer_print(&term, "[=COMMAND]");
    return buffer_take_text(&term);
}

static const char *option_summary(const struct option *option, unsigned action_bit)
{
    static const struct {
        enum option_id id;
        unsigned actions;
        const char *summary;
    } variants[] = {
        {OPTION_FORMAT, FOR_EXPORT, "One of the formats above"},
        {OPTION_FORMAT, FOR_COMMAND, "text (default) or json"},
        {OPTION_FORMAT, FOR_TARGET, "text (default) or json; for processes and events also csv"},
        {OPTION_RESULT_DIR, FOR_COLLECT | FOR_IMPORT,
         "The result to make, or a template (default: the next of r@@@{at})"},
    };
    FOR_EACH_IN_ARRAY (variant, variants)
        if (option == &options[variant->id] && variant->actions & action_bit)
            return variant->summary;
    return option->summary;
}

char *option_description(const struct option *option, unsigned action_bit)
{
    return xasprintf("%s%s", option_summary(option, action_bit),
                     option->traits & IS_REPEATABLE ? " (repeatable)" : "");
}
