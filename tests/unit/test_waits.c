/* Waits, thread time and the timeline: exact figures, on profiles that are written out by hand. */
#include "query/timeline_cells.h"
#include "query/waits.h"
#include "support_profile.h"
#include "support_test.h"

#define LOCKING "main|update@server.c:19|c:pthread_mutex_lock|k:futex_wait"
#define UNLOCKING "work|hold@server.c:30|c:pthread_mutex_unlock|k:futex_wake"

static struct profile_interval *add_interval(struct builder *builder, uint32_t kind,
                                             uint32_t thread, uint64_t from_ms, uint64_t to_ms,
                                             const char *name)
{
    vector_push(&builder->profile->intervals,
                (struct profile_interval){kind, thread, 0, from_ms * MS, (to_ms - from_ms) * MS,
                                          .name = name, ""});
    return vector_last(&builder->profile->intervals);
}

static struct profile_interval *add_wait(struct builder *builder, uint32_t thread, uint64_t from_ms,
                                         uint64_t to_ms, const char *kind, const char *stack)
{
    struct profile_interval *wait =
        add_interval(builder, INTERVAL_WAIT, thread, from_ms, to_ms, kind);
    wait->stack = stack_named(builder, stack);
    return wait;
}

static void start_threads(struct builder *builder)
{
    start_profile(builder);
    vector_push(&builder->profile->threads,
                (struct profile_thread){.tid = 11, 1, "holder", .end_ns = 600 * MS});
    builder->profile->run.end_ns = 1000 * MS;
}

/*
 * ms      0   100       400 500 600     800    1000
 * app     run |mutex    |run|sleep  |   |futex |
 * holder  run           |pre|run|
 */
static void make_server(struct builder *builder)
{
    start_threads(builder);
    add_sample(builder, "main|compute", 100, 100);
    struct profile_interval *lock = add_wait(builder, 0, 100, 400, "mutex", LOCKING);
    lock->object_name = "table_lock";
    lock->waker = 2;
    lock->waker_stack = stack_named(builder, UNLOCKING);
    add_wait(builder, 0, 500, 700, "sleep", "main|nap|c:usleep");
    add_wait(builder, 0, 800, 900, "futex", "")->object = 0x1000;
    add_interval(builder, INTERVAL_PREEMPTED, 1, 400, 500, "")->stack =
        stack_named(builder, "work");
    profile_index_stalls(builder->profile);
}

static char *waits(const struct builder *builder, struct selection selection, const char *keys,
                   const char *columns)
{
    char *text = csv_of(builder, selection, report_waits, keys, columns, 0);
    const char *rows = strchr(text, '\n') + 1;
    return memmove(text, rows, strlen(rows) + 1);
}

static void assert_milliseconds(u64_vector times, const char *expected)
{
    SCOPED(buffer) struct buffer text = {0};
    FOR_EACH (time_ns, &times)
        buffer_printf(&text, "%g ", (double)*time_ns / MS);
    assert_string_equal(buffer_text(&text), expected);
    vector_free(&times);
}

TEST(the_report_says_who_waits_for_what_and_who_ends_it)
{
    SCOPED(builder) struct builder builder;
    make_server(&builder);
    assert_text(
        waits(&builder, (struct selection){0}, "function,source-line,wait-kind,wait-object",
              "wait_time,percent,wait_count,function,source_line,wait_kind,wait_object,waker"),
        "0.3,50.000,1,update,19,mutex,table_lock,hold\n"
        "0.2,33.333,1,nap,,sleep,,\n"
        "0.1,16.667,1,[no stack],,futex,0x1000,\n");
    assert_text(waits(&builder, (struct selection){0}, "thread",
                      "wait_time,wait_count,thread,longest.wait_time,longest.wait_object"),
                "0.6,3,app,0.3,table_lock\n");
}

TEST(a_wait_is_charged_to_the_code_that_asked_for_it)
{
    static const char *const cases[][2] = {
        {"main|update|pthread_mutex_lock|__lll_lock_wait|k:futex_wait", "update"},
        {"main|nap|usleep|nanosleep|__clock_nanosleep|__syscall_cp_c", "nap"},
        {"main|load@a.c:1|read@a.c:2|__syscall_cp", "read"},
        {"main|_pool_take|c:sem_wait", "_pool_take"},
        {"main|update@a.cc:5~lock_guard@/usr/include/c++/12/bits/"
         "std_mutex.h:229|c:pthread_mutex_lock",
         "update"},
        {"main|take(int)|void std::condition_variable::wait<F>(F)|c:pthread_cond_wait",
         "take(int)"},
        {"main|std::string load(int)|c:read", "std::string load(int)"},
        {"clone3|start_thread|execute_native_thread_routine|std::thread::_M_run()|usleep",
         "std::thread::_M_run()"},
        {"main|c:qsort|compare|c:read", "compare"},
        {"c:start_thread|c:timer_helper|k:schedule", "timer_helper"},
    };
    FOR_EACH_IN_ARRAY (example, cases) {
        SCOPED(builder) struct builder builder;
        start_threads(&builder);
        add_wait(&builder, 0, 0, 1, "other", (*example)[0]);
        profile_index_stalls(builder.profile);
        SCOPED(heap) char *expected = xasprintf("%s\n", (*example)[1]);
        assert_text(waits(&builder, (struct selection){0}, "", "function"), expected);
    }
}

TEST(each_weight_shows_its_own_stacks)
{
    SCOPED(builder) struct builder builder;
    make_server(&builder);
    assert_text(
        folded(&builder, (struct selection){.event = "wall-time", .stack_mode = STACKS_USER_ONLY}),
        "[no stack];[waiting: futex] 100000\n"
        "main;compute 100000\n"
        "main;nap;[waiting: sleep] 200000\n"
        "main;update;[waiting: mutex table_lock] 300000\n"
        "work;[preempted] 100000\n");
    assert_text(csv_of(&builder, (struct selection){0}, report_top_down, "",
                       "samples,wait_time,function", 0),
                "wait_time,samples,function\n0.5,1,main\n0.0,1,compute\n");
    assert_text(csv_of(&builder, (struct selection){.event = "preempted-time"}, report_hotspots, "",
                       "preempted_time,function", 0),
                "preempted_time,function\n0.1,work\n");
}

TEST(filters_choose_waits_and_the_wakers_stacks_can_stand_for_them)
{
    SCOPED(builder) struct builder builder;
    make_server(&builder);
    static const char *const filters[] = {"function=update", "wait-kind=mutex",
                                          "wait-object=table_lock", "waker=hold", "waker!="};
    FOR_EACH_IN_ARRAY (filter, filters) {
        SCOPED(selection) struct selection selection = {0};
        assert_no_error(selection_add_filter(&selection, *filter));
        assert_no_error(selection_set_wait_stack(&selection, "waker"));
        assert_text(folded(&builder, selection),
                    "work;hold;pthread_mutex_unlock;futex_wake 300000\n");
    }
}

TEST(a_time_range_cuts_waits_and_shares_out_merged_ones)
{
    SCOPED(builder) struct builder builder;
    start_threads(&builder);
    add_wait(&builder, 0, 100, 400, "mutex", "long");
    struct profile_interval *merged = add_wait(&builder, 1, 200, 600, "mutex", "brief");
    merged->merged_count = 1000;
    merged->merged_ns = 100 * MS;
    profile_index_stalls(builder.profile);
    struct selection selection = {0};
    assert_text(waits(&builder, selection, "", "wait_time,wait_count,function"),
                "0.3,1,long\n0.1,1000,brief\n");
    assert_no_error(selection_set_time_filter(&selection, "0.2:0.3"));
    assert_text(waits(&builder, selection, "", "wait_time,wait_count,function"),
                "0.1,1,long\n0.025,250,brief\n");
    SCOPED(view) struct view view;
    assert_no_error(view_open(&view, builder.profile, &selection, BY_STACK));
    assert_milliseconds(concurrency_histogram(&view), "25 75 ");
}

TEST(thread_time_and_concurrency_cover_the_threads_lives)
{
    SCOPED(builder) struct builder builder;
    make_server(&builder);
    SCOPED(view) struct view view;
    assert_no_error(view_open(&view, builder.profile, &(struct selection){0}, BY_STACK));
    struct thread_time time = thread_time_of(&view);
    assert_int_equal(time.running_ns, 900 * MS);
    assert_int_equal(time.preempted_ns, 100 * MS);
    assert_int_equal(time.waiting_ns, 600 * MS);
    assert_milliseconds(concurrency_histogram(&view), "200 600 200 ");
}

TEST(concurrency_holds_for_a_burst_of_waits_in_any_order)
{
    SCOPED(builder) struct builder builder;
    start_threads(&builder);
    for (uint64_t turn = 500; turn--;) {
        struct profile_interval *wait = add_wait(&builder, 0, 0, 0, "mutex", "take");
        wait->start_ns = turn * 4000;
        wait->duration_ns = 2000;
    }
    profile_index_stalls(builder.profile);
    SCOPED(view) struct view view;
    assert_no_error(view_open(&view, builder.profile, &(struct selection){0}, BY_STACK));
    assert_milliseconds(concurrency_histogram(&view), "0 401 599 ");
}

TEST(a_pause_is_not_taken_for_running)
{
    SCOPED(builder) struct builder builder;
    start_threads(&builder);
    add_wait(&builder, 0, 0, 100, "sleep", "nap");
    add_interval(&builder, INTERVAL_PAUSE, NO_THREAD, 500, 1000, "");
    profile_index_stalls(builder.profile);
    SCOPED(view) struct view view;
    assert_no_error(view_open(&view, builder.profile, &(struct selection){0}, BY_STACK));
    assert_int_equal(thread_time_of(&view).running_ns, 900 * MS);
    assert_milliseconds(concurrency_histogram(&view), "0 100 400 ");
}

TEST(a_result_without_waits_names_the_analysis_that_has_them)
{
    SCOPED(builder) struct builder builder;
    start_profile(&builder);
    SCOPED(view) struct view view, refused;
    SCOPED(table) struct table table = {0};
    assert_no_error(view_open(&view, builder.profile, &(struct selection){0}, BY_STACK));
    assert_error_says(report_waits(&(struct question){&view, .result_directory = "r"}, &table),
                      "sonde collect threading");
    assert_error_says(
        view_open(&refused, builder.profile, &(struct selection){.event = "wall-time"}, BY_STACK),
        "sonde collect threading");
}

static void assert_cells(const double *cells, size_t row, const char *expected)
{
    u64_vector times = {0};
    for (size_t cell = 0; cell < 5; cell++)
        vector_push(&times, (uint64_t)(cells[row * 5 + cell] + 0.5));
    assert_milliseconds(times, expected);
}

TEST(the_timeline_divides_each_threads_life_into_states)
{
    SCOPED(builder) struct builder builder;
    make_server(&builder);
    SCOPED(view) struct view view;
    assert_no_error(
        view_open(&view, builder.profile, &(struct selection){.event = "wall-time"}, BY_THREAD));
    SCOPED(timeline) struct timeline timeline;
    timeline_open(&timeline, &view, &(struct span_rows){0}, &(string_list){0});
    SCOPED(timeline_cells)
    struct timeline_cells cells =
        timeline_measure(&timeline, &view, (struct time_grid){0, 1000 * MS, 5}, 0, 2);
    assert_cells(cells.waiting, 1, "100 200 100 100 100 ");
    assert_cells(cells.running, 1, "100 0 100 100 100 ");
    assert_cells(cells.preempted, 2, "0 0 100 0 0 ");
    assert_cells(cells.running, 2, "200 200 100 0 0 ");
    assert_cells(cells.running, 0, "300 200 200 100 100 ");
    assert_cells(cells.weight, 0, "200 200 200 100 100 ");
    assert_string_equal(
        builder.profile->stall_index.sites.items[cells.longest[5 + 1].stall->site].object,
        "table_lock");
}

TEST(tasks_lie_in_rows_by_depth_and_brief_ones_are_joined)
{
    SCOPED(builder) struct builder builder;
    start_threads(&builder);
    for (uint64_t step = 0; step < 20; step++)
        add_interval(&builder, INTERVAL_TASK, 1, 10 + 2 * step, 11 + 2 * step, "step");
    add_interval(&builder, INTERVAL_TASK, 1, 100, 200, "flush");
    add_interval(&builder, INTERVAL_TASK, 1, 0, 300, "request");
    SCOPED(span_rows) struct span_rows rows = {0};
    span_rows_make(&rows, builder.profile);
    assert_null(span_rows_find(&rows, 0, 0));
    assert_null(span_rows_find(&rows, 1, 2));
    assert_string_equal(span_rows_find(&rows, 1, 0)->spans.items[0].name, "request");
    SCOPED(vector)
    span_list far = spans_within(span_rows_find(&rows, 1, 1), 0, 1000 * MS, 10 * MS),
              near = spans_within(span_rows_find(&rows, 1, 1), 0, 20 * MS, MS / 10);
    assert_int_equal(far.count, 2);
    assert_int_equal(far.items[0].count, 20);
    assert_int_equal(far.items[0].end_ns, 49 * MS);
    assert_int_equal(near.count, 5);
}

RUN_TESTS(cmocka_unit_test(the_report_says_who_waits_for_what_and_who_ends_it),
          cmocka_unit_test(a_wait_is_charged_to_the_code_that_asked_for_it),
          cmocka_unit_test(each_weight_shows_its_own_stacks),
          cmocka_unit_test(filters_choose_waits_and_the_wakers_stacks_can_stand_for_them),
          cmocka_unit_test(a_time_range_cuts_waits_and_shares_out_merged_ones),
          cmocka_unit_test(thread_time_and_concurrency_cover_the_threads_lives),
          cmocka_unit_test(concurrency_holds_for_a_burst_of_waits_in_any_order),
          cmocka_unit_test(a_pause_is_not_taken_for_running),
          cmocka_unit_test(a_result_without_waits_names_the_analysis_that_has_them),
          cmocka_unit_test(the_timeline_divides_each_threads_life_into_states),
          cmocka_unit_test(tasks_lie_in_rows_by_depth_and_brief_ones_are_joined))
