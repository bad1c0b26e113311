/*
 * The call graphs of FreeBSD's `pmcstat -G`. Under "@ EVENT [N samples]", each tree starts at a
 * sampled function and goes out to its callers, a space deeper for each:
 * "SHARE% [SAMPLES] FUNCTION @ MODULE". The module is left out while it stays the same.
 */
#include "base/text.h"
#include "formats/text_formats.h"

#include <inttypes.h>

struct node {
    uint32_t location;
    uint64_t rest; /* of its samples, those that no caller has taken */
};

struct graph {
    struct made_profile *made;
    const struct text_line *heading;
    uint32_t event, module;
    uint64_t stated, found;
    size_t margin;
    VECTOR(struct node) path;
};

static void graph_cleanup(struct graph *graph)
{
    vector_free(&graph->path);
}

static bool is_heading(const struct text_line *line)
{
    return text_starts_with(line_body(line), "@ ") && text_ends_with(line->text, " samples]") &&
           strchr(line->text, '[');
}

/* Where its count starts; NULL if the line is no node. */
static const char *count_of(const struct text_line *line)
{
    const char *at = line_body(line) + strspn(line_body(line), "0123456789.,");
    if (at == line_body(line) || *at++ != '%')
        return NULL;
    at += strspn(at, " \t");
    return *at == '[' ? at + 1 : NULL;
}

static bool recognize(const struct text_file *file)
{
    for (size_t at = 0; at < MIN(file->lines.count, RECOGNIZED_LINES); at++)
        if (is_heading(&file->lines.items[at]) || count_of(&file->lines.items[at]))
            return true;
    return false;
}

static void leave_to_depth(struct graph *graph, size_t depth)
{
    for (; graph->path.count > depth; graph->path.count--) {
        uint64_t count = vector_last(&graph->path)->rest;
        uint32_t stack = 0;
        for (size_t at = graph->path.count; count && at--;)
            stack = made_stack(graph->made, stack, graph->path.items[at].location);
        if (count)
            made_add_sample(graph->made,
                            (struct made_sample){stack, .event = graph->event, count, count});
    }
}

static void close_event(struct graph *graph)
{
    leave_to_depth(graph, 0);
    if (!graph->heading || graph->found == graph->stated)
        return;
    struct profile *profile = graph->made->builder.profile;
    SCOPED(heap)
    char *notice = xasprintf("line %zu of the imported file states %" PRIu64 " samples of %s, but "
                             "its call graphs hold %" PRIu64 ": it was cut off or edited",
                             graph->heading->number, graph->stated,
                             profile->events.items[graph->event].name, graph->found);
    profile_add_notice(profile, notice);
}

static struct error *read_count(const struct text_line *line, const char *start, const char *end,
                                uint64_t *count)
{
    SCOPED(heap) char *text = xstrndup(start, end ? (size_t)(end - start) : 0);
    return whole_number_read(text, count)
               ? NULL
               : line_error(line, "it has no count of samples in brackets; run pmcstat -G again");
}

static struct error *open_event(struct graph *graph, const struct text_line *line)
{
    close_event(graph);
    const char *name = line_body(line) + 1, *bracket = strrchr(name, '[');
    SCOPED(heap) char *event = xstrndup(name, (size_t)(bracket - name));
    graph->heading = line;
    graph->margin = line->indent;
    graph->event = made_event(graph->made, text_trim(event), UNIT_COUNT, 0);
    graph->found = 0;
    return read_count(line, bracket + 1, strrchr(bracket, ' '), &graph->stated);
}

static struct error *read_node(struct graph *graph, const struct text_line *line)
{
    const char *start = count_of(line), *end = strchr(start, ']');
    uint64_t count = 0;
    TRY(read_count(line, start, end, &count));
    if (!graph->heading)
        return line_error(line, "no line '@ EVENT [N samples]' comes before it; import all of "
                                "what pmcstat -G wrote");
    size_t depth = line->indent - graph->margin;
    if (depth <= graph->path.count)
        leave_to_depth(graph, depth);
    if (depth != graph->path.count || (depth && count > vector_last(&graph->path)->rest))
        return line_error(line, "it fits under no line above it, by its indentation and its count; "
                                "import the file as pmcstat -G wrote it");
    SCOPED(heap) char *function = xstrdup(end + 1);
    char *module = strstr(function, " @ ");
    if (!module && !depth)
        return line_error(line, "it has no '@ MODULE', so the file was cut off or its indentation "
                                "was lost; import it as pmcstat -G wrote it");
    if (module) {
        *module = 0;
        graph->module = made_module(graph->made, module + 3, NULL);
    }
    if (depth)
        vector_last(&graph->path)->rest -= count;
    else
        graph->found += count;
    vector_push(
        &graph->path,
        (struct node){location_of_name(graph->made, graph->module, text_trim(function)), count});
    return NULL;
}

static struct error *read_lines(const struct text_file *file, struct made_profile *made)
{
    SCOPED(graph) struct graph graph = {.made = made};
    struct skipped_lines skipped = {0};
    FOR_EACH (line, &file->lines) {
        if (is_heading(line))
            TRY(open_event(&graph, line));
        else if (count_of(line))
            TRY(read_node(&graph, line));
        else
            skipped_lines_add(&skipped, line);
    }
    close_event(&graph);
    profile_set_property(made->builder.profile, "periods_are_unknown", "true");
    skipped_lines_report(&skipped, made);
    return NULL;
}

const struct text_format pmcstat_format = {"pmcstat", "call graphs from 'pmcstat -G'", recognize,
                                           read_lines, false};
