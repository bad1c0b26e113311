#include "query/matching.h"
#include "query/noise.h"
#include "support_profile.h"
#include "support_test.h"

#include <math.h>

TEST(critical_values_are_those_of_the_tables)
{
    static const struct {
        double chance, freedom, value;
    } rows[] = {{0.05, 1, 12.706},       {0.05, 2, 4.303},         {0.05, 3, 3.182},
                {0.1, 4, 2.132},         {0.01, 9, 3.250},         {0.001, 30, 3.646},
                {0.05, INFINITY, 1.960}, {0.001, INFINITY, 3.291}, {0.05, 4.9, 2.776}};
    FOR_EACH_IN_ARRAY (row, rows)
        assert_true(fabs(noise_critical_value(row->chance, row->freedom) - row->value) < 0.001);
}

TEST(only_a_compilers_marks_leave_a_name)
{
    static const char *const names[][2] = {
        {"solve.isra.0", "solve"},
        {"solve.constprop.12.isra.3.cold", "solve"},
        {"solve.part.0", "solve"},
        {"solve.cold.1", "solve"},
        {"solve.llvm.1234567890123456789", "solve"},
        {"solve.__uniq.21093.lto_priv.0", "solve"},
        {"ns::f(int) [clone .isra.0] [clone .cold]", "ns::f(int)"},
        {"app::run::h0123456789abcdef", "app::run"},
        {"main.part", "main.part"},
        {"main.run.func1.2", "main.run.func1.2"},
        {"java.lang.Object.clone", "java.lang.Object.clone"},
        {"main._omp_fn.0", "main._omp_fn.0"},
        {".part.0", ".part.0"},
        {"[libc.so.6]", "[libc.so.6]"},
    };
    FOR_EACH_IN_ARRAY (pair, names) {
        SCOPED(heap) char *bare = name_without_clone_marks((*pair)[0]);
        assert_string_equal(bare, (*pair)[1]);
    }
}

/* Two runs that each have 900 samples of `work`, for a test to spoil. */
struct pair {
    struct builder builders[SIDE_COUNT];
    struct profile *old, *new;
    struct comparison comparison;
    struct verdict verdict;
};

static void pair_open(struct pair *pair)
{
    FOR_EACH_IN_ARRAY (builder, pair->builders) {
        start_profile(builder);
        for (uint64_t time_ms = 0; time_ms < 900; time_ms++)
            add_sample(builder, "main|work", time_ms, 1);
        builder->profile->run.end = (struct run_end){END_EXITED, EXIT_CODE, 0};
    }
    pair->old = pair->builders[BASELINE].profile;
    pair->new = pair->builders[CANDIDATE].profile;
}

static struct error *pair_judge(struct pair *pair)
{
    static const struct selection all;
    comparison_add(&pair->comparison, CANDIDATE, pair->new, "new");
    comparison_add(&pair->comparison, BASELINE, pair->old, "old");
    TRY(comparison_open(&pair->comparison, &all, BY_STACK));
    pair->verdict = verdict_of(&pair->comparison, 10);
    return NULL;
}

static void pair_cleanup(struct pair *pair)
{
    verdict_cleanup(&pair->verdict);
    comparison_cleanup(&pair->comparison);
    FOR_EACH_IN_ARRAY (builder, pair->builders)
        builder_cleanup(builder);
}

TEST(a_spoilt_run_is_not_comparable)
{
    enum { BROKEN, DAMAGED, CRASHED, STOPPED, LOSSY, EMPTY, USER_ONLY, FAULT_COUNT };
    static const char *const causes[FAULT_COUNT] = {
        "new is partial",
        "new is partial",
        "the program of new failed: it was killed by signal 11",
        "new was stopped before its program ended, and old was not",
        "new is partial: 25% of its samples were lost",
        "new is empty",
        "different events: new sampled only user code",
    };
    for (int fault = 0; fault < FAULT_COUNT; fault++) {
        SCOPED(pair) struct pair pair = {0};
        pair_open(&pair);
        struct profile_run *run = &pair.new->run;
        run->has_end = fault != BROKEN;
        run->damaged_bytes = fault == DAMAGED;
        if (fault == CRASHED || fault == STOPPED)
            run->end =
                (struct run_end){fault == STOPPED ? END_DURATION : END_EXITED, EXIT_SIGNAL, 11};
        run->losses[LOSS_LINK_SLOW] = fault == LOSSY ? 300 : 0;
        pair.new->samples.count *= fault != EMPTY;
        pair.new->events.items[0].flags = fault == USER_ONLY ? EVENT_USER_ONLY : 0;
        SCOPED(heap) char *expected = xasprintf("not comparable: %s", causes[fault]);
        assert_error_says(pair_judge(&pair), expected);
    }
}

TEST(runs_that_were_both_stopped_compare_with_a_warning)
{
    SCOPED(pair) struct pair pair = {0};
    pair_open(&pair);
    pair.old->run.end = pair.new->run.end = (struct run_end){END_DURATION, EXIT_SIGNAL, 15};
    assert_no_error(pair_judge(&pair));
    assert_contains(pair.comparison.warnings.items[0].lines.items[0], "the same work");
}

TEST(lost_samples_hide_no_regression)
{
    SCOPED(pair) struct pair pair = {0};
    pair_open(&pair);
    pair.new->run.losses[LOSS_RING_FULL] = 99;
    assert_no_error(pair_judge(&pair));
    assert_int_equal(pair.verdict.total.costs[CANDIDATE], 999 * MS);
    assert_true(pair.verdict.total_regressed);
}

TEST(time_without_samples_hides_no_regression)
{
    SCOPED(pair) struct pair pair = {0};
    pair_open(&pair);
    pair.old->events.items[0].counted = 910 * MS;
    pair.new->events.items[0].counted = 1200 * MS;
    assert_no_error(pair_judge(&pair));
    assert_true(pair.verdict.counts_unsampled && pair.verdict.total_regressed);
    assert_int_equal(pair.verdict.total.costs[BASELINE], 910 * MS);
    assert_int_equal(pair.verdict.total.costs[CANDIDATE], 1200 * MS);
}

TEST(a_longer_interval_gives_the_same_time_with_more_noise)
{
    SCOPED(pair) struct pair fine = {0}, coarse = {0};
    pair_open(&fine);
    pair_open(&coarse);
    coarse.new->samples.count = 90;
    FOR_EACH (sample, &coarse.new->samples)
        sample->value *= 10;
    assert_true(succeeded(pair_judge(&fine)) && succeeded(pair_judge(&coarse)));
    assert_true(difference_amount(&coarse.verdict.total) == 0);
    assert_true(coarse.verdict.total.noise > 2 * fine.verdict.total.noise);
}

RUN_TESTS(cmocka_unit_test(critical_values_are_those_of_the_tables),
          cmocka_unit_test(only_a_compilers_marks_leave_a_name),
          cmocka_unit_test(a_spoilt_run_is_not_comparable),
          cmocka_unit_test(runs_that_were_both_stopped_compare_with_a_warning),
          cmocka_unit_test(lost_samples_hide_no_regression),
          cmocka_unit_test(time_without_samples_hides_no_regression),
          cmocka_unit_test(a_longer_interval_gives_the_same_time_with_more_noise))
