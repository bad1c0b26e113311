/* "outermost;...;innermost WEIGHT", sorted, with each stack once. */
#include "formats/exporters.h"
#include "query/calls.h"

#include <ctype.h>
#include <inttypes.h>

struct folded_line {
    const char *stack;
    uint64_t weight;
};

static int line_compare(const void *left, const void *right)
{
    return strcmp(((const struct folded_line *)left)->stack,
                  ((const struct folded_line *)right)->stack);
}

/* Some readers also end a line at Unicode's line and paragraph separators. */
static bool is_blank(const char *at)
{
    return *at == ' ' || utf8_is_control(at) || text_starts_with(at, "\xe2\x80\xa8") ||
           text_starts_with(at, "\xe2\x80\xa9");
}

/* Readers take "name 12 34" for the two weights of a differential flame graph. */
static void join_last_number(struct buffer *line, size_t start)
{
    size_t end = line->size;
    while (end > start && line->data[end - 1] == ' ')
        end--;
    size_t at = end;
    while (at > start && (isdigit(line->data[at - 1]) || line->data[at - 1] == '.'))
        at--;
    if (at > start && at < end && isdigit(line->data[at]) && line->data[at - 1] == ' ')
        line->data[at - 1] = '_';
}

/* A name must not hold the format's separators, as Rust's "[u8; 4]" does. */
static void append_name(struct buffer *line, const char *name)
{
    size_t start = line->size;
    for (const char *at = name; *at; at += MAX(utf8_length(at), 1)) {
        if (!utf8_length(at))
            buffer_print(line, "\xef\xbf\xbd");
        else if (*at == ';' || is_blank(at))
            buffer_u8(line, *at == ';' ? ':' : ' ');
        else
            buffer_append(line, (struct bytes){(const uint8_t *)at, utf8_length(at)});
    }
    join_last_number(line, start);
}

/* Readers skip a line that starts with "# " as a comment. */
static void keep_from_comment(struct buffer *line)
{
    char *first = buffer_text(line);
    first += strspn(first, " ");
    if (first[0] == '#' && (!first[1] || first[1] == ' '))
        *first = '_';
}

static void spell_stack(const struct view *view, const struct call_tree *tree, uint32_t call,
                        struct buffer *line)
{
    SCOPED(vector) u32_vector functions = {0};
    for (; call; call = tree->calls.items[call].caller)
        vector_push(&functions, tree->calls.items[call].function);
    line->size = 0;
    while (functions.count) {
        append_name(line, view->profile->functions.items[functions.items[--functions.count]].name);
        buffer_print(line, functions.count ? ";" : "");
    }
    keep_from_comment(line);
}

struct error *folded_write(FILE *out, const struct export_source *source)
{
    const struct view *view = source->view;
    SCOPED(call_tree) struct call_tree tree;
    call_tree_open(&tree, view);
    SCOPED(arena) struct arena texts = {0};
    SCOPED(buffer) struct buffer spelled = {0};
    SCOPED(vector) VECTOR(struct folded_line) lines = {0};
    for (uint32_t call = 1; call < tree.calls.count; call++) {
        uint64_t weight = costs_row(&tree.self, call)[view->weight];
        if (weight) {
            spell_stack(view, &tree, call, &spelled);
            vector_push(&lines,
                        (struct folded_line){arena_copy(&texts, buffer_bytes(&spelled)), weight});
        }
    }
    vector_sort(&lines, line_compare);
    bool is_time = view->weight && view_event(view, view->weight)->unit == UNIT_NANOSECONDS;
    FOR_EACH (line, &lines) {
        if (line < vector_last(&lines) && text_equal(line->stack, line[1].stack))
            line[1].weight += line->weight;
        else
            fprintf(out, "%s %" PRIu64 "\n", line->stack,
                    is_time ? (line->weight + 500) / 1000 : line->weight);
    }
    return NULL;
}
