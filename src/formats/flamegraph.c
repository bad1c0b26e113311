/* A flame graph in an SVG file of its own, under lines that say what it shows. */
#include "formats/flame_picture.h"
#include "formats/markup.h"
#include "formats/viewer.h"
#include "query/carried.h"

enum { MARGIN = 12, WIDTH = FLAME_WIDTH + 2 * MARGIN, LINE_LENGTH = 150, WARNING_LIMIT = 5 };

struct caption {
    FILE *out;
    size_t lines;
};

/* SVG does not wrap text, so the whole of a long line is in its tooltip. */
static void write_line(struct caption *caption, const char *style, const char *text)
{
    SCOPED(heap) char *line = markup_printable(text);

    fprintf(caption->out, "<text class=\"%s\" x=\"1%%\" y=\"%zu\">", style,
            MARGIN / 2 + ++caption->lines * FLAME_ROW);
    if (markup_clip(caption->out, line, LINE_LENGTH))
        markup_element(caption->out, "title", "%s", line);
    fputs("</text>\n", caption->out);
}

static string_list warning_lines(const warning_list *warnings)
{
    string_list lines = {0};
    FOR_EACH (warning, warnings)
        if (!warning->is_minor && lines.count < WARNING_LIMIT) {
            SCOPED(heap) char *text = string_list_join(&warning->lines, " — ");
            string_list_take(&lines, xasprintf("Warning: %s", text));
        } else if (!warning->is_minor && lines.count == WARNING_LIMIT) {
            string_list_add(&lines, "There are more warnings, which 'sonde report summary' lists");
        }
    return lines;
}

struct error *flamegraph_write(FILE *out, const struct export_source *source)
{
    const struct view *view = source->view;
    SCOPED(flame_cut) struct flame_cut cut;
    flame_cut_open(&cut, view);
    carried_warn_of_stacks(view->profile, source->warnings);
    SCOPED(string_list) string_list warnings = warning_lines(source->warnings);
    flame_cut_warn(&cut, source->warnings);
    if (cut.omitted_calls)
        string_list_take(&warnings,
                         xasprintf("Note: %s", vector_last(source->warnings)->lines.items[0]));

    SCOPED(heap) char *title = viewer_title(source), *options = viewer_options(view);
    SCOPED(heap)
    char *total = xasprintf("Total %s: %s%s%s", viewer_event_name(view),
                            viewer_figure(view, view->total[view->weight]).text,
                            *options ? ", with " : "", options);
    size_t top = MARGIN + (2 + warnings.count) * FLAME_ROW,
           height = top + flame_picture_height(&cut) + MARGIN;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"sheet\" width=\"%d\" "
            "height=\"%zu\" viewBox=\"0 0 %d %zu\">\n",
            WIDTH, height, WIDTH, height);
    markup_element(out, "title", "%s", title);
    fputs("\n<style>\n", out);
    markup_escape(out, markup_file("flame.css"));
    fputs("</style>\n<rect class=\"paper\" width=\"100%\" height=\"100%\"/>\n", out);
    struct caption caption = {.out = out};
    write_line(&caption, "heading", title);
    write_line(&caption, "legend", total);
    FOR_EACH (line, &warnings)
        write_line(&caption, "caution", *line);
    SCOPED(heap) char *placing = xasprintf("x=\"1%%\" y=\"%zu\" width=\"98%%\"", top);
    flame_picture_write(out, &cut, placing);
    fputs("<script>\n", out);
    SCOPED(buffer) struct buffer script = flame_picture_script();
    markup_escape(out, buffer_bytes(&script));
    fputs("</script>\n</svg>\n", out);
    return NULL;
}
