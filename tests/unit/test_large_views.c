/* The short cuts that large profiles take, against sums made one sample at a time. */
#include "formats/digits.h"
#include "formats/table_data.h"
#include "query/arrange.h"
#include "query/call_sums.h"
#include "query/flame.h"
#include "query/inversion.h"
#include "query/outline.h"
#include "query/timeline_cells.h"
#include "support_profile.h"
#include "support_test.h"

#include <math.h>

enum { SAMPLES = 400000, THREADS = 40, CPUS = 4, STACKS = 600, FUNCTIONS = 7 };

/* Few functions, so that most stacks are recursive. Times are not quite in order. */
static void make_large(struct builder *builder, uint32_t samples)
{
    start_profile(builder);
    struct profile *profile = builder->profile;
    uint32_t stacks[STACKS];
    uint64_t seed = 0;
    FOR_EACH_IN_ARRAY (stack, stacks) {
        SCOPED(buffer) struct buffer names = {0};
        for (uint64_t depth = 1 + hash_u64(++seed) % 9; depth--;)
            buffer_printf(&names, "f%d%s", (int)(hash_u64(++seed) % FUNCTIONS), depth ? "|" : "");
        *stack = stack_named(builder, buffer_text(&names));
    }
    while (profile->threads.count < THREADS)
        vector_push(&profile->threads,
                    (struct profile_thread){.tid = 5000 + (uint32_t)profile->threads.count,
                                            .name = profile_text(profile, "worker")});
    for (uint64_t id = 0; id < samples; id++) {
        uint64_t random = hash_u64(++seed);
        vector_push(
            &profile->samples,
            (struct profile_sample){(id + 10 + (random >> 50)) * MS, MS + random % 7,
                                    (uint32_t)(random >> 8 & 0xfff) % THREADS,
                                    stacks[(random >> 20 & 0xffff) % (1 + id * STACKS / samples)],
                                    .cpu = (uint32_t)(random >> 40) % CPUS});
    }
    profile->run.end_ns = (samples + 20000) * MS;
}

static bool passes(const struct profile_sample *sample)
{
    return (sample->thread == 3 || sample->thread == 17) && sample->cpu != 2 &&
           sample->time_ns >= 30000 * MS && sample->time_ns < 350000 * MS;
}

TEST(tallies_are_the_same_in_any_number_of_slices)
{
    SCOPED(builder) struct builder builder;
    make_large(&builder, SAMPLES);
    const enum view_detail details[] = {BY_STACK, TELLS_THREADS | MERGES_LINES, BY_EVERYTHING};
    FOR_EACH_IN_ARRAY (detail, details) {
        SCOPED(view) struct view one, three;
        const struct selection all = {0};
        setenv("SONDE_THREADS", "1", 1);
        assert_no_error(view_open(&one, builder.profile, &all, *detail));
        setenv("SONDE_THREADS", "3", 1);
        assert_no_error(view_open_beside(&three, &one, &all, *detail));
        unsetenv("SONDE_THREADS");
        assert_int_equal(three.sample_count, SAMPLES);
        assert_int_equal(three.tallies.count, one.tallies.count);
        assert_memory_equal(three.tallies.items, one.tallies.items,
                            one.tallies.count * sizeof(struct tally));
        assert_memory_equal(three.costs.numbers.items, one.costs.numbers.items,
                            one.costs.numbers.count * sizeof(uint64_t));
    }
}

TEST(the_indexes_by_time_and_thread_lose_no_sample)
{
    SCOPED(builder) struct builder builder;
    make_large(&builder, SAMPLES);
    uint64_t count = 0, time_ns = 0;
    FOR_EACH (sample, &builder.profile->samples) {
        count += passes(sample);
        time_ns += passes(sample) ? sample->value : 0;
    }
    SCOPED(selection) struct selection all = {0}, narrow = {0};
    assert_no_error(selection_set_time_filter(&narrow, "30:350"));
    const char *const filters[] = {"thread=5003", "thread=5017", "cpuid!=2"};
    FOR_EACH_IN_ARRAY (filter, filters)
        assert_no_error(selection_add_filter(&narrow, *filter));
    SCOPED(view) struct view whole;
    assert_no_error(view_open(&whole, builder.profile, &all, BY_STACK));
    for (int is_indexed = 0; is_indexed < 2; is_indexed++) {
        SCOPED(view) struct view view;
        whole.ground->expects_many = is_indexed;
        assert_no_error(view_open_beside(&view, &whole, &narrow, BY_STACK));
        assert_int_equal(view.sieve.row_bits != NULL, is_indexed);
        assert_int_equal(view.sample_count, count);
        assert_int_equal(view.total[view.weight], time_ns);
    }
}

static void assert_cells_hold(const struct view *view, uint64_t from_ms, uint64_t to_ms)
{
    struct time_grid grid = {from_ms * MS, to_ms * MS, 50};
    SCOPED(timeline) struct timeline timeline;
    timeline_open(&timeline, view, &(struct span_rows){0}, &(string_list){0});
    SCOPED(timeline_cells)
    struct timeline_cells cells = timeline_measure(&timeline, view, grid, 0, timeline.lanes.count);
    double expected_ns = 0, found_ns = 0;
    FOR_EACH (sample, &view->profile->samples) {
        uint64_t start_ns = MAX(sample->time_ns - sample->value, grid.from_ns),
                 end_ns = MIN(sample->time_ns, grid.to_ns);
        expected_ns += view->sieve.takes_thread[sample->thread] && start_ns < end_ns
                           ? (double)(end_ns - start_ns)
                           : 0;
    }
    for (size_t cell = 0; cell < grid.count; cell++)
        found_ns += cells.weight[cell];
    assert_true(fabs(found_ns - expected_ns) < 1000);
}

TEST(kept_cells_follow_the_grid_and_the_threads)
{
    SCOPED(builder) struct builder builder;
    make_large(&builder, SAMPLES);
    SCOPED(selection) struct selection all = {0}, others = {0};
    assert_no_error(selection_add_filter(&others, "thread!=5003"));
    SCOPED(view) struct view whole, narrow;
    assert_no_error(view_open(&whole, builder.profile, &all, BY_STACK));
    assert_no_error(view_open_beside(&narrow, &whole, &others, BY_STACK));
    assert_cells_hold(&whole, 0, 420000);
    assert_cells_hold(&narrow, 0, 420000);
    assert_cells_hold(&narrow, 0, 100000);
    assert_cells_hold(&whole, 90000, 100000);
}

static uint64_t cost_through(const struct call_tree *tree, uint32_t caller, uint32_t function)
{
    const struct call *calls = tree->calls.items;
    uint64_t samples = 0;
    for (uint32_t leaf = 1, call; leaf < tree->calls.count; leaf++) {
        for (call = leaf; call && (calls[call].function != function ||
                                   (caller && calls[calls[call].caller].function != caller));)
            call = calls[call].caller;
        samples += call ? costs_at(&tree->self, leaf)[COST_SAMPLES] : 0;
    }
    return samples;
}

TEST(recursion_counts_a_sample_once_for_each_function_and_each_call)
{
    SCOPED(builder) struct builder builder;
    make_large(&builder, 5000);
    SCOPED(view) struct view view;
    const struct selection all = {0};
    assert_no_error(view_open(&view, builder.profile, &all, BY_STACK));
    SCOPED(call_tree) struct call_tree tree;
    call_tree_open(&tree, &view);
    SCOPED(heap) bool *is_wanted = xmalloc(builder.profile->functions.count);
    memset(is_wanted, true, builder.profile->functions.count);
    SCOPED(call_sums)
    struct call_sums functions = call_sums_by_function(&tree),
                     pairs = call_sums_by_pair(&tree, is_wanted);
    assert_int_equal(functions.calls.count, FUNCTIONS);
    assert_int_equal(pairs.calls.count, FUNCTIONS * FUNCTIONS);
    const struct call_sums *both[] = {&functions, &pairs};
    FOR_EACH_IN_ARRAY (sums, both)
        for (size_t row = 0; row < (*sums)->calls.count; row++) {
            struct call call = (*sums)->calls.items[row];
            assert_int_equal(costs_at(&(*sums)->total, row)[COST_SAMPLES],
                             cost_through(&tree, call.caller, call.function));
        }
}

static char *rows_of(const struct view *view, report_maker *make, size_t limit, size_t heaviest)
{
    SCOPED(table) struct table table = {0};
    assert_no_error(make(&(struct question){view, .heaviest = heaviest}, &table));
    assert_no_error(table_arrange(&table, &(struct arrangement){.limit = limit}));
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    table_write_csv(out, &table, ',');
    fprintf(out, "and %zu more", table.omitted_rows);
    fclose(out);
    return text;
}

TEST(making_only_the_heaviest_rows_changes_no_report)
{
    SCOPED(builder) struct builder builder;
    make_large(&builder, 2000);
    FOR_EACH (sample, &builder.profile->samples)
        sample->value = MS; /* for many ties */
    SCOPED(view) struct view view;
    const struct selection all = {0};
    assert_no_error(view_open(&view, builder.profile, &all, BY_STACK));
    report_maker *const makers[] = {report_hotspots, report_top_down, report_callstacks,
                                    report_gprof_cc};
    const size_t limits[] = {1, 5, 300, 100000};
    FOR_EACH_IN_ARRAY (make, makers)
        FOR_EACH_IN_ARRAY (limit, limits) {
            SCOPED(heap)
            char *whole = rows_of(&view, *make, *limit, 0),
                 *pruned = rows_of(&view, *make, *limit, *limit);
            assert_string_equal(pruned, whole);
        }
}

TEST(an_inverted_flame_graph_needs_only_its_part_of_the_tree)
{
    SCOPED(builder) struct builder builder;
    make_large(&builder, 5000);
    SCOPED(view) struct view view;
    const struct selection all = {0};
    assert_no_error(view_open(&view, builder.profile, &all, BY_STACK));
    SCOPED(call_tree) struct call_tree tree = {0}, whole = {0};
    call_tree_open(&tree, &view);
    call_tree_invert(&whole, &tree, &view, NULL);
    uint64_t steps[] = {tree.calls.items[1].function, tree.calls.items[1].function};
    for (size_t length = 0; length <= COUNT_OF(steps); length++) {
        u64_vector path = {steps, length, 0};
        SCOPED(call_tree) struct call_tree part;
        call_tree_invert(&part, &tree, &view, &(struct inversion){.path = &path, 50});
        SCOPED(vector)
        flame_nodes expected = flame_below(&whole, &view, call_tree_find(&whole, &path), 50),
                    found = flame_below(&part, &view, call_tree_find(&part, &path), 50);
        assert_true(part.calls.count < whole.calls.count / 4 && expected.count > 5);
        assert_int_equal(found.count, expected.count);
        for (size_t at = 0; at < found.count; at++) {
            uint32_t own = found.items[at].call, other = expected.items[at].call;
            assert_int_equal(part.calls.items[own].function, whole.calls.items[other].function);
            assert_int_equal(costs_at(&part.total, own)[view.weight],
                             costs_at(&whole.total, other)[view.weight]);
        }
    }
}

TEST(numbers_are_spelled_as_printf_spells_them)
{
    const double odd[] = {0,     -0.0,  0.5,      1.5,   2.5,  0.0005,
                          0.125, 99.95, 999.9996, -3.25, 1e15, INFINITY};
    for (uint64_t seed = 0; seed < 20000; seed++) {
        double number = seed < 5 * COUNT_OF(odd)
                            ? odd[seed / 5]
                            : (double)(hash_u64(seed) >> (20 + seed % 43)) / 20000;
        SCOPED(buffer) struct buffer own = {0};
        buffer_fixed(&own, number, seed % 5);
        SCOPED(heap) char *expected = xasprintf("%.*f", (int)(seed % 5), number);
        assert_string_equal(buffer_text(&own), expected);
    }
}

RUN_TESTS(cmocka_unit_test(tallies_are_the_same_in_any_number_of_slices),
          cmocka_unit_test(the_indexes_by_time_and_thread_lose_no_sample),
          cmocka_unit_test(kept_cells_follow_the_grid_and_the_threads),
          cmocka_unit_test(recursion_counts_a_sample_once_for_each_function_and_each_call),
          cmocka_unit_test(making_only_the_heaviest_rows_changes_no_report),
          cmocka_unit_test(an_inverted_flame_graph_needs_only_its_part_of_the_tree),
          cmocka_unit_test(numbers_are_spelled_as_printf_spells_them))
