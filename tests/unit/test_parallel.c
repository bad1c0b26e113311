#include "os/parallel.h"
#include "support_test.h"

static const char *const widths[] = {"1", "2", "7"};

static void count_visit(void *visits, size_t index)
{
    ((unsigned *)visits)[index]++;
}

TEST(a_loop_visits_each_index_once_at_any_width)
{
    FOR_EACH_IN_ARRAY (width, widths) {
        setenv("SONDE_THREADS", *width, 1);
        for (size_t count = 0; count < 1000; count = count * 3 + 1) {
            unsigned visits[1000] = {0};
            parallel_for(count, count_visit, visits);
            for (size_t i = 0; i < COUNT_OF(visits); i++)
                assert_int_equal(visits[i], i < count);
        }
    }
}

static void count_call(void *calls)
{
    count_visit(calls, 0);
}

TEST(background_work_has_run_once_when_it_is_finished)
{
    FOR_EACH_IN_ARRAY (width, widths) {
        setenv("SONDE_THREADS", *width, 1);
        unsigned calls = 0;
        background_finish(background_start(count_call, &calls));
        assert_int_equal(calls, 1);
    }
}

TEST(the_width_is_the_setting_if_that_is_a_count)
{
    unsetenv("SONDE_THREADS");
    size_t usual = parallel_width();
    assert_in_range(usual, 1, 16);
    setenv("SONDE_THREADS", "37", 1);
    assert_int_equal(parallel_width(), 37);
    setenv("SONDE_THREADS", "0", 1);
    assert_int_equal(parallel_width(), usual);
}

RUN_TESTS(cmocka_unit_test(a_loop_visits_each_index_once_at_any_width),
          cmocka_unit_test(background_work_has_run_once_when_it_is_finished),
          cmocka_unit_test(the_width_is_the_setting_if_that_is_a_count))
