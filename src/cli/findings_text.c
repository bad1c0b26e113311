#include "cli/findings_text.h"

#include "query/findings.h"

/* A template's whole name can fill the screen; the JSON has every command. */
enum { COMMAND_LIMIT = 200 };
enum { INDENT = 3 };

static void print_wrapped(const struct console *console, enum tone tone, const char *text)
{
    SCOPED(string_list) string_list words = {0};
    string_list_split(&words, text, " ");
    size_t column = INDENT;
    FOR_EACH (word, &words) {
        if (word > words.items) {
            bool fits = !console->width || column + 1 + text_width(*word) <= console->width;
            fprintf(console->file, "%s%*s", fits ? "" : "\n", fits ? 1 : INDENT, "");
            column = fits ? column + 1 : INDENT;
        }
        console_print(console, tone, "%s", *word);
        column += text_width(*word);
    }
    putc('\n', console->file);
}

void findings_print(const struct console *console, const struct view *view,
                    const char *result_directory)
{
    SCOPED(finding_list) finding_list findings = findings_of(view);
    if (!findings.count)
        return;
    console_line(console, TONE_FAINT, "Findings");
    FOR_EACH (finding, &findings) {
        console_print(console, TONE_FAINT, "%zu. ", (size_t)(finding - findings.items) + 1);
        print_wrapped(console, finding == findings.items ? TONE_STRONG : TONE_PLAIN, finding->text);
        SCOPED(heap) char *command = finding_command(finding, view, result_directory);
        if (strlen(command) <= COMMAND_LIMIT && !text_equal(finding->evidence.report, "summary"))
            console_line(console, TONE_FAINT, "   %s", command);
    }
    putc('\n', console->file);
}
