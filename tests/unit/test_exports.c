#include "formats/exporters.h"
#include "formats/table_data.h"
#include "query/walk.h"
#include "result/result.h"
#include "support_profile.h"
#include "support_test.h"

static char *written(const struct builder *builder, struct selection selection,
                     export_writer *write)
{
    SCOPED(view) struct view view;
    assert_no_error(view_open(&view, builder->profile, &selection, BY_STACK));
    SCOPED(warning_list) warning_list warnings = {0};
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    assert_no_error(write(out, &(struct export_source){&view, "result", &warnings}));
    fclose(out);
    return text;
}

static json_t *exported(const struct builder *builder, struct selection selection,
                        export_writer *write)
{
    SCOPED(heap) char *text = written(builder, selection, write);
    json_t *file = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(file);
    return file;
}

/* The value at a path such as "threads.0.name", as JSON. */
static char *at(const json_t *value, const char *path)
{
    SCOPED(string_list) string_list keys = {0};
    string_list_split(&keys, path, ".");
    FOR_EACH (key, &keys) {
        uint64_t index;
        value = text_to_u64(*key, &index) ? json_array_get(value, (size_t)index)
                                          : json_object_get(value, *key);
    }
    assert_non_null(value);
    return json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
}

static void add_interval(struct builder *builder, enum interval_kind kind, const char *name,
                         uint64_t start_ms, uint64_t duration_ms)
{
    bool is_stall = kind == INTERVAL_WAIT || kind == INTERVAL_PREEMPTED;
    struct profile_interval interval = {kind,
                                        .thread = kind == INTERVAL_PAUSE ? NO_THREAD : 0,
                                        is_stall ? stack_named(builder, "main|c:read") : 0,
                                        start_ms * MS,
                                        duration_ms * MS,
                                        .name = profile_text(builder->profile, name)};
    vector_push(&builder->profile->intervals, interval);
}

static void start_waiting_profile(struct builder *builder)
{
    start_profile(builder);
    add_sample(builder, "main|work", 30, 1);
    add_sample(builder, "main|work", 1, 1);
    add_interval(builder, INTERVAL_WAIT, "pipe", 2, 10);
    add_interval(builder, INTERVAL_PREEMPTED, "", 15, 4);
    add_interval(builder, INTERVAL_TASK, "load", 0, 20);
    add_interval(builder, INTERVAL_MARK, "ready", 6, 0);
    add_interval(builder, INTERVAL_PAUSE, "", 22, 3);
    profile_index_stalls(builder->profile);
}

TEST(moments_add_up_to_the_views_total_for_every_event_and_range)
{
    static const char *const events[] = {"cpu-clock", "wait-time", "wait-count", "preempted-time",
                                         "wall-time"};
    static const uint64_t totals[][2] = {
        {2 * MS, 0}, {10 * MS, 7 * MS}, {1, 1}, {4 * MS, MS}, {16 * MS, 8 * MS}};
    SCOPED(builder) struct builder builder;
    start_waiting_profile(&builder);
    for (size_t run = 0; run < 2 * COUNT_OF(events); run++) {
        struct selection selection = {
            .has_time_range = run % 2, 5 * MS, 16 * MS, .event = events[run / 2]};
        SCOPED(view) struct view view;
        assert_no_error(view_open(&view, builder.profile, &selection, BY_STACK));
        SCOPED(vector) moment_list moments = {0};
        view_list_moments(&view, &moments);
        uint64_t total =
            thread_moments_weight((struct thread_moments){moments.items, moments.count});
        assert_int_equal(total, totals[run / 2][run % 2]);
        assert_int_equal(total, view.total[view.weight]);
    }
}

TEST(speedscope_has_each_thread_in_time_order)
{
    SCOPED(builder) struct builder builder;
    start_profile(&builder);
    vector_push(&builder.profile->threads, (struct profile_thread){.tid = 11, .name = "pool"});
    add_sample(&builder, "main|c:memcpy", 9, 1);
    add_sample(&builder, "main|outer@a.c:3~inner@a.h:7", 1, 1);
    add_sample(&builder, "main|outer@a.c:4~inner@a.h:8", 2, 2);
    add_sample(&builder, "main", 0, 5);
    vector_last(&builder.profile->samples)->thread = 1;
    SCOPED(json) json_t *file = exported(&builder, (struct selection){0}, speedscope_write);
    assert_text(at(file, "profiles.0.samples"), "[[0,1,2],[0,3]]");
    assert_text(at(file, "profiles.0.weights"), "[3000000,1000000]");
    assert_text(at(file, "profiles.0.unit"), "\"nanoseconds\"");
    assert_text(at(file, "profiles.1.name"), "\"pool (11) in app (10): cpu-clock\"");
    assert_text(at(file, "activeProfileIndex"), "1");
    assert_text(at(file, "shared.frames.2"), "{\"name\":\"inner\",\"file\":\"a.h\"}");
    assert_text(at(file, "shared.frames.3"), "{\"name\":\"memcpy\",\"file\":\"libc.so.6\"}");
}

TEST(firefox_frames_have_depths_lines_and_categories)
{
    SCOPED(builder) struct builder builder;
    start_profile(&builder);
    add_sample(&builder, "outer@a.c:3~inner@a.h:7|c:read|k:vfs_read", 1, 1);
    SCOPED(json) json_t *file = exported(&builder, (struct selection){0}, firefox_write);
    assert_text(at(file, "shared.stackTable.prefix"), "[null,0,1,2]");
    assert_text(at(file, "shared.frameTable.inlineDepth"), "[0,1,0,0]");
    assert_text(at(file, "shared.frameTable.nativeSymbol"), "[0,0,1,2]");
    assert_text(at(file, "shared.frameTable.line"), "[3,7,null,null]");
    assert_text(at(file, "shared.frameTable.category"), "[1,1,1,2]");
    assert_text(at(file, "meta.categories.2.name"), "\"Kernel\"");
    SCOPED(json)
    json_t *plain = exported(&builder, (struct selection){.hides_inlines = true, STACKS_USER_ONLY},
                             firefox_write);
    assert_text(at(plain, "shared.stringArray"), "[\"outer\",\"app\",\"a.c\"]");
}

TEST(firefox_fences_off_idle_times_and_marks_intervals)
{
    SCOPED(builder) struct builder builder;
    start_waiting_profile(&builder);
    SCOPED(json)
    json_t *file = exported(&builder, (struct selection){.event = "wall-time"}, firefox_write);
    assert_text(at(file, "threads.0.samples.time"), "[1,2,12,15,19,29,30]");
    assert_text(at(file, "threads.0.samples.weight"), "[1,10,0,4,0,0,1]");
    assert_text(at(file, "threads.0.samples.threadCPUDelta"), "[1000000,0,0,0,0,0,1000000]");
    assert_text(at(file, "threads.1.markers.data"), "[{\"type\":\"Pause\"}]");
    SCOPED(json)
    json_t *cut = exported(&builder, (struct selection){.has_time_range = true, 5 * MS, 14 * MS},
                           firefox_write);
    assert_text(at(cut, "threads.0.markers.startTime"), "[5,6,5]");
    assert_text(at(cut, "threads.0.markers.endTime"), "[14,6,12]");
    assert_text(at(cut, "threads.0.markers.phase"), "[1,0,1]");
}

TEST(a_selection_without_samples_still_gives_a_file_that_opens)
{
    SCOPED(builder) struct builder builder;
    start_profile(&builder);
    SCOPED(json) json_t *firefox = exported(&builder, (struct selection){0}, firefox_write);
    SCOPED(json) json_t *speedscope = exported(&builder, (struct selection){0}, speedscope_write);
    assert_text(at(firefox, "threads.0.samples.length"), "0");
    assert_text(at(speedscope, "profiles.0.samples"), "[]");
}

TEST(names_stay_text)
{
    SCOPED(builder) struct builder builder;
    start_profile(&builder);
    add_sample(&builder, "# a|\"b\xff\x1b\xc2\x85\xe2\x80\xa8.|sha256|worker\t12", 0, 1);
    assert_text(folded(&builder, (struct selection){0}),
                "_ a;\"b\xef\xbf\xbd   .;sha256;worker_12 1000\n");
    SCOPED(json) json_t *firefox = exported(&builder, (struct selection){0}, firefox_write);
    SCOPED(json) json_t *speedscope = exported(&builder, (struct selection){0}, speedscope_write);
    const char *name = "\"\\\"b\xef\xbf\xbd\\u001B\xc2\x85\xe2\x80\xa8.\"";
    assert_text(at(firefox, "shared.stringArray.2"), name);
    assert_text(at(speedscope, "shared.frames.1.name"), name);
}

TEST(the_page_keeps_the_hottest_lines_of_a_long_function_and_counts_the_rest)
{
    SCOPED(builder) struct builder builder;
    start_profile(&builder);
    for (unsigned line = 1; line <= 100; line++) {
        SCOPED(heap) char *stack = xasprintf("long@<a>.c:%u", line);
        add_sample(&builder, stack, line, line > 40 && line <= 60 ? 6 : 1);
    }
    SCOPED(heap) char *page = written(&builder, (struct selection){0}, html_write);
    assert_contains(page, "&lt;a&gt;.c (no source)");
    assert_contains(page, ">39</td>");
    assert_contains(page, ">62</td>");
    assert_null(strstr(page, ">38</td>"));
    assert_contains(page, "Lighter lines left out: 76, with 38.0% of the total");
}

TEST(the_page_of_a_result_with_waits_and_tasks_has_their_sections)
{
    SCOPED(builder) struct builder builder;
    start_waiting_profile(&builder);
    SCOPED(heap) char *page = written(&builder, (struct selection){0}, html_write);
    assert_contains(page, "<title>all (0.002s, 100.0%)");
    assert_contains(page, "<title>all (0.010s, 100.0%)");
    assert_contains(strstr(page, "<section id=\"tasks\">"), ">load</td>");
    SCOPED(heap)
    char *wall = written(&builder, (struct selection){.event = "wall-time"}, html_write);
    assert_contains(wall, "[0,0,16000000,0,10000000,4000000]");
    assert_null(strstr(wall, "<title>all (0.010s"));
}

TEST(csv_guards_formulas_but_not_indented_source)
{
    static const char *const texts[] = {"\tx", "\rx", "\t=1", "-x", "a-b"};
    SCOPED(table) struct table table = {0};
    table_add_column(&table, "function", "", COLUMN_FUNCTION, IN_CSV);
    table_add_column(&table, "text", "", COLUMN_CODE, IN_CSV);
    FOR_EACH_IN_ARRAY (text, texts) {
        uint32_t row = table_add_row(&table, NO_ROW, 0);
        *table_cell(&table, row, 0) = *table_cell(&table, row, 1) =
            (struct cell){true, .text = *text};
        vector_push(&table.order, row);
    }
    char *csv;
    size_t size;
    FILE *out = open_memstream(&csv, &size);
    table_write_csv(out, &table, ',');
    fclose(out);
    assert_text(csv, "function,text\n'\tx,\tx\n\"'\rx\",\"'\rx\"\n'\t=1,'\t=1\n'-x,'-x\na-b,a-b\n");
}

RUN_TESTS(cmocka_unit_test(moments_add_up_to_the_views_total_for_every_event_and_range),
          cmocka_unit_test(speedscope_has_each_thread_in_time_order),
          cmocka_unit_test(firefox_frames_have_depths_lines_and_categories),
          cmocka_unit_test(firefox_fences_off_idle_times_and_marks_intervals),
          cmocka_unit_test(a_selection_without_samples_still_gives_a_file_that_opens),
          cmocka_unit_test(names_stay_text),
          cmocka_unit_test(the_page_keeps_the_hottest_lines_of_a_long_function_and_counts_the_rest),
          cmocka_unit_test(the_page_of_a_result_with_waits_and_tasks_has_their_sections),
          cmocka_unit_test(csv_guards_formulas_but_not_indented_source))
