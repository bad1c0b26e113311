/* Folded stacks: "outermost;...;innermost WEIGHT", one a line. */
#include "base/text.h"
#include "formats/text_formats.h"

static bool is_comment(const struct text_line *line)
{
    return !*line->text || text_starts_with(line->text, "# ") || text_equal(line->text, "#");
}

/* Its last word, if that looks like a number. */
static char *weight_of(const struct text_line *line)
{
    char *body = line_body(line), *word = body + strlen(body);
    while (word > body && word[-1] != ' ' && word[-1] != '\t')
        word--;
    struct number number;
    bool is_number = !word[strspn(word, "-0123456789")] || number_read(word, '.', 0, &number) ||
                     number_read(word, ',', 0, &number);
    return word > body && is_number && strpbrk(word, "0123456789") ? word : NULL;
}

/* Any text has a line that ends in a number, so most must; all, if none has a caller. */
static bool recognize(const struct text_file *file)
{
    size_t stacks = 0, deep_stacks = 0, others = 0;
    for (size_t at = 0; at < MIN(file->lines.count, RECOGNIZED_LINES); at++) {
        const struct text_line *line = &file->lines.items[at];
        if (is_comment(line))
            continue;
        bool is_stack = weight_of(line);
        stacks += is_stack;
        deep_stacks += is_stack && strchr(line->text, ';');
        others += !is_stack;
    }
    return stacks && (deep_stacks ? stacks >= others : !others);
}

static uint32_t read_stack(char *names, struct made_profile *made)
{
    uint32_t stack = 0;
    for (char *name; (name = strsep(&names, ";"));)
        if (*(name = text_trim(name)))
            stack = made_call(made, stack, NULL, name);
    return stack;
}

static bool ends_in_number(const char *names)
{
    const char *space = strrchr(names, ' ');
    uint64_t number;
    return space && text_to_u64(space + 1, &number);
}

static struct error *read_lines(const struct text_file *file, struct made_profile *made)
{
    struct skipped_lines skipped = {0};
    const struct text_line *last = NULL;
    size_t stacks = 0, with_two_weights = 0;
    FOR_EACH (line, &file->lines) {
        char *weight = is_comment(line) ? NULL : weight_of(line);
        if (!weight && !is_comment(line) && strchr(line->text, ';'))
            return line_error(line, "the stack has no weight; end it with a space and a number or, "
                                    "if the file was cut off here, delete it");
        if (!weight && !is_comment(line))
            skipped_lines_add(&skipped, line);
        if (!weight)
            continue;
        SCOPED(heap) char *names = xstrndup(line->text, (size_t)(weight - line->text));
        last = line;
        stacks++;
        with_two_weights += ends_in_number(text_trim(names));
        TRY(add_bare_weight(file, line, weight,
                            (struct made_sample){.stack = read_stack(names, made)}, made));
    }
    if (stacks > 1 && with_two_weights == stacks)
        return line_error(last, "every stack has two weights, as from difffolded.pl; import the "
                                "two files that were compared, and give both results to -r");
    skipped_lines_report(&skipped, made);
    return NULL;
}

const struct text_format folded_format = {"folded", "folded stacks", recognize, read_lines, true};
