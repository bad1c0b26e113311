/* Exact figures, on profiles that are written out by hand. */
#include "formats/table_data.h"
#include "profile/builder.h"
#include "query/choice.h"
#include "query/reports.h"
#include "query/summary.h"
#include "support_profile.h"
#include "support_test.h"

static char *csv(const struct builder *builder, report_maker *make, const char *keys,
                 const char *columns, size_t limit)
{
    return csv_of(builder, (struct selection){0}, make, keys, columns, limit);
}

TEST(samples_are_weighted_by_their_period)
{
    SCOPED(builder) struct builder builder;
    start_profile(&builder);
    add_sample(&builder, "main|often", 0, 1);
    add_sample(&builder, "main|often", 1, 1);
    add_sample(&builder, "main|seldom", 2, 6);
    assert_text(csv(&builder, report_hotspots, "", "cpu_time,percent,samples,function", 0),
                "cpu_time,percent,samples,function\n0.006,75.000,1,seldom\n0.002,25.000,2,often\n");
}

TEST(recursion_counts_once_a_sample)
{
    SCOPED(builder) struct builder builder;
    start_profile(&builder);
    add_sample(&builder, "walk|walk|walk|leaf", 0, 1);
    add_sample(&builder, "walk|walk", 1, 1);
    assert_text(csv(&builder, report_gprof_cc, "", "samples,self_samples,relation,function", 1),
                "samples,self_samples,relation,function\n2,1,,walk\n2,,caller,walk\n2,,callee,"
                "walk\n1,,callee,leaf\n");
}

TEST(a_limited_tree_keeps_its_heaviest_rows)
{
    SCOPED(builder) struct builder builder;
    start_profile(&builder);
    add_sample(&builder, "main|a|tiny", 0, 1);
    add_sample(&builder, "main|a", 1, 5);
    add_sample(&builder, "main|b", 2, 4);
    assert_text(csv(&builder, report_top_down, "", "depth,function", 3),
                "depth,function\n0,main\n1,a\n1,b\n");
}

TEST(system_code_folds_into_its_callers)
{
    SCOPED(builder) struct builder builder;
    start_profile(&builder);
    add_sample(&builder, "main|c:qsort|c:msort|compare|c:read|k:sys_read", 0, 1);
    add_sample(&builder, "k:kthread|k:work", 1, 2);
    assert_text(folded(&builder, (struct selection){.stack_mode = STACKS_USER_ONLY}),
                "kthread 2000\nmain;compare 1000\n");
    assert_text(folded(&builder, (struct selection){.stack_mode = STACKS_USER_PLUS_ONE}),
                "kthread 2000\nmain;qsort;compare;read 1000\n");
}

TEST(negated_filters_each_leave_something_out)
{
    SCOPED(builder) struct builder builder;
    start_profile(&builder);
    add_sample(&builder, "a", 0, 1);
    add_sample(&builder, "ns::b(int)", 1, 1);
    add_sample(&builder, "c", 2, 1);
    SCOPED(selection) struct selection selection = {0};
    assert_no_error(selection_add_filter(&selection, "function!=a"));
    assert_no_error(selection_add_filter(&selection, "function != ns::b"));
    assert_text(folded(&builder, selection), "c 1000\n");
}

TEST(a_time_range_takes_its_start_and_not_its_end)
{
    SCOPED(builder) struct builder builder;
    start_profile(&builder);
    add_sample(&builder, "before", 999, 1);
    add_sample(&builder, "first", 1000, 1);
    add_sample(&builder, "after", 2000, 1);
    struct selection selection = {0};
    assert_no_error(selection_set_time_filter(&selection, "1:2"));
    assert_text(folded(&builder, selection), "first 1000\n");
    assert_error_says(selection_set_time_filter(&selection, "2:1"), "empty");
}

TEST(a_sample_belongs_to_the_innermost_task_of_its_thread)
{
    SCOPED(builder) struct builder builder;
    start_profile(&builder);
    const struct profile_interval tasks[] = {
        {INTERVAL_TASK, 0, 0, 2 * MS, 2 * MS, 0, .name = "inner"},
        {INTERVAL_TASK, 0, 0, 1 * MS, 5 * MS, 0, .name = "outer"},
        {INTERVAL_TASK, 1, 0, 0, 9 * MS, 0, .name = "another thread's"},
    };
    FOR_EACH_IN_ARRAY (task, tasks)
        vector_push(&builder.profile->intervals, *task);
    for (uint64_t time_ms = 1; time_ms < 7; time_ms++)
        add_sample(&builder, "main", time_ms, 1);
    assert_text(csv(&builder, report_hotspots, "task", "samples,task", 0),
                "samples,task\n3,outer\n2,inner\n1,\n");
}

TEST(the_summary_counts_cut_stacks_and_unsampled_time)
{
    SCOPED(builder) struct builder builder;
    start_profile(&builder);
    add_sample(&builder, "main|work", 0, 1);
    add_sample(&builder, STACK_CUT_NAME "|deep", 1, 1);
    builder.profile->events.items[0].counted = 50 * MS;
    builder.profile->run.losses[LOSS_RING_FULL] = 3;
    builder.profile->run.losses[LOSS_THROTTLED] = 7;
    struct selection selection = {0};
    SCOPED(view) struct view view;
    assert_no_error(view_open(&view, builder.profile, &selection, BY_EVERYTHING));
    SCOPED(summary) struct summary summary = summary_of(&view);
    assert_int_equal(summary.whole_stacks, 1);
    assert_int_equal(summary.lost_samples, 3);
    assert_int_equal(summary.unsampled_ns, 48 * MS);
    SCOPED(warning_list) warning_list warnings = {0};
    warnings_of(&view, "r000hs", &warnings);
    assert_int_equal(warnings.count, 3);
    assert_contains(warnings.items[0].lines.items[0], "3 samples were lost (60.0%)");
    assert_contains(warnings.items[1].lines.items[0], "throttled sampling 7 times");
    assert_contains(warnings.items[2].lines.items[0], "0.045 s of CPU time");
}

TEST(names_stay_text_in_csv_and_folded_lines)
{
    SCOPED(builder) struct builder builder;
    start_profile(&builder);
    add_sample(&builder, "=SUM(\"a\",[u8; 4])\n", 0, 1);
    assert_text(csv(&builder, report_hotspots, "", "function", 0),
                "function\n\"'=SUM(\"\"a\"\",[u8; 4])\n\"\n");
    assert_text(folded(&builder, (struct selection){0}), "=SUM(\"a\",[u8: 4])  1000\n");
}

TEST(only_a_near_name_is_suggested)
{
    SCOPED(string_list) string_list names = {0};
    string_list_split(&names, "text csv json", " ");
    assert_string_equal(choice_nearest("jsno", &names), "json");
    assert_string_equal(choice_nearest("Text", &names), "text");
    assert_error_says(choice_error("format", "yaml", &names), "choose from: text, csv, json");
}

RUN_TESTS(cmocka_unit_test(samples_are_weighted_by_their_period),
          cmocka_unit_test(recursion_counts_once_a_sample),
          cmocka_unit_test(a_limited_tree_keeps_its_heaviest_rows),
          cmocka_unit_test(system_code_folds_into_its_callers),
          cmocka_unit_test(negated_filters_each_leave_something_out),
          cmocka_unit_test(a_time_range_takes_its_start_and_not_its_end),
          cmocka_unit_test(a_sample_belongs_to_the_innermost_task_of_its_thread),
          cmocka_unit_test(the_summary_counts_cut_stacks_and_unsampled_time),
          cmocka_unit_test(names_stay_text_in_csv_and_folded_lines),
          cmocka_unit_test(only_a_near_name_is_suggested))
