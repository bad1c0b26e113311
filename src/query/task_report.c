/* A row for each name of a task or frame: how often it came, how long it took, and its CPU time. */
#include "base/io.h"
#include "os/parallel.h"
#include "profile/lacks.h"
#include "query/reports.h"
#include "query/sifting.h"

enum { SLICE_LIMIT = 4 };

struct task_total {
    const char *name;
    bool is_frame;
    uint64_t count, total_ns, longest_ns, longest_start_ns;
    uint64_t first_ns, last_ns;
    uint64_t cpu_ns, self_cpu_ns;
    size_t last_span; /* so that a task inside itself is charged once */
};

struct task_totals {
    VECTOR(struct task_total) rows;
    struct map by_name[2]; /* for tasks and for frames: a row plus one, by the interned name */
    uint64_t from_ns, to_ns;
    bool has_any;
};

static void task_totals_cleanup(struct task_totals *totals)
{
    vector_free(&totals->rows);
    FOR_EACH_IN_ARRAY (names, totals->by_name)
        map_cleanup(names);
}

static bool takes_name(const struct selection *selection, const char *name)
{
    bool is_asked = false, is_matched = false;
    FOR_EACH (filter, &selection->filters) {
        if (filter->key != KEY_TASK)
            continue;
        bool matches = text_equal(filter->value, name);
        if (filter->is_negated && matches)
            return false;
        is_asked |= !filter->is_negated;
        is_matched |= matches;
    }
    return is_matched || !is_asked;
}

static void add_interval(struct task_totals *totals, const struct profile_interval *interval)
{
    uint64_t start_ns = MAX(interval->start_ns, totals->from_ns);
    uint64_t end_ns = MIN(interval->start_ns + interval->duration_ns, totals->to_ns);
    if (start_ns >= totals->to_ns || start_ns > end_ns ||
        (start_ns == end_ns && interval->duration_ns))
        return;
    bool is_frame = interval->kind == INTERVAL_FRAME;
    struct map *names = &totals->by_name[is_frame];
    size_t row = map_get(names, (uintptr_t)interval->name);
    vector_reserve(&totals->rows, 1);
    if (!row) {
        vector_push(&totals->rows,
                    (struct task_total){interval->name, is_frame, .first_ns = start_ns});
        map_put(names, (uintptr_t)interval->name, row = totals->rows.count);
    }
    struct task_total *total = &totals->rows.items[row - 1];
    if (!total->count++ || end_ns - start_ns > total->longest_ns) {
        total->longest_ns = end_ns - start_ns;
        total->longest_start_ns = start_ns;
    }
    total->total_ns += end_ns - start_ns;
    total->first_ns = MIN(total->first_ns, start_ns);
    total->last_ns = MAX(total->last_ns, end_ns);
}

static void add_intervals(struct task_totals *totals, const struct view *view)
{
    FOR_EACH (interval, &view->profile->intervals) {
        if (interval->kind != INTERVAL_TASK && interval->kind != INTERVAL_FRAME)
            continue;
        totals->has_any = true;
        if ((interval->thread == NO_THREAD || view->sieve.takes_thread[interval->thread]) &&
            takes_name(view->selection, interval->name))
            add_interval(totals, interval);
    }
}

struct span_times {
    const struct view *view;
    const struct task_index *index;
    uint64_t *by_slice[SLICE_LIMIT]; /* by what task_span_at gives */
};

static void add_batch(void *context, size_t slice, const struct sample_batch *batch)
{
    const struct span_times *times = context;
    for (size_t at = 0; at < batch->count; at++) {
        const struct profile_sample *sample = batch->items[at];
        sample_fetch_next(sample);
        if (view_sample_is_of(times->view, sample, times->view->time))
            times->by_slice[slice][task_span_at(times->index, sample->thread, sample->time_ns)] +=
                view_sample_value(times->view, sample);
    }
}

static void charge(struct task_totals *totals, const struct task_index *index, size_t innermost,
                   uint64_t cpu_ns)
{
    for (size_t at = innermost; at; at = index->spans.items[at - 1].enclosing) {
        uint64_t row = map_get(&totals->by_name[false], (uintptr_t)index->spans.items[at - 1].name);
        struct task_total *total = row ? &totals->rows.items[row - 1] : NULL;
        if (!total || total->last_span == innermost)
            continue;
        total->last_span = innermost;
        total->cpu_ns += cpu_ns;
        total->self_cpu_ns += at == innermost ? cpu_ns : 0;
    }
}

/* Filters on tasks have chosen the rows, and must not hide the tasks inside those. */
static struct error *add_cpu_time(struct task_totals *totals, const struct view *asked)
{
    struct selection selection = *asked->selection;
    SCOPED(heap)
    struct filter *filters = xcalloc(selection.filters.count + 1, sizeof *filters);
    selection.filters.items = filters;
    selection.filters.count = 0;
    FOR_EACH (filter, &asked->selection->filters)
        if (filter->key != KEY_TASK)
            filters[selection.filters.count++] = *filter;
    SCOPED(view) struct view wider = {0};
    const struct sieve *sieve = &asked->sieve;
    if (selection.filters.count != asked->selection->filters.count) {
        TRY(view_open_beside(&wider, asked, &selection, BY_THREAD));
        sieve = &wider.sieve;
    }
    SCOPED(task_index) struct task_index index = task_index_of(asked->profile);
    SCOPED(sifting)
    struct sifting sifting = sifting_of(sieve, (struct time_range){totals->from_ns, totals->to_ns},
                                        MIN(parallel_width(), SLICE_LIMIT));
    struct span_times times = {asked, .index = &index};
    for (size_t slice = 0; slice < sifting.slice_count; slice++)
        times.by_slice[slice] = xcalloc(index.spans.count + 1, sizeof(uint64_t));
    sifting_run(&sifting, add_batch, &times);
    for (size_t span = 1; span <= index.spans.count; span++) {
        uint64_t cpu_ns = 0;
        for (size_t slice = 0; slice < sifting.slice_count; slice++)
            cpu_ns += times.by_slice[slice][span];
        charge(totals, &index, span, cpu_ns);
    }
    FOR_EACH_IN_ARRAY (slice, times.by_slice)
        free(*slice);
    return NULL;
}

/* From the first frame's start to the last one's end, less the pauses in which none was kept. */
static uint64_t frames_span_ns(const struct profile *profile, const u32_vector *pauses,
                               const struct task_total *total)
{
    uint64_t span_ns = total->last_ns - total->first_ns, paused_ns = 0;
    FOR_EACH (index, pauses) {
        const struct profile_interval *pause = &profile->intervals.items[*index];
        uint64_t start_ns = MAX(pause->start_ns, total->first_ns);
        uint64_t end_ns = MIN(pause->start_ns + pause->duration_ns, total->last_ns);
        paused_ns += end_ns - MIN(start_ns, end_ns);
    }
    /* A frame that lasts through a pause is kept whole. */
    return MAX(span_ns - MIN(span_ns, paused_ns), MIN(span_ns, total->total_ns));
}

enum { TOTAL, COUNT, MEAN, LONGEST, LONGEST_START, CPU, SELF_CPU, RATE, KIND, NAME };

static void add_columns(struct table *table, const struct view *view, bool has_frames)
{
    static const struct column columns[] = {
        [TOTAL] = {.key = "total_time", "Total Time", COLUMN_DURATION, IN_ALL},
        [COUNT] = {.key = "count", "Count", COLUMN_COUNT, IN_ALL},
        [MEAN] = {.key = "mean_time", "Mean", COLUMN_DURATION, IN_ALL},
        [LONGEST] = {.key = "longest_time", "Longest", COLUMN_DURATION, IN_ALL},
        [LONGEST_START] = {.key = "longest_start", "Longest At", COLUMN_NANOSECONDS, IN_ALL},
        [CPU] = {.key = "cpu_time", "CPU Time", COLUMN_NANOSECONDS, IN_ALL},
        [SELF_CPU] = {.key = "self_cpu_time", "Self CPU Time", COLUMN_NANOSECONDS, IN_DATA},
        [RATE] = {.key = "rate", "Rate", COLUMN_RATE, IN_ALL},
        [KIND] = {.key = "kind", "Kind", COLUMN_TEXT, IN_ALL},
        [NAME] = {.key = "task", "Task", COLUMN_TEXT, IN_ALL},
    };
    FOR_EACH_IN_ARRAY (column, columns)
        vector_push(&table->columns, *column);
    if (!view->time)
        table->columns.items[CPU].formats = table->columns.items[SELF_CPU].formats = 0;
    if (!has_frames)
        table->columns.items[RATE].formats = table->columns.items[KIND].formats = IN_DATA;
}

static void add_rows(struct table *table, const struct view *view, const struct task_totals *totals)
{
    const struct profile *profile = view->profile;
    SCOPED(vector) u32_vector pauses = {0};
    for (uint32_t index = 0; index < profile->intervals.count; index++)
        if (profile->intervals.items[index].kind == INTERVAL_PAUSE)
            vector_push(&pauses, index);
    FOR_EACH (total, &totals->rows) {
        uint32_t row = table_add_row(table, NO_ROW, total->total_ns);
        table_set_number(table, TOTAL, total->total_ns);
        table_set_number(table, COUNT, total->count);
        table_set_number(table, MEAN, total->total_ns / total->count);
        table_set_number(table, LONGEST, total->longest_ns);
        table_set_number(table, LONGEST_START, total->longest_start_ns);
        table_set_text(table, KIND, total->is_frame ? "frame" : "task");
        table_set_text(table, NAME, total->name);
        if (!total->is_frame && view->time) {
            table_set_number(table, CPU, total->cpu_ns);
            table_set_number(table, SELF_CPU, total->self_cpu_ns);
        }
        uint64_t span_ns = total->is_frame ? frames_span_ns(profile, &pauses, total) : 0;
        if (span_ns)
            *table_cell(table, row, RATE) = (struct cell){
                true, .real = (double)total->count * (double)NS_PER_SECOND / (double)span_ns};
    }
}

static void explain_absence(const struct profile *profile, warning_list *warnings)
{
    warning_add(warnings, "this result has no tasks or frames%s",
                profile_is_imported(profile) ? ", as it was imported from a format without them"
                                             : "");
    warning_explain(warnings, "They come from a program that Sonde starts, not from one that it "
                              "attaches to.");
    warning_explain(warnings, "Call sonde_task_begin and sonde_task_end from include/sonde.h, or "
                              "use Intel's ITT API; docs/annotations.md has the limits of each.");
}

struct error *report_tasks(const struct question *question, struct table *table)
{
    const struct view *view = question->view;
    const struct selection *selection = view->selection;
    /* A ring buffer may have kept only the end of a task. */
    SCOPED(task_totals)
    struct task_totals totals = {.from_ns = view->profile->run.start_ns, .to_ns = UINT64_MAX};
    if (selection->has_time_range) {
        totals.from_ns = MAX(totals.from_ns, selection->from_ns);
        totals.to_ns = selection->to_ns;
    }
    add_intervals(&totals, view);
    if (view->time && totals.by_name[false].count)
        TRY(add_cpu_time(&totals, view));
    add_columns(table, view, totals.by_name[true].count);
    add_rows(table, view, &totals);
    if (!totals.has_any)
        explain_absence(view->profile, question->warnings);
    return NULL;
}
