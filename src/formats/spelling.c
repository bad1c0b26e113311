#include "formats/spelling.h"

#include "base/io.h"
#include "query/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

char *text_printable(const char *text)
{
    struct buffer out = {0};
    for (const char *at = text; *at;) {
        const uint8_t *bytes = (const uint8_t *)at;
        size_t length = utf8_length(at);
        bool is_control = utf8_is_control(at);
        if (length && !is_control)
            buffer_append(&out, (struct bytes){bytes, length});
        else
            buffer_printf(&out, "\\x%02x", *bytes);
        at += is_control ? 1 : MAX(length, 1);
    }
    return buffer_take_text(&out);
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}

struct figure figure_count(uint64_t count)
{
    struct figure digits, figure = {0};
    int length = snprintf(digits.text, sizeof digits.text, "%" PRIu64, count);
    for (int from = 0, to = 0; from < length; from++) {
        if (from && (length - from) % 3 == 0)
            figure.text[to++] = ',';
        figure.text[to++] = digits.text[from];
    }
    return figure;
}

struct figure figure_seconds(uint64_t time_ns)
{
    struct figure figure;
    snprintf(figure.text, sizeof figure.text, "%.3fs", (double)time_ns / (double)NS_PER_SECOND);
    return figure;
}

struct figure figure_bytes(uint64_t size)
{
    static const char *const units[] = {"KB", "MB", "GB"};
    struct figure figure;
    double amount = (double)size / 1024;
    size_t unit = 0;
    for (; amount >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    snprintf(figure.text, sizeof figure.text, "%.1f %s", amount, units[unit]);
    return figure;
}

char *metric_spell(const struct metric_kind *kind, struct metric_value value)
{
    const char *mark = value.is_uncertain ? "?" : value.is_flagged ? "!" : " ";
    if (!value.is_known)
        return xstrdup("- ");
    return xasprintf("%.*f%s%s", kind->unit == METRIC_RATIO ? 2 : 1, value.value,
                     kind->unit == METRIC_PERCENT ? "%" : "", mark);
}

char *spell_code(const char *text)
{
    enum { TAB_WIDTH = 4 };
    SCOPED(buffer) struct buffer spaced = {0};
    for (const char *at = text; *at; at++)
        do
            buffer_u8(&spaced, *at == '\t' ? ' ' : (uint8_t)*at);
        while (*at == '\t' && spaced.size % TAB_WIDTH);
    return text_printable(buffer_text(&spaced));
}

static char *spell_duration(uint64_t time_ns)
{
    static const char *const units[] = {"us", "ms", "s"};
    double amount = (double)time_ns / 1000;
    size_t unit = 0;
    for (; amount >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1000;
    return xasprintf("%.3f%s", amount, units[unit]);
}

static char *spell_change(enum column_type type, double change)
{
    const char *sign = change > 0 ? "+" : change < 0 ? "-" : "";
    if (type == COLUMN_PERCENT_CHANGE)
        return isfinite(change) ? xasprintf("%s%.1f%%", sign, fabs(change)) : xstrdup("new");
    uint64_t size = (uint64_t)fabs(change);
    SCOPED(heap)
    char *text = type == COLUMN_DURATION_CHANGE ? spell_duration(size)
                 : type == COLUMN_TIME_CHANGE   ? xstrdup(figure_seconds(size).text)
                                                : xstrdup(figure_count(size).text);
    return xasprintf("%s%s", sign, text);
}

char *spell_cell(const struct table *table, const struct column *column, const struct cell *cell)
{
    if (column->type == COLUMN_METRIC && (cell->is_set || !table->is_listing))
        return metric_spell(
            table->metrics.metrics.items[column->source].kind,
            (struct metric_value){cell->is_set, cell->is_uncertain, cell->is_flagged, cell->real});
    if (!cell->is_set && column->group && !table->is_listing && !table->lists[0])
        return xstrdup("-");
    bool is_zero = column->type == COLUMN_PERCENT ? cell->real == 0 : !cell->number;
    if (!cell->is_set || (table->is_listing && column->form && is_zero))
        return xstrdup("");
    switch (column->type) {
    case COLUMN_COUNT:
        return xstrdup(figure_count(cell->number).text);
    case COLUMN_ID:
        return xasprintf("%" PRIu64, cell->number);
    case COLUMN_ADDRESS:
        return xasprintf("0x%" PRIx64, cell->number);
    case COLUMN_NANOSECONDS:
        return xstrdup(figure_seconds(cell->number).text);
    case COLUMN_DURATION:
        return spell_duration(cell->number);
    case COLUMN_RATE:
        return xasprintf("%.1f/s", cell->real);
    case COLUMN_PERCENT:
        return xasprintf("%.1f%%", cell->real);
    case COLUMN_FLAG:
        return xstrdup(cell->number ? "yes" : "no");
    case COLUMN_COUNT_CHANGE:
    case COLUMN_TIME_CHANGE:
    case COLUMN_DURATION_CHANGE:
    case COLUMN_PERCENT_CHANGE:
        return spell_change(column->type, cell->real);
    case COLUMN_CODE:
        return spell_code(cell->text);
    default:
        return text_printable(cell->text);
    }
}

char *spell_run_end(const struct profile_run *run)
{
    static const char *const reasons[] = {[END_STOPPED] = "stopped",
                                          [END_DURATION] = "ran its duration",
                                          [END_DATA_LIMIT] = "reached its data limit",
                                          [END_DETACHED] = "detached"};
    if (!run->has_end || run->end.reason >= END_BROKEN)
        return xstrdup("broken off");
    if (run->end.reason != END_EXITED)
        return xstrdup(reasons[run->end.reason]);
    if (run->end.exit_kind == EXIT_SIGNAL)
        return xasprintf("killed by signal %u", run->end.exit_value);
    return run->end.exit_kind == EXIT_CODE ? xasprintf("exit status %u", run->end.exit_value)
                                           : xstrdup("ended");
}
