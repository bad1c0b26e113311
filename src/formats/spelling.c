#include "formats/spelling.h"

#include "base/io.h"
#include "formats/digits.h"
#include "query/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

void buffer_printable(struct buffer *out, const char *text)
{
    for (const char *at = text; *at;) {
        const uint8_t *bytes = (const uint8_t *)at;
        size_t length = 0;
        while (bytes[length] >= ' ' && bytes[length] < 0x7f)
            length++;
        if (!length && !utf8_is_control(at))
            length = utf8_length(at);
        if (length)
            buffer_append(out, (struct bytes){bytes, length});
        else
            buffer_printf(out, "\\x%02x", *bytes);
        at += MAX(length, 1);
    }
}

char *text_printable(const char *text)
{
    struct buffer out = {0};
    buffer_printable(&out, text);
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
    struct figure figure = {0};
    size_t digits = 1;
    for (uint64_t rest = count; rest >= 10; rest /= 10)
        digits++;
    char *at = figure.text + digits + (digits - 1) / 3;
    for (size_t done = 0; done < digits; done++, count /= 10) {
        if (done && done % 3 == 0)
            *--at = ',';
        *--at = (char)('0' + count % 10);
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

static void take_text(struct buffer *out, char *text)
{
    buffer_print(out, text);
    free(text);
}

static void spell_value(struct buffer *out, enum column_type type, const struct cell *cell)
{
    switch (type) {
    case COLUMN_COUNT:
        buffer_print(out, figure_count(cell->number).text);
        break;
    case COLUMN_ID:
        buffer_decimal(out, cell->number, 1);
        break;
    case COLUMN_ADDRESS:
        buffer_printf(out, "0x%" PRIx64, cell->number);
        break;
    case COLUMN_NANOSECONDS:
        buffer_fixed(out, (double)cell->number / (double)NS_PER_SECOND, 3);
        buffer_u8(out, 's');
        break;
    case COLUMN_DURATION:
        take_text(out, spell_duration(cell->number));
        break;
    case COLUMN_RATE:
        buffer_printf(out, "%.1f/s", cell->real);
        break;
    case COLUMN_PERCENT:
        buffer_fixed(out, cell->real, 1);
        buffer_u8(out, '%');
        break;
    case COLUMN_FLAG:
        buffer_print(out, cell->number ? "yes" : "no");
        break;
    case COLUMN_COUNT_CHANGE:
    case COLUMN_TIME_CHANGE:
    case COLUMN_DURATION_CHANGE:
    case COLUMN_PERCENT_CHANGE:
        take_text(out, spell_change(type, cell->real));
        break;
    case COLUMN_CODE:
        take_text(out, spell_code(cell->text));
        break;
    default:
        buffer_printable(out, cell->text);
    }
}

void buffer_cell(struct buffer *out, const struct table *table, const struct column *column,
                 const struct cell *cell)
{
    bool is_zero = column->type == COLUMN_PERCENT ? cell->real == 0 : !cell->number;
    if (column->type == COLUMN_METRIC && (cell->is_set || !table->is_listing))
        take_text(out, metric_spell(table->metrics.metrics.items[column->source].kind,
                                    (struct metric_value){cell->is_set, cell->is_uncertain,
                                                          cell->is_flagged, cell->real}));
    else if (!cell->is_set && column->group && !table->is_listing && !table->lists[0])
        buffer_u8(out, '-');
    else if (cell->is_set && !(table->is_listing && column->form && is_zero))
        spell_value(out, column->type, cell);
}

char *spell_cell(const struct table *table, const struct column *column, const struct cell *cell)
{
    struct buffer out = {0};
    buffer_cell(&out, table, column, cell);
    return buffer_take_text(&out);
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
