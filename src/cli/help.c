#include "cli/actions.h"
#include "cli/plan.h"
#include "cli/report.h"
#include "cli/vocabulary.h"
#include "events/analysis.h"
#include "formats/exporters.h"
#include "formats/import.h"
#include "query/choice.h"

enum { TERM_WIDTH = 30, PAGE_WIDTH = 100 };

/* A term, and beside it a text that wraps. */
static void print_entry(const char *term, const char *text)
{
    size_t page = console_for(stdout, true).width;
    page = page > 2 * (size_t)TERM_WIDTH ? MIN(page, PAGE_WIDTH) : PAGE_WIDTH;
    SCOPED(string_list) string_list words = {0};
    string_list_split(&words, text, " ");
    printf("  %-*s", TERM_WIDTH - 2, term);
    size_t column = strlen(term) + 3 > TERM_WIDTH ? page : TERM_WIDTH;
    FOR_EACH (word, &words) {
        if (column + strlen(*word) >= page) {
            printf("\n%*s", TERM_WIDTH, "");
            column = TERM_WIDTH;
        }
        column += (size_t)printf(" %s", *word);
    }
    putchar('\n');
}

static void print_options(const struct action *action)
{
    puts("\nOptions:");
    FOR_EACH_IN_ARRAY (option, options) {
        if (!option_is_offered(option, action->bit))
            continue;
        SCOPED(heap)
        char *term = option_synopsis(option), *text = option_description(option, action->bit);
        print_entry(term, text);
    }
}

static struct error *print_analysis(const char *name)
{
    const struct analysis *analysis = NULL;
    TRY(analysis_choose(name, &analysis));
    printf("%s: %s\n\nKnobs (--knob NAME=VALUE):\n", analysis->name, analysis->summary);
    for (const struct knob *knob = knobs; knob->name; knob++) {
        SCOPED(heap) char *text = xasprintf("%s. Takes %s", knob->summary, knob->values);
        print_entry(knob->name, text);
    }
    return NULL;
}

static void print_choices(const struct action *action, const struct report_kind *only_kind)
{
    SCOPED(word_list) struct word_list words = {0};
    const char *heading = vocabulary_of_operand(action, &words);
    if (only_kind) {
        puts("");
        print_entry(only_kind->name, only_kind->summary);
    } else if (heading) {
        printf("\n%s:\n", heading);
        FOR_EACH (word, &words.words)
            print_entry(word->name, word->summary);
    } else if (action->bit == FOR_IMPORT) {
        puts("\nFormats, known by their contents, and also when compressed with gzip, zstd or xz:");
        SCOPED(string_list) string_list formats = {0};
        import_format_descriptions(&formats);
        FOR_EACH (format, &formats)
            printf("  %s\n", *format);
    } else if (action->bit == FOR_EXPORT) {
        puts("\nFormats:");
        for (const struct exporter *exporter = exporters; exporter->name; exporter++)
            print_entry(exporter->name, exporter->summary);
    }
}

struct error *help_print(const struct action *action, const char *topic)
{
    if (topic && action->bit == FOR_COLLECT)
        return print_analysis(topic);
    size_t kind = SIZE_MAX;
    if (topic && action->bit == FOR_REPORT)
        TRY(CHOOSE("report", topic, report_kinds, &kind));
    printf("Usage: sonde %s%s%s\n%s.\n", action->name, *action->usage ? " " : "", action->usage,
           action->summary);
    print_choices(action, kind == SIZE_MAX ? NULL : &report_kinds[kind]);
    print_options(action);
    return NULL;
}

struct error *run_help(const struct settings *settings, int *status)
{
    (void)status;
    TRY(settings_expect_operands(settings, 2));
    if (settings->operands.count) {
        size_t index;
        TRY(CHOOSE("action", settings->operands.items[0], actions, &index));
        return help_print(&actions[index], settings->operands.items[1]);
    }
    puts("Sonde shows where a program's time goes, on this machine or on a target.\n\n"
         "  sonde collect hotspots -- ./app\n"
         "  sonde collect hotspots -t ssh:root@board --upload ./app\n"
         "  sonde report hotspots --group-by source-line\n\n"
         "Actions ('sonde help ACTION' says more):");
    for (const struct action *action = actions; action->name; action++)
        print_entry(action->name, action->summary);
    puts("\nVTune's spelling works too, and gives VTune's columns:\n\n"
         "  sonde -collect hotspots -knob sampling-mode=sw -- ./app\n"
         "  sonde -report hotspots -format csv -csv-delimiter comma");
    return NULL;
}
