#include "formats/wait_data.h"

#include "formats/report_data.h"
#include "query/keys.h"
#include "query/waits.h"
#include "result/result.h"

enum { WAIT_ROWS = 10 };

static json_t *json_text_or_null(const char *text)
{
    return text ? json_text(text) : json_null();
}

static json_t *json_wait(const struct profile *profile, const struct wait_row *row)
{
    struct key_facts facts = key_facts_of(profile, row->tally);
    return json_pack(
        "{s:o, s:I, s:o, s:o, s:o, s:o, s:o, s:o}", "wait_time", json_seconds(row->time_ns),
        "wait_count", (json_int_t)row->count, "function", json_text(facts.function->name),
        "source_file",
        json_text_or_null(facts.source_path ? path_base_name(facts.source_path) : NULL),
        "source_line", facts.frame->line ? json_integer(facts.frame->line) : json_null(),
        "wait_kind", json_text(row->kind), "wait_object", json_text_or_null(row->object), "waker",
        json_text_or_null(row->waker ? profile->functions.items[row->waker].name : NULL));
}

void summary_json_add_waits(json_t *summary, const struct view *view)
{
    if (!view->stalls)
        return;
    struct thread_time time = thread_time_of(view);
    json_t *concurrency = json_array(), *waits = json_array();
    SCOPED(vector) u64_vector histogram = concurrency_histogram(view);
    FOR_EACH (time_ns, &histogram)
        json_array_append_new(concurrency, json_seconds(*time_ns));
    SCOPED(vector) wait_rows rows = wait_rows_of(view);
    for (size_t row = 0; row < MIN(rows.count, WAIT_ROWS); row++)
        json_array_append_new(waits, json_wait(view->profile, &rows.items[row]));
    json_object_update_new(summary, json_pack("{s:o, s:o, s:o, s:I, s:o, s:o}", "running_time",
                                              json_seconds(time.running_ns), "preempted_time",
                                              json_seconds(time.preempted_ns), "wait_time",
                                              json_seconds(time.waiting_ns), "wait_count",
                                              (json_int_t)time.wait_count, "concurrency",
                                              concurrency, "waits", waits));
}
