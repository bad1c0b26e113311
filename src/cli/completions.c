/* `sonde completions SHELL` prints the shell's script. At each Tab, that script runs
 * `sonde completions SHELL -- WORDS...`, where the last word is the one being typed.
 *
 * The answer's first line is a kind, a tab and a detail:
 *
 *   words, files, directories   the start of the last word that is settled, such as "--format="
 *   command                     the number, from 1, of the word that starts another command
 *
 * For `words`, each further line is a way to go on from that start, a tab and a description.
 * One that ends with '=' or ':' is not yet whole. */
#include "cli/console.h"
#include "cli/texts.h"
#include "cli/vocabulary.h"
#include "query/choice.h"

/* What the words before the last have settled. */
struct position {
    const struct action *action;
    string_list operands;
    const struct option *awaits_value;
    bool is_past_options;
    size_t program; /* its word's number; 0 until there is one */
};

struct answer {
    const char *kind;
    size_t settled; /* bytes of the last word */
    const char *suffix;
    struct word_list list;
};

static const char *without_dashes(const char *word)
{
    return word + MIN(strspn(word, "-"), 2);
}

static const struct action *action_named(const char *word)
{
    size_t index;
    return succeeded(CHOOSE("action", without_dashes(word), actions, &index)) ? &actions[index]
                                                                              : NULL;
}

static const struct option *option_in(const struct action *action, const char *word)
{
    const char *start = without_dashes(word);
    SCOPED(heap) char *name = xstrndup(start, strcspn(start, "="));
    bool is_negated;
    const struct option *option = option_find(name, &is_negated);
    return option && option_is_offered(option, action->bit) ? option : NULL;
}

static bool expects_program(const struct position *position)
{
    return position->action->bit == FOR_COLLECT &&
           (position->operands.count || position->is_past_options);
}

static void pass_word(struct position *position, const char *word, size_t number)
{
    if (position->awaits_value) {
        position->awaits_value = NULL;
    } else if (!position->is_past_options && text_equal(word, "--")) {
        position->is_past_options = true;
    } else if (!position->is_past_options && *word == '-' && word[1]) {
        const struct option *option = option_in(position->action, word);
        position->awaits_value = option && option->argument && !strchr(word, '=') ? option : NULL;
    } else if (expects_program(position)) {
        position->program = number;
    } else {
        string_list_add(&position->operands, word);
    }
}

static const char *first_operand(const struct position *position)
{
    return position->operands.count ? position->operands.items[0] : "";
}

static void answer_value(struct answer *answer, const struct position *position,
                         const struct option *option, const char *value)
{
    enum option_id id = (enum option_id)(option - options);
    const char *equals = strchr(value, '='), *comma = strrchr(value, ',');
    if (!option->argument)
        return;
    if (text_has_word("FILE PATH", option->argument)) {
        answer->kind = "files";
    } else if (text_has_word("DIR RESULT", option->argument)) {
        answer->kind = "directories";
    } else if (equals) {
        SCOPED(heap) char *name = xstrndup(value, (size_t)(equals - value));
        answer->settled += strlen(name) + 1;
        if (id == OPTION_KNOB)
            vocabulary_of_knob(name, &answer->list);
        else if (id == OPTION_SOURCE_MAP)
            answer->kind = "directories";
    } else {
        vocabulary_of_option(position->action, first_operand(position), id, &answer->list);
        if (strchr(option->argument, '='))
            answer->suffix = "=";
        if (comma && text_ends_with(option->argument, ",..."))
            answer->settled += (size_t)(comma + 1 - value);
    }
}

/* With one dash for those who have begun that way, as VTune's users do. */
static void answer_options(struct answer *answer, const struct action *action, const char *word)
{
    const char *dashes = word[1] && word[1] != '-' ? "-" : "--";
    FOR_EACH_IN_ARRAY (option, options) {
        if (!option_is_offered(option, action->bit))
            continue;
        SCOPED(heap)
        char *name = xasprintf("%s%s%s", dashes, option->traits & IS_ON_BY_DEFAULT ? "no-" : "",
                               option->name);
        word_list_add(&answer->list, name, option->summary);
        if (option->letter && word[1] == option->letter)
            word_list_add(&answer->list, (char[]){'-', option->letter, 0}, option->summary);
    }
}

static void answer_operand(struct answer *answer, const struct position *position)
{
    const struct action *action = position->action;
    const char *first = first_operand(position);
    size_t count = position->operands.count;
    if (action->run == run_help && !count)
        vocabulary_of_actions(&answer->list);
    else if (action->run == run_help && count == 1 && action_named(first))
        vocabulary_of_operand(action_named(first), &answer->list);
    else if (action->run == run_import && !count)
        answer->kind = "files";
    else if ((action->run == run_gui && !count) ||
             (action->run == run_results && count == 1 &&
              !text_equal(first, results_verbs[RESULTS_LIST].name)))
        answer->kind = "directories";
    else if (!count)
        vocabulary_of_operand(action, &answer->list);
}

static void print_answer(const struct answer *answer, const char *word)
{
    printf("%s\t%.*s\n", answer->kind, (int)answer->settled, word);
    FOR_EACH (candidate, &answer->list.words)
        if (text_starts_with(candidate->name, word + answer->settled))
            printf("%s%s\t%s\n", candidate->name, answer->suffix,
                   candidate->summary ? candidate->summary : "");
}

static void complete(char *const *words, size_t count)
{
    const char *word = words[count - 1];
    struct position position = {.action = action_named(words[0])};
    for (size_t i = 1; position.action && !position.program && i + 1 < count; i++)
        pass_word(&position, words[i], i + 1);
    struct answer answer = {"words", .suffix = ""};
    bool is_option = !position.is_past_options && *word == '-';
    if (count == 1) {
        answer.settled = (size_t)(without_dashes(word) - word);
        vocabulary_of_actions(&answer.list);
    } else if (!position.action || position.program) {
        /* Nothing of ours can follow. */
    } else if (position.awaits_value) {
        answer_value(&answer, &position, position.awaits_value, word);
    } else if (is_option && strchr(word, '=')) {
        const struct option *option = option_in(position.action, word);
        answer.settled = strcspn(word, "=") + 1;
        if (option)
            answer_value(&answer, &position, option, word + answer.settled);
    } else if (is_option) {
        answer_options(&answer, position.action, word);
    } else if (expects_program(&position)) {
        position.program = count;
    } else {
        answer_operand(&answer, &position);
    }
    if (position.program)
        printf("command\t%zu\n", position.program);
    else
        print_answer(&answer, word);
    word_list_cleanup(&answer.list);
    string_list_cleanup(&position.operands);
}

struct error *run_completions(const struct settings *settings, int *status)
{
    (void)status;
    const string_list *operands = &settings->operands;
    if (!operands->count)
        return error_usage("completions needs a shell, as in: sonde completions bash");
    size_t shell;
    TRY(CHOOSE("shell", operands->items[0], shell_names, &shell));
    if (operands->count > 1) {
        complete(operands->items + 1, operands->count - 1);
    } else {
        SCOPED(heap) char *name = xasprintf("completions.%s", shell_names[shell].name);
        SCOPED(heap) char *script = cli_text_named(name);
        fputs(script, stdout);
    }
    return console_close(&(struct console){.file = stdout});
}
