#include "formats/html_parts.h"
#include "formats/markup.h"
#include "formats/viewer.h"

static const char *style_of(const struct column *column)
{
    return column->type == COLUMN_CODE       ? "code"
           : column->type == COLUMN_FUNCTION ? "function"
           : column->type == COLUMN_TEXT     ? "text"
                                             : "number";
}

/* Counts from 1; 0 if the page lists no source for the row. */
static size_t listing_of(const struct hot_source *hot, uint32_t row)
{
    for (size_t at = 0; hot && at < hot->functions.count; at++)
        if (hot->functions.items[at].row == row)
            return at + 1;
    return 0;
}

static void write_cell(FILE *out, struct html_table what, uint32_t row, size_t index)
{
    const struct column *column = &what.table->columns.items[index];
    const struct cell *cell = table_cell(what.table, row, index);
    SCOPED(heap) char *text = spell_cell(what.table, column, cell);
    size_t listing = column->type == COLUMN_FUNCTION ? listing_of(what.links, row) : 0;
    fprintf(out, "<td class=\"%s%s\"", style_of(column), cell->is_flagged ? " flagged" : "");
    if (column->type == COLUMN_PERCENT && cell->is_set && cell->real > 0)
        fprintf(out, " style=\"--share:%.1f%%\"", cell->real);
    putc('>', out);
    if (listing)
        fprintf(out, "<a href=\"#source-%zu\">", listing);
    markup_text(out, text);
    fputs(listing ? "</a></td>" : "</td>", out);
}

static void write_sum(FILE *out, struct html_table what, const char *name, uint64_t weight)
{
    const struct view *view = what.summed;
    fputs("<tr>", out);
    FOR_EACH (column, &what.table->columns) {
        if (!(column->formats & IN_TEXT))
            continue;
        struct figure figure = {""};
        if (column->form == FORM_PERCENT)
            figure = viewer_share(weight, view->total[view->weight]);
        else if (column->form && column->type != COLUMN_METRIC && column->source == view->weight)
            figure = column->type == COLUMN_COUNT ? figure_count(weight) : figure_seconds(weight);
        bool is_name = name && column_is_text(column);
        markup_element(out, is_name ? "td" : "td class=\"number\"", "%s",
                       is_name ? name : figure.text);
        name = is_name ? NULL : name;
    }
    fputs("</tr>\n", out);
}

static void write_sums(FILE *out, struct html_table what)
{
    const struct table *table = what.table;
    uint64_t total = what.summed->total[what.summed->weight], rest = total;
    FOR_EACH (row, &table->order)
        rest -= table->rows.items[*row].weight;
    SCOPED(heap) char *others = xasprintf("%s more", figure_count(table->omitted_rows).text);
    fputs("<tfoot>", out);
    if (table->omitted_rows)
        write_sum(out, what, others, rest);
    write_sum(out, what, "Total", total);
    fputs("</tfoot>", out);
}

static void write_remarks(FILE *out, struct html_table what)
{
    const struct table *table = what.table;
    bool has_uncertain = false, has_flagged = false;
    FOR_EACH (row, &table->order)
        for (size_t index = 0; index < table->columns.count; index++) {
            bool is_shown = table->columns.items[index].formats & IN_TEXT;
            has_uncertain |= is_shown && table_cell(table, *row, index)->is_uncertain;
            has_flagged |= is_shown && table_cell(table, *row, index)->is_flagged;
        }
    if (has_uncertain || has_flagged)
        markup_element(out, "p class=\"muted\"", "%s%s",
                       has_flagged ? "! is over the metric's threshold. " : "",
                       has_uncertain ? "? rests on too few samples." : "");
    if (table->omitted_rows && !what.summed)
        markup_element(out, "p class=\"muted\"", "Lighter rows left out: %s",
                       figure_count(table->omitted_rows).text);
    if (table->footnote)
        markup_element(out, "p class=\"muted\"", "%s", table->footnote);
}

void html_write_table(FILE *out, struct html_table what)
{
    const struct table *table = what.table;
    if (!table->order.count)
        return;
    fprintf(out, "<div class=\"scroller\"><table%s><thead><tr>",
            table->is_listing ? " class=\"listing\"" : "");
    size_t width = 0;
    FOR_EACH (column, &table->columns)
        if (column->formats & IN_TEXT) {
            markup_element(out, column_is_text(column) ? "th" : "th class=\"number\"", "%s",
                           column->title);
            width++;
        }
    fputs("</tr></thead>\n<tbody>", out);
    FOR_EACH (id, &table->order) {
        const struct row *row = &table->rows.items[*id];
        if (row->heading) {
            fprintf(out, "<tr class=\"heading\"><td colspan=\"%zu\">", width);
            markup_text(out, row->heading);
            fputs("</td></tr>\n", out);
        }
        fputs(table->is_listing && row->weight ? "<tr class=\"hot\">" : "<tr>", out);
        for (size_t index = 0; index < table->columns.count; index++)
            if (table->columns.items[index].formats & IN_TEXT)
                write_cell(out, what, *id, index);
        fputs("</tr>\n", out);
    }
    fputs("</tbody>", out);
    if (what.summed)
        write_sums(out, what);
    fputs("</table></div>\n", out);
    write_remarks(out, what);
}
