/* Exact figures of `report tasks`, on a profile that is written out by hand. */
#include "formats/table_data.h"
#include "profile/builder.h"
#include "query/arrange.h"
#include "query/reports.h"
#include "support_test.h"

#define MS UINT64_C(1000000)

enum { MAIN, MAIN_AFTER_EXEC, WORKER };

static void add(struct profile *profile, uint32_t kind, uint32_t thread, const char *name,
                uint64_t start_ms, uint64_t end_ms)
{
    vector_push(&profile->intervals,
                (struct profile_interval){kind, thread, .start_ns = start_ms * MS,
                                          .duration_ns = (end_ms - start_ms) * MS,
                                          .name = profile_text(profile, name), .object_name = ""});
}

/* The main thread runs for 100 ms and calls exec halfway. The worker only sleeps. */
static void describe_run(struct builder *builder)
{
    builder_open(builder);
    struct profile *profile = builder->profile;
    vector_push(&profile->events,
                (struct profile_event){"cpu-clock", UNIT_NANOSECONDS, .period = MS});
    vector_push(&profile->processes, (struct profile_process){10, "app"});
    vector_push(&profile->threads, (struct profile_thread){.tid = 10, .serial = 1, "app"});
    vector_push(&profile->threads, (struct profile_thread){.tid = 10, .serial = 1, "app"});
    vector_push(&profile->threads, (struct profile_thread){.tid = 11, .serial = 2, "worker"});
    uint32_t stack = builder_marker_stack(builder, STACK_CUT_NAME);
    for (uint64_t ms = 0; ms < 100; ms++)
        vector_push(
            &profile->samples,
            (struct profile_sample){ms * MS, MS, ms < 50 ? MAIN : MAIN_AFTER_EXEC, .stack = stack});
    add(profile, INTERVAL_TASK, MAIN, "walk", 22, 26);
    add(profile, INTERVAL_TASK, MAIN, "walk", 20, 30);
    add(profile, INTERVAL_TASK, MAIN_AFTER_EXEC, "request", 10, 60);
    add(profile, INTERVAL_TASK, WORKER, "request", 5, 75);
}

static void assert_report(const struct builder *builder, const char *filter, const char *range,
                          const char *columns, const char *expected)
{
    SCOPED(selection) struct selection selection = {0};
    if (filter)
        assert_no_error(selection_add_filter(&selection, filter));
    if (range)
        assert_no_error(selection_set_time_filter(&selection, range));
    SCOPED(view) struct view view;
    assert_no_error(view_open(&view, builder->profile, &selection, BY_STACK));
    SCOPED(table) struct table table = {0};
    assert_no_error(report_tasks(&(struct question){.view = &view}, &table));
    struct arrangement arrangement = {0};
    string_list_split(&arrangement.columns, columns, ",");
    assert_no_error(table_arrange(&table, &arrangement));
    string_list_cleanup(&arrangement.columns);
    SCOPED(heap) char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    table_write_csv(out, &table, ' ');
    fclose(out);
    assert_string_equal(strchr(text, '\n') + 1, expected);
}

#define TIMES "total_time,count,mean_time,longest_time,longest_start,cpu_time,self_cpu_time,task"

TEST(cpu_time_includes_inner_tasks_once_and_spans_an_exec)
{
    SCOPED(builder) struct builder builder;
    describe_run(&builder);
    assert_report(&builder, NULL, NULL, TIMES,
                  "0.12 2 0.06 0.07 0.005 0.05 0.04 request\n"
                  "0.014 2 0.007 0.01 0.02 0.01 0.01 walk\n");
}

TEST(filters_choose_tasks_and_the_time_filter_cuts_them)
{
    SCOPED(builder) struct builder builder;
    describe_run(&builder);
    assert_report(&builder, "thread=worker", NULL, TIMES,
                  "0.07 1 0.07 0.07 0.005 0.0 0.0 request\n");
    assert_report(&builder, "task=request", NULL, "cpu_time,task", "0.05 request\n");
    assert_report(&builder, "task!=request", NULL, "cpu_time,task", "0.01 walk\n");
    assert_report(&builder, NULL, "0.026:0.04", TIMES,
                  "0.028 2 0.014 0.014 0.026 0.014 0.01 request\n"
                  "0.004 1 0.004 0.004 0.026 0.004 0.004 walk\n");
}

TEST(the_rate_of_frames_leaves_out_pauses)
{
    SCOPED(builder) struct builder builder;
    describe_run(&builder);
    add(builder.profile, INTERVAL_FRAME, MAIN, "screen", 0, 10);
    add(builder.profile, INTERVAL_FRAME, WORKER, "screen", 15, 40);
    add(builder.profile, INTERVAL_PAUSE, NO_THREAD, "", 40, 80);
    add(builder.profile, INTERVAL_FRAME, MAIN, "screen", 80, 90);
    assert_report(&builder, "task=screen", NULL, "count,longest_time,longest_start,rate,kind",
                  "3 0.025 0.015 60.000 frame\n");
}

RUN_TESTS(cmocka_unit_test(cpu_time_includes_inner_tasks_once_and_spans_an_exec),
          cmocka_unit_test(filters_choose_tasks_and_the_time_filter_cuts_them),
          cmocka_unit_test(the_rate_of_frames_leaves_out_pauses))
