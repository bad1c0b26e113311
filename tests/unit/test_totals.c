/* On seeded random profiles, self costs add up to the total, however they are grouped or seen. */
#include "support_profile.h"
#include "support_test.h"

enum { PROFILE_COUNT = 12, SAMPLE_COUNT = 150, THREAD_COUNT = 4, END_MS = 300 };

static uint32_t random_stack(struct builder *builder, uint64_t *seed)
{
    static const char *const calls[] = {
        "main@a.c:3",   "f@a.c:9", "f@a.c:10~g@b.h:2", "h@c.c:1~g@b.h:2~f@a.c:9",
        "without_line", "c:read",  "c:qsort"};
    SCOPED(buffer) struct buffer names = {0};
    if (!random_below(seed, 8))
        buffer_print(&names, STACK_CUT_NAME "|");
    for (uint64_t left = random_below(seed, 7); left; left--)
        buffer_printf(&names, "%s|", calls[random_below(seed, COUNT_OF(calls))]);
    if (!names.size || !random_below(seed, 4))
        buffer_print(&names, random_below(seed, 2) ? "k:entry|k:copy" : "k:tick");
    return stack_named(builder, buffer_text(&names));
}

static void make_random_profile(struct builder *builder, uint64_t seed)
{
    start_profile(builder);
    struct profile *profile = builder->profile;
    profile->run.end_ns = END_MS * MS;
    vector_push(&profile->processes, (struct profile_process){20, "app"});
    for (uint32_t id = 1; id < THREAD_COUNT; id++)
        vector_push(&profile->threads, (struct profile_thread){id / 2, 10 + id, id, .name = "app"});
    for (int left = 12; left; left--) {
        struct profile_interval task = {INTERVAL_TASK, .name = left % 2 ? "load" : "draw"};
        task.name = profile_text(profile, task.name);
        task.thread = (uint32_t)random_below(&seed, THREAD_COUNT);
        task.start_ns = random_below(&seed, END_MS * MS / 2);
        task.duration_ns = random_below(&seed, END_MS * MS / 2);
        vector_push(&profile->intervals, task);
    }
    for (uint64_t at = 0; at < SAMPLE_COUNT; at++) {
        struct profile_sample sample = {at * END_MS * MS / SAMPLE_COUNT,
                                        .value = 1 + random_below(&seed, 3 * MS)};
        sample.thread = (uint32_t)random_below(&seed, THREAD_COUNT);
        sample.stack = random_stack(builder, &seed);
        sample.cpu = random_below(&seed, 9) ? (uint32_t)random_below(&seed, 3) : CPU_UNKNOWN;
        vector_push(&profile->samples, sample);
    }
    profile_index_stalls(profile);
}

/* Straight from the samples, without the queries' help. */
static uint64_t expected_ns(const struct profile *profile, const struct selection *selection)
{
    uint64_t total = 0;
    FOR_EACH (sample, &profile->samples)
        if (!selection->has_time_range ||
            (sample->time_ns >= selection->from_ns && sample->time_ns < selection->to_ns))
            total += sample->value;
    return total;
}

static uint64_t reported_ns(const struct profile *profile, const struct selection *selection,
                            const char *kind_name, key_list keys, const char *column_key)
{
    const struct report_kind *kind = report_kinds;
    while (!text_equal(kind->name, kind_name))
        kind++;
    SCOPED(view) struct view view;
    SCOPED(table) struct table table = {0};
    assert_no_error(view_open(&view, profile, selection, view_detail_for(&keys)));
    assert_no_error(report_make(kind, &(struct question){&view, .keys = keys}, &table));
    uint64_t total = 0;
    for (size_t column = 0; column < table.columns.count; column++) {
        const struct column *about = &table.columns.items[column];
        for (uint32_t row = 0; row < table.rows.count; row++)
            if (!about->group && text_equal(about->key, column_key) && !table.rows.items[row].list)
                total += table_cell(&table, row, column)->number;
    }
    return total;
}

/* The profiles take every way of seeing stacks in turn, with and without a time range. */
static struct selection selection_for(uint64_t number)
{
    return (struct selection){.has_time_range = number >= 6,
                              .from_ns = number * 7 * MS,
                              .to_ns = END_MS * MS - number * 5 * MS,
                              .hides_inlines = number % 2,
                              .stack_mode = (enum stack_mode)(number % 3)};
}

TEST(self_times_add_up_under_every_key_and_pair_of_keys)
{
    for (uint64_t number = 0; number < PROFILE_COUNT; number++) {
        SCOPED(builder) struct builder builder;
        make_random_profile(&builder, number);
        struct selection selection = selection_for(number);
        for (enum group_key first = 0; first < KEY_COUNT; first++) {
            for (enum group_key second = 0; second < KEY_COUNT; second++) {
                key_list keys = {(enum group_key[]){first, second}, first == second ? 1 : 2, 0};
                assert_int_equal(
                    reported_ns(builder.profile, &selection, "hotspots", keys, "cpu_time"),
                    expected_ns(builder.profile, &selection));
            }
        }
    }
}

TEST(self_times_add_up_in_the_call_tree_and_among_callers)
{
    static const char *const kinds[] = {"top-down", "gprof-cc"};
    for (uint64_t number = 0; number < PROFILE_COUNT; number++) {
        SCOPED(builder) struct builder builder;
        make_random_profile(&builder, number);
        struct selection selection = selection_for(number);
        FOR_EACH_IN_ARRAY (kind, kinds)
            assert_int_equal(
                reported_ns(builder.profile, &selection, *kind, (key_list){0}, "self_cpu_time"),
                expected_ns(builder.profile, &selection));
    }
}

TEST(a_filter_and_its_negation_share_the_total)
{
    static const char *const filters[][2] = {
        {"function", "g"},      {"module", "app"}, {"process", "20"}, {"thread", "11"},
        {"source-file", "a.c"}, {"cpuid", "1"},    {"task", "load"}};
    for (uint64_t number = 0; number < PROFILE_COUNT; number += 2) {
        SCOPED(builder) struct builder builder;
        make_random_profile(&builder, number);
        FOR_EACH_IN_ARRAY (filter, filters) {
            uint64_t total = 0, expected = 0;
            for (int is_negated = 0; is_negated < 2; is_negated++) {
                SCOPED(selection) struct selection selection = selection_for(number);
                SCOPED(heap)
                char *text =
                    xasprintf("%s%s=%s", (*filter)[0], is_negated ? "!" : "", (*filter)[1]);
                assert_no_error(selection_add_filter(&selection, text));
                uint64_t part =
                    reported_ns(builder.profile, &selection, "hotspots", (key_list){0}, "cpu_time");
                assert_int_not_equal(part, 0);
                total += part;
                expected = expected_ns(builder.profile, &selection);
            }
            assert_int_equal(total, expected);
        }
    }
}

RUN_TESTS(cmocka_unit_test(self_times_add_up_under_every_key_and_pair_of_keys),
          cmocka_unit_test(self_times_add_up_in_the_call_tree_and_among_callers),
          cmocka_unit_test(a_filter_and_its_negation_share_the_total))
