/* VTune's top-down report: a row for each call, indented by its depth, below the row "Total". */
#include "base/text.h"
#include "formats/csv_sheet.h"
#include "formats/foreign.h"
#include "formats/text_formats.h"

#include <strings.h>

#define FUNCTION_TITLE "Function Stack"
#define EVENT_PREFIX "Hardware Event Count:"

struct measure {
    size_t column;
    uint32_t event;
    int exponent;
};

typedef VECTOR(struct measure) measure_list;

static bool recognize(const struct text_file *file)
{
    return sheet_recognize(file, FUNCTION_TITLE);
}

/* The others are totals, ratios, or parts of these. */
static measure_list find_measures(const struct sheet *sheet, struct made_profile *made)
{
    static const struct {
        const char *title, *event;
        enum event_unit unit;
    } known[] = {
        {"CPU Time:Self", "cpu-clock", UNIT_NANOSECONDS},
        {"Clockticks:Self", "cycles", UNIT_COUNT},
        {"Instructions Retired:Self", "instructions", UNIT_COUNT},
        {"Wait Time:Self", "waiting", UNIT_NANOSECONDS},
    };
    measure_list measures = {0};
    FOR_EACH_IN_ARRAY (kind, known) {
        size_t column = sheet_column(sheet, kind->title);
        if (column != NO_COLUMN)
            vector_push(&measures,
                        (struct measure){column, made_event(made, kind->event, kind->unit, 1),
                                         kind->unit == UNIT_NANOSECONDS ? 9 : 0});
    }
    for (size_t column = 0; column < sheet->width; column++) {
        const char *title = sheet_text(&sheet->header, column);
        if (!text_starts_with(title, EVENT_PREFIX) || !text_ends_with(title, ":Self"))
            continue;
        title += strlen(EVENT_PREFIX);
        SCOPED(heap)
        char *name = xstrndup(title, strlen(title) - MIN(strlen(title), strlen(":Self")));
        vector_push(&measures, (struct measure){column, made_event(made, name, UNIT_COUNT, 1), 0});
    }
    return measures;
}

static struct error *add_costs(const struct sheet *sheet, const struct sheet_row *row,
                               const measure_list *measures, uint32_t stack,
                               struct made_profile *made)
{
    struct made_sample sample = {.stack = stack};
    FOR_EACH (measure, measures) {
        sample.event = measure->event;
        TRY(sheet_number(sheet, row, measure->column, measure->exponent, &sample.value));
        if (sample.value)
            made_add_sample(made, sample);
        sample.continues |= sample.value > 0;
    }
    return NULL;
}

static struct error *read_lines(const struct text_file *file, struct made_profile *made)
{
    SCOPED(sheet) struct sheet sheet = {0};
    TRY(sheet_read(&sheet, file, FUNCTION_TITLE));
    SCOPED(vector) measure_list measures = find_measures(&sheet, made);
    if (!measures.count)
        return line_error(sheet.header.line, "it has no column 'CPU Time:Self'; " VTUNE_ADVICE);
    size_t names = sheet_column(&sheet, FUNCTION_TITLE), modules = sheet_column(&sheet, "Module");
    size_t step = 0;
    SCOPED(vector) u32_vector path = {0};
    FOR_EACH (row, &sheet.rows) {
        size_t indent = row->cells[names].indent - sheet.rows.items[0].cells[names].indent;
        step = step ? step : indent;
        uint32_t stack = 0;
        TRY(sheet_descend(&path, row,
                          !indent         ? 0
                          : indent % step ? SIZE_MAX
                                          : indent / step,
                          &stack));
        const char *name = sheet_text(row, names), *module = sheet_text(row, modules);
        bool is_root = !indent && strcasecmp(name, "Total") == 0;
        if (is_root && row > sheet.rows.items)
            return line_error(row->line, "a second tree or a sum starts here; import one report at "
                                         "a time, as VTune wrote it");
        if (!is_root)
            stack = made_call(made, stack, strcasecmp(module, "[Unknown]") ? module : NULL, name);
        vector_push(&path, stack);
        TRY(add_costs(&sheet, row, &measures, stack, made));
    }
    skipped_lines_report(&sheet.skipped, made);
    return NULL;
}

const struct text_format vtune_csv_format = {"vtune-csv", "VTune's top-down report", recognize,
                                             read_lines, false};
