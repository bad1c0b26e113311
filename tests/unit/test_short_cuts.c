/* Each quick way to an answer against the plain one, down to the order of equals. */
#include "formats/table_data.h"
#include "query/arrange.h"
#include "query/call_sums.h"
#include "query/findings.h"
#include "query/flame.h"
#include "query/inversion.h"
#include "query/outline.h"
#include "query/tally_order.h"
#include "query/timeline_cells.h"
#include "support_profile.h"
#include "support_test.h"

enum { FUNCTIONS = 9, THREADS = 5, LONG_RUN = 270000 };

/* Recursive stacks, with an inlined function, a cut, and two functions of one name. */
static void add_stacks(struct builder *builder, size_t count, uint64_t *seed)
{
    static const char *const names[FUNCTIONS] = {"a", "b", "c", "d", "e", "a~f", "c:b", "k:g", "h"};
    struct profile *profile = builder->profile;
    uint32_t locations[FUNCTIONS];
    stack_named(builder, STACK_CUT_NAME);
    for (size_t id = 0; id < FUNCTIONS; id++) {
        uint32_t stack = stack_named(builder, names[id]);
        locations[id] = profile->stacks.items[stack].location;
    }
    while (profile->stacks.count < count) {
        uint32_t caller = (uint32_t)random_below(seed, profile->stacks.count);
        builder_stack(builder, caller, locations[random_below(seed, FUNCTIONS)]);
    }
}

/* Times are not quite in order, and many costs are equal. */
static void make_run(struct builder *builder, size_t samples, size_t stacks)
{
    uint64_t seed = 0;
    start_profile(builder);
    add_stacks(builder, stacks, &seed);
    struct profile *profile = builder->profile;
    while (profile->threads.count < THREADS)
        vector_push(&profile->threads, (struct profile_thread){.tid = 20, .name = "worker"});
    for (uint64_t id = 0; id < samples; id++)
        vector_push(
            &profile->samples,
            (struct profile_sample){(id + 1 + random_below(&seed, 3000)) * MS, MS,
                                    (uint32_t)random_below(&seed, THREADS),
                                    (uint32_t)random_below(&seed, 1 + random_below(&seed, stacks)),
                                    .cpu = (uint32_t)random_below(&seed, 4)});
    profile->run.end_ns = (samples + 3001) * MS;
}

/* A second event that had its counter for a part of the time, merged samples, and waits. */
static void complicate(struct builder *builder)
{
    struct profile *profile = builder->profile;
    uint64_t seed = 0;
    vector_push(&profile->events, (struct profile_event){"cycles", UNIT_COUNT, .period = 1000,
                                                         .enabled_ns = 1000, .running_ns = 300});
    FOR_EACH (sample, &profile->samples) {
        sample->event = random_below(&seed, 3) == 0;
        sample->continues = sample->event && random_below(&seed, 2);
        sample->value = random_below(&seed, 3) * MS;
        vector_push(&profile->repeats, (struct profile_repeat){random_below(&seed, 2)});
    }
    for (uint64_t id = 0; id < 50; id++)
        vector_push(&profile->intervals,
                    (struct profile_interval){
                        INTERVAL_WAIT, (uint32_t)id % THREADS, (uint32_t)random_below(&seed, 40),
                        id * profile->run.end_ns / 50, 2 * MS,
                        .name = profile_text(profile, "mutex"), profile_text(profile, "")});
    profile_index_stalls(profile);
}

static void print_rows(struct buffer *out, struct outline_rows rows, const struct call_tree *stacks)
{
    buffer_printf(out, "\n%zu:", rows.count);
    FOR_EACH (row, &rows.rows)
        buffer_printf(out, " %d %d",
                      stacks ? (int)call_tree_origin(stacks, (uint32_t)row->id) : (int)row->id,
                      row->has_children);
    const struct costs *all[] = {&rows.self, &rows.total, &rows.sum};
    FOR_EACH_IN_ARRAY (costs, all)
        FOR_EACH (number, &(*costs)->numbers)
            buffer_printf(out, " %llu", (unsigned long long)*number);
    outline_rows_cleanup(&rows);
}

static void print_flame(struct buffer *out, const struct view *view, struct call_tree *tree,
                        const u64_vector *path)
{
    uint32_t root = call_tree_find(tree, path);
    SCOPED(vector)
    flame_nodes nodes = root == NO_CALL ? (flame_nodes){0} : flame_below(tree, view, root, 300);
    FOR_EACH (node, &nodes)
        buffer_printf(out, " %u %u %llu", node->depth, tree->calls.items[node->call].function,
                      (unsigned long long)costs_at(&tree->total, node->call)[view->weight]);
}

/* All that the page may ask about a path. */
static void print_answers(struct buffer *out, const struct view *view, struct call_tree *tree,
                          u64_vector path)
{
    enum group_key by_function = KEY_FUNCTION;
    struct outline up = {view, tree, {&by_function, 1, 0}, CALLS_UP, path},
                   down = {view, tree, {0}, CALLS_DOWN, path},
                   through = {view, tree, {0}, CALLS_THROUGH, path};
    const struct outline *outlines[] = {&up, &down, &through};
    FOR_EACH_IN_ARRAY (outline, outlines) {
        print_rows(out, outline_children(*outline), NULL);
        print_rows(out, outline_stacks(*outline, 30), tree);
    }
    print_rows(out, outline_functions(&through), NULL);
    print_rows(out, outline_neighbours(&through, true), NULL);
    print_rows(out, outline_neighbours(&through, false), NULL);
    print_flame(out, view, tree, &path);
    SCOPED(call_tree) struct call_tree inverted;
    call_tree_invert(&inverted, tree, view, &(struct inversion){.path = &path, 300});
    print_flame(out, view, &inverted, &path);
}

#define assert_same_items(a, b)                                                                    \
    do {                                                                                           \
        assert_int_equal((a).count, (b).count);                                                    \
        if ((a).count)                                                                             \
            assert_memory_equal((a).items, (b).items, (a).count * sizeof *(a).items);              \
    } while (0)

static char *answers_of(const struct view *view,
                        void (*open)(struct call_tree *tree, const struct view *view))
{
    SCOPED(buffer) struct buffer out = {0};
    SCOPED(call_tree) struct call_tree tree;
    open(&tree, view);
    uint64_t steps[] = {tree.skeleton->calls.items[2].function};
    for (size_t length = 0; length <= COUNT_OF(steps); length++)
        print_answers(&out, view, &tree, (u64_vector){steps, length, 0});
    SCOPED(finding_list) finding_list findings = findings_of(view);
    FOR_EACH (finding, &findings)
        buffer_print(&out, finding->text);
    return xstrdup(buffer_text(&out));
}

static void assert_range_as_plain(const struct view *whole, const char *range, const char *event,
                                  bool has_checkpoints)
{
    struct selection selection = {.event = event};
    assert_no_error(selection_set_time_filter(&selection, range));
    SCOPED(view) struct view plain, quick;
    whole->ground->expects_many = false;
    assert_no_error(view_open_beside(&plain, whole, &selection, BY_STACK));
    whole->ground->expects_many = true;
    assert_no_error(view_open_beside(&quick, whole, &selection, BY_STACK | IN_ANY_ORDER));
    assert_int_equal(quick.first_rows.count != 0, has_checkpoints);
    SCOPED(heap)
    char *expected = answers_of(&plain, call_tree_open),
         *numbered = answers_of(&quick, call_tree_open),
         *in_place = answers_of(&quick, call_tree_open_in_place);
    assert_string_equal(numbered, expected);
    assert_string_equal(in_place, expected);
    view_put_in_order(&quick);
    assert_int_equal(quick.sample_count, plain.sample_count);
    assert_int_equal(quick.whole_count, plain.whole_count);
    assert_in_range(plain.whole_count, 1, plain.sample_count - 1);
    assert_same_items(quick.tallies, plain.tallies);
    assert_same_items(quick.costs.numbers, plain.costs.numbers);
    assert_same_items(quick.thread_costs.numbers, plain.thread_costs.numbers);
}

TEST(checkpoints_give_the_tallies_of_any_time_range)
{
    SCOPED(builder) struct builder builder;
    make_run(&builder, LONG_RUN, 3000);
    FOR_EACH (sample, &builder.profile->samples) /* so that costs are small, and often equal */
        sample->value = sample->time_ns % (97 * MS) ? 0 : MS;
    const char *const ranges[] = {"0:", "0:100", "20:251", "30.0005:60", "47:200", "130:9999"};
    const char *const events[] = {NULL, "cycles", "wait-time", "wall-time"};
    for (int round = 0; round < 3; round++) {
        if (round == 1) /* samples far out of their order part the range in two */
            for (size_t row = 120000; row < 140000; row++)
                builder.profile->samples.items[row].time_ns = 10000 * MS;
        if (round == 2)
            complicate(&builder);
        setenv("SONDE_THREADS", round ? "3" : "1", 1);
        SCOPED(view) struct view whole;
        const struct selection all = {0};
        assert_no_error(view_open(&whole, builder.profile, &all, BY_STACK));
        for (size_t at = 0; at < COUNT_OF(ranges); at++)
            assert_range_as_plain(&whole, ranges[at],
                                  round == 2 ? events[at % COUNT_OF(events)] : NULL, true);
    }
    unsetenv("SONDE_THREADS");
}

TEST(a_time_range_is_right_where_checkpoints_would_be_too_large)
{
    SCOPED(builder) struct builder builder;
    make_run(&builder, LONG_RUN, 50000);
    complicate(&builder);
    SCOPED(view) struct view whole;
    const struct selection all = {0};
    assert_no_error(view_open(&whole, builder.profile, &all, BY_STACK));
    assert_range_as_plain(&whole, "20:251", NULL, false);
}

TEST(a_tree_in_place_answers_as_a_numbered_one)
{
    SCOPED(builder) struct builder builder;
    make_run(&builder, 400, 1500);
    const char *const events[] = {NULL, "cycles", "wall-time"};
    FOR_EACH_IN_ARRAY (event, events) {
        if (event == events + 1)
            complicate(&builder);
        SCOPED(view) struct view view;
        const struct selection selection = {.event = *event};
        assert_no_error(view_open(&view, builder.profile, &selection, BY_STACK | EXPECTS_CALLS));
        SCOPED(call_tree) struct call_tree numbered, in_place;
        call_tree_open(&numbered, &view);
        call_tree_open_in_place(&in_place, &view);
        assert_int_equal(in_place.met_count, numbered.calls.count);
        assert_true(in_place.met_count < in_place.calls.count);
        for (uint64_t seed = 0, round = 0; round < 30; round++) {
            uint64_t steps[3];
            FOR_EACH_IN_ARRAY (step, steps)
                *step = random_below(&seed, builder.profile->functions.count + 1);
            SCOPED(buffer) struct buffer expected = {0}, found = {0};
            print_answers(&expected, &view, &numbered, (u64_vector){steps, round % 4, 0});
            print_answers(&found, &view, &in_place, (u64_vector){steps, round % 4, 0});
            assert_string_equal(buffer_text(&found), buffer_text(&expected));
        }
    }
}

TEST(stacks_without_samples_change_no_report)
{
    SCOPED(builder) struct builder small, large;
    make_run(&small, 200, 1000);
    make_run(&large, 200, 1000);
    add_stacks(&large, 10000, &(uint64_t){0}); /* too many for a tree in place */
    report_maker *const makers[] = {report_top_down, report_callstacks, report_gprof_cc};
    FOR_EACH_IN_ARRAY (make, makers) {
        SCOPED(heap)
        char *in_place = csv_of(&small, (struct selection){0}, *make, "", "", 0),
             *numbered = csv_of(&large, (struct selection){0}, *make, "", "", 0);
        assert_string_equal(in_place, numbered);
    }
}

/* Goes up from each stack's end in turn. */
static struct call_sums plain_sums(const struct call_tree *tree, const bool *is_wanted)
{
    bool are_pairs = is_wanted;
    const struct call *calls = tree->calls.items;
    struct call_sums sums = {.self.width = tree->self.width, .total.width = tree->self.width};
    SCOPED(map) struct map rows = {0}, last_leaves = {0};
    for (uint32_t leaf = 1; leaf < tree->calls.count; leaf++) {
        const uint64_t *cost = costs_at(&tree->self, leaf);
        for (uint32_t at = cost_is_zero(cost, tree->self.width) ? 0 : leaf;
             are_pairs ? calls[at].caller : at; at = calls[at].caller) {
            struct call call = {are_pairs ? calls[calls[at].caller].function : 0,
                                calls[at].function};
            uint64_t key = (uint64_t)call.caller << 32 | call.function;
            if (are_pairs && !is_wanted[call.caller] && !is_wanted[call.function])
                continue;
            if (!map_get(&rows, key)) {
                costs_row(&sums.self, sums.calls.count);
                vector_push(&sums.calls, call);
                map_put(&rows, key, sums.calls.count);
            }
            if (at == leaf)
                costs_add(&sums.self, map_get(&rows, key) - 1, cost);
            if (map_get(&last_leaves, key) != leaf)
                costs_add(&sums.total, map_get(&rows, key) - 1, cost);
            map_put(&last_leaves, key, leaf);
        }
    }
    return sums;
}

TEST(sums_of_calls_are_the_same_in_any_number_of_slices)
{
    SCOPED(builder) struct builder builder;
    make_run(&builder, 20000, 140000);
    SCOPED(view) struct view view;
    const struct selection all = {0};
    assert_no_error(view_open(&view, builder.profile, &all, BY_STACK));
    SCOPED(call_tree) struct call_tree numbered;
    call_tree_open(&numbered, &view);
    for (int round = 0; round < 4; round++) {
        /* With so many functions, pairs are hashed. */
        if (round == 3)
            vector_resize(&builder.profile->functions, 1000);
        size_t functions = skeleton_of(&view)->function_count = builder.profile->functions.count;
        SCOPED(heap) bool *is_wanted = xcalloc(functions, sizeof *is_wanted);
        for (size_t function = 0; function < functions; function++)
            is_wanted[function] = function % 3 == 0;
        bool are_pairs = round;
        setenv("SONDE_THREADS", round == 1 ? "1" : "3", 1);
        SCOPED(call_tree) struct call_tree tree;
        call_tree_open_in_place(&tree, &view);
        SCOPED(call_sums)
        struct call_sums expected = plain_sums(&numbered, are_pairs ? is_wanted : NULL),
                         found = are_pairs ? call_sums_by_pair(&tree, is_wanted)
                                           : call_sums_by_function(&tree);
        assert_true(expected.calls.count >= FUNCTIONS);
        assert_same_items(found.calls, expected.calls);
        assert_same_items(found.self.numbers, expected.self.numbers);
        assert_same_items(found.total.numbers, expected.total.numbers);
    }
    unsetenv("SONDE_THREADS");
}

/* The lane of an event is poured as the histogram is, and that of a thread in the plain way. */
TEST(time_in_one_row_is_poured_as_in_several)
{
    SCOPED(builder) struct builder builder;
    make_run(&builder, 5000, 100);
    struct profile *profile = builder.profile;
    vector_push(&profile->events, (struct profile_event){"cycles", UNIT_COUNT, .period = 1000});
    profile->threads.count = 1;
    uint64_t seed = 0, time_ns = 0;
    FOR_EACH (sample, &profile->samples)
        *sample = (struct profile_sample){time_ns += random_below(&seed, MS) - MS / 8,
                                          random_below(&seed, 3 * MS),
                                          .event = random_below(&seed, 9) == 0};
    SCOPED(view) struct view view;
    const struct selection all = {0};
    assert_no_error(view_open(&view, profile, &all, BY_STACK));
    SCOPED(string_list) string_list open = {0};
    string_list_add(&open, EVENTS_GROUP);
    SCOPED(timeline) struct timeline timeline;
    timeline_open(&timeline, &view, &(struct span_rows){0}, &open);
    assert_int_equal(timeline.lanes.items[1].event, view.time);
    const struct time_grid grids[] = {
        {0, 3000 * MS, 1}, {100 * MS, 1500 * MS + 7, 281}, {900 * MS, 910 * MS, 50}};
    FOR_EACH_IN_ARRAY (grid, grids) {
        SCOPED(timeline_cells)
        struct timeline_cells cells =
            timeline_measure(&timeline, &view, *grid, 0, timeline.lanes.count);
        assert_true(cells.weight[0] > 0);
        assert_memory_equal(cells.weight + 2 * grid->count, cells.weight,
                            grid->count * sizeof(double));
    }
}

RUN_TESTS(cmocka_unit_test(checkpoints_give_the_tallies_of_any_time_range),
          cmocka_unit_test(a_time_range_is_right_where_checkpoints_would_be_too_large),
          cmocka_unit_test(a_tree_in_place_answers_as_a_numbered_one),
          cmocka_unit_test(stacks_without_samples_change_no_report),
          cmocka_unit_test(sums_of_calls_are_the_same_in_any_number_of_slices),
          cmocka_unit_test(time_in_one_row_is_poured_as_in_several))
