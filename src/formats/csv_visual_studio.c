/* The call tree that Visual Studio's profiler exports, from sampling or from instrumentation. */
#include "base/text.h"
#include "formats/csv_sheet.h"
#include "formats/foreign.h"
#include "formats/text_formats.h"

#include <inttypes.h>

#define FUNCTION_TITLE "Function Name"

enum field {
    FIELD_LEVEL,
    FIELD_SELF_SAMPLES,
    FIELD_TOTAL_SAMPLES,
    FIELD_CALLS,
    FIELD_SELF_NS,
    FIELD_MEAN_SELF_NS,
    FIELD_MEAN_TOTAL_NS,
    FIELD_SELF_SHARE,
    FIELD_TOTAL_SHARE,
    FIELD_COUNT
};

/* Times are in milliseconds. Shares are read as millionths. */
static const struct {
    const char *title;
    int exponent;
} fields[FIELD_COUNT] = {
    {"Level", 0},
    {"Exclusive Samples", 0},
    {"Inclusive Samples", 0},
    {"Number of Calls", 0},
    {"Elapsed Exclusive Time", 6},
    {"Avg Elapsed Exclusive Time", 6},
    {"Avg Elapsed Inclusive Time", 6},
    {"Elapsed Exclusive Time %", 4},
    {"Elapsed Inclusive Time %", 4},
};

/* The last digit of a time and of a share. */
#define TIME_STEP_NS 1e4
#define SHARE_STEP 100.0
#define WHOLE_SHARE 1e6

struct call {
    uint64_t values[FIELD_COUNT];
};

struct tree {
    struct sheet sheet;
    size_t columns[FIELD_COUNT];
    VECTOR(struct call) calls; /* by row */
    double run_ns;             /* 0 unless times must be worked out */
};

static void tree_cleanup(struct tree *tree)
{
    sheet_cleanup(&tree->sheet);
    vector_free(&tree->calls);
}

static bool recognize(const struct text_file *file)
{
    return sheet_recognize(file, FUNCTION_TITLE);
}

static bool has(const struct tree *tree, enum field field)
{
    return tree->columns[field] != NO_COLUMN;
}

static struct error *read_calls(struct tree *tree)
{
    for (enum field field = 0; field < FIELD_COUNT; field++)
        tree->columns[field] = sheet_column(&tree->sheet, fields[field].title);
    if (!has(tree, FIELD_LEVEL) || !(has(tree, FIELD_SELF_SAMPLES) || has(tree, FIELD_SELF_NS) ||
                                     (has(tree, FIELD_CALLS) && has(tree, FIELD_MEAN_SELF_NS))))
        return line_error(tree->sheet.header.line,
                          "it needs the column 'Level', and 'Exclusive Samples' or 'Elapsed "
                          "Exclusive Time'; " VISUAL_STUDIO_ADVICE);
    FOR_EACH (row, &tree->sheet.rows) {
        struct call call;
        if (!*sheet_text(row, tree->columns[FIELD_LEVEL]))
            return line_error(row->line, "it has no level; delete the row if it is a sum");
        for (enum field field = 0; field < FIELD_COUNT; field++)
            TRY(sheet_number(&tree->sheet, row, tree->columns[field], fields[field].exponent,
                             &call.values[field]));
        vector_push(&tree->calls, call);
    }
    return NULL;
}

/* From the row whose rounding matters least. */
static double estimate_run_ns(const struct tree *tree)
{
    double run_ns = 0, least_error = 1;
    FOR_EACH (call, &tree->calls) {
        double mean_ns = (double)call->values[FIELD_MEAN_TOTAL_NS],
               share = (double)call->values[FIELD_TOTAL_SHARE];
        double error = mean_ns > 0 && share > 0 ? TIME_STEP_NS / mean_ns + SHARE_STEP / share : 1;
        if (error < least_error && call->values[FIELD_CALLS]) {
            least_error = error;
            run_ns = mean_ns * (double)call->values[FIELD_CALLS] * WHOLE_SHARE / share;
        }
    }
    return has(tree, FIELD_SELF_SHARE) ? run_ns : 0;
}

/* A million calls of 0.00 ms may be most of the run, so the finer of two figures is taken. */
static uint64_t self_ns(const struct tree *tree, const struct call *call)
{
    if (has(tree, FIELD_SELF_NS))
        return call->values[FIELD_SELF_NS];
    double calls = (double)call->values[FIELD_CALLS];
    bool is_share_finer =
        tree->run_ns > 0 && tree->run_ns * SHARE_STEP / WHOLE_SHARE < calls * TIME_STEP_NS;
    double time_ns = is_share_finer
                         ? tree->run_ns * (double)call->values[FIELD_SELF_SHARE] / WHOLE_SHARE
                         : calls * (double)call->values[FIELD_MEAN_SELF_NS];
    return (uint64_t)MIN(time_ns, 0x1p63);
}

static void add_costs(const struct tree *tree, const struct call *call, struct made_sample sample,
                      struct made_profile *made)
{
    if (has(tree, FIELD_SELF_SAMPLES)) {
        sample.event = event_of_unit(made, UNIT_OF_SAMPLES);
        sample.value = sample.count = call->values[FIELD_SELF_SAMPLES];
    } else {
        sample.event = made_event(made, "elapsed-ns", UNIT_NANOSECONDS, 1);
        sample.value = self_ns(tree, call);
    }
    if (sample.value)
        made_add_sample(made, sample);
    sample.continues = sample.value;
    sample.value = call->values[FIELD_CALLS];
    if (sample.value) {
        sample.event = made_event(made, "calls", UNIT_COUNT, 1);
        made_add_sample(made, sample);
    }
}

static void note_shortfalls(const struct tree *tree, struct profile *profile)
{
    uint64_t stated = 0, found = 0;
    FOR_EACH (call, &tree->calls) {
        found += call->values[FIELD_SELF_SAMPLES];
        if (call->values[FIELD_LEVEL] == tree->calls.items[0].values[FIELD_LEVEL])
            stated += call->values[FIELD_TOTAL_SAMPLES];
    }
    SCOPED(heap)
    char *notice =
        xasprintf("the imported tree has %" PRIu64 " inclusive samples, but its rows hold "
                  "%" PRIu64 ": it was trimmed or cut off. Turn off Noise Reduction, and "
                  "export it again",
                  stated, found);
    if (has(tree, FIELD_TOTAL_SAMPLES) && stated != found)
        profile_add_notice(profile, notice);
    if (!has(tree, FIELD_SELF_SAMPLES) && !has(tree, FIELD_SELF_NS))
        profile_add_notice(profile, "times are worked out from rounded averages and shares; for "
                                    "exact ones, export the column 'Elapsed Exclusive Time' too");
}

static struct error *read_lines(const struct text_file *file, struct made_profile *made)
{
    SCOPED(tree) struct tree tree = {0};
    TRY(sheet_read(&tree.sheet, file, FUNCTION_TITLE));
    TRY(read_calls(&tree));
    tree.run_ns = estimate_run_ns(&tree);
    size_t names = sheet_column(&tree.sheet, FUNCTION_TITLE),
           modules = sheet_column(&tree.sheet, "Module Name");
    SCOPED(vector) u32_vector path = {0};
    struct made_sample sample = {0};
    FOR_EACH (call, &tree.calls) {
        const struct sheet_row *row = &tree.sheet.rows.items[call - tree.calls.items];
        const char *name = sheet_text(row, names), *module = sheet_text(row, modules);
        uint64_t level = call->values[FIELD_LEVEL];
        TRY(sheet_descend(&path, row, level - tree.calls.items[0].values[FIELD_LEVEL],
                          &sample.stack));
        if (!level && !*module && (modules != NO_COLUMN || strcasestr(name, ".exe")))
            sample.thread = made_thread(made, (struct made_thread){.process = name, name});
        else
            sample.stack = made_call(made, sample.stack, module, name);
        vector_push(&path, sample.stack);
        add_costs(&tree, call, sample, made);
    }
    note_shortfalls(&tree, made->builder.profile);
    skipped_lines_report(&tree.sheet.skipped, made);
    return NULL;
}

const struct text_format visual_studio_format = {
    "visual-studio-csv", "Visual Studio's call tree as CSV", recognize, read_lines, false};
