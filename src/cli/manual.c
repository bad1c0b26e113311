/* `sonde manual`: texts/manual.roff, with each line "@NAME" replaced from the tables. */
#include "base/version.h"
#include "cli/console.h"
#include "cli/texts.h"
#include "cli/vocabulary.h"
#include "events/analysis.h"
#include "formats/import.h"

/* Inside a line that has begun. */
static void print_escaped(const char *text)
{
    static const char special[] = "-'`~^\\\"";
    static const char *const escapes[] = {"\\-",   "\\(aq", "\\(ga", "\\(ti",
                                          "\\(ha", "\\e",   "\\(dq"};
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found)
            fputs(escapes[found - special], stdout);
        else
            putchar(*text);
    }
}

static void print_line(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_escaped(text);
    puts(after);
}

static void print_entry(const char *term, const char *text)
{
    print_line(".TP\n\\fB", term, "\\fR");
    print_line("\\&", text, "");
}

static void print_list(const char *heading, const struct word_list *list)
{
    printf(".PP\n%s:\n", heading);
    FOR_EACH (word, &list->words)
        print_entry(word->name, word->summary);
}

static void print_option(const struct option *option, unsigned action_bit)
{
    SCOPED(heap)
    char *term = option_synopsis(option), *text = option_description(option, action_bit);
    print_entry(term, text);
}

static void print_title(void)
{
    puts(".TH SONDE 1 \"\" \"Sonde " SONDE_VERSION "\" \"User Commands\"");
}

static void print_synopsis(void)
{
    for (const struct action *action = actions; action->name; action++) {
        printf("\\fBsonde %s\\fR", action->name);
        print_line(*action->usage ? " " : "", action->usage, "\n.br");
    }
}

static void print_knobs(void)
{
    puts(".PP\nKnobs (\\fB\\-\\-knob\\fR NAME=VALUE):");
    for (const struct knob *knob = knobs; knob->name; knob++) {
        SCOPED(heap) char *text = xasprintf("%s. Takes %s", knob->summary, knob->values);
        print_entry(knob->name, text);
    }
}

static void print_import_formats(void)
{
    puts(".PP\nFormats, known by their contents, and also when compressed:");
    SCOPED(string_list) string_list formats = {0};
    import_format_descriptions(&formats);
    FOR_EACH (format, &formats)
        print_line(".IP \\(bu 2\n\\&", *format, "");
}

static void print_keys(const struct action *action)
{
    SCOPED(word_list) struct word_list keys = {0};
    vocabulary_of_option(action, "", OPTION_FILTER, &keys);
    puts(".PP\nKeys:");
    FOR_EACH (key, &keys.words)
        print_line("\\fB", key->name, key == vector_last(&keys.words) ? "\\fR." : "\\fR,");
}

static void print_action(const struct action *action)
{
    printf(".SS sonde %s\n", action->name);
    print_line("\\&", action->summary, ".");
    SCOPED(word_list) struct word_list words = {0};
    const char *heading = vocabulary_of_operand(action, &words);
    if (action->bit == FOR_EXPORT) {
        heading = "Formats";
        vocabulary_of_option(action, "", OPTION_FORMAT, &words);
    }
    if (heading)
        print_list(heading, &words);
    if (action->bit == FOR_IMPORT)
        print_import_formats();
    const char *opening = ".PP\nOptions:\n";
    FOR_EACH_IN_ARRAY (option, options) {
        if (option->actions == FOR_ALL || !option_is_offered(option, action->bit))
            continue;
        fputs(opening, stdout);
        opening = "";
        print_option(option, action->bit);
    }
    if (option_is_offered(&options[OPTION_KNOB], action->bit))
        print_knobs();
    if (option_is_offered(&options[OPTION_FILTER], action->bit))
        print_keys(action);
}

static void print_actions(void)
{
    for (const struct action *action = actions; action->name; action++)
        print_action(action);
}

static void print_common_options(void)
{
    FOR_EACH_IN_ARRAY (option, options)
        if (option->actions == FOR_ALL)
            print_option(option, FOR_ALL);
}

static void print_template_line(const char *line)
{
    static const struct {
        const char *line;
        void (*print)(void);
    } parts[] = {{"@title", print_title},
                 {"@synopsis", print_synopsis},
                 {"@actions", print_actions},
                 {"@common-options", print_common_options}};
    FOR_EACH_IN_ARRAY (part, parts) {
        if (text_equal(part->line, line)) {
            part->print();
            return;
        }
    }
    puts(line);
}

struct error *run_manual(const struct settings *settings, int *status)
{
    (void)status;
    TRY(settings_expect_operands(settings, 0));
    SCOPED(heap) char *template = cli_text_named("manual.roff");
    SCOPED(string_list) string_list lines = {0};
    string_list_split(&lines, template, "\n");
    FOR_EACH (line, &lines)
        print_template_line(*line);
    return console_close(&(struct console){.file = stdout});
}
