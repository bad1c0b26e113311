#include "base/io.h"
#include "events/analysis.h"
#include "support_test.h"

static uint64_t duration(const char *text, uint64_t unit_ns)
{
    uint64_t duration_ns = 0;
    assert_true(parse_duration(text, unit_ns, &duration_ns));
    return duration_ns;
}

static bool turn(struct request *request, const char *name, const char *value)
{
    return knob_find(name)->apply(request, value);
}

TEST(durations_are_exact_decimals)
{
    assert_int_equal(duration("0", NS_PER_SECOND), 0);
    assert_int_equal(duration("2.5", NS_PER_SECOND), 2500000000);
    assert_int_equal(duration(".01", NS_PER_MS), 10000);
    assert_int_equal(duration("3.", NS_PER_MS), 3000000);
    assert_int_equal(duration("0.0000019999999999999999999", NS_PER_MS), 1);
}

TEST(other_text_is_no_duration)
{
    static const char *const bad[] = {"", ".", "-1", "1e3", "1.2.3", "1s", " 1", "99999999999"};
    uint64_t duration_ns;
    FOR_EACH_IN_ARRAY (text, bad)
        assert_false(parse_duration(*text, NS_PER_SECOND, &duration_ns));
}

TEST(booleans_have_several_spellings)
{
    static const char *const words[] = {"false", "TRUE", "No", "yes", "off", "On", "0", "1"};
    bool value = true;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        assert_true(parse_boolean(words[i], &value));
        assert_int_equal(value, i % 2);
    }
    assert_false(parse_boolean("", &value));
    assert_false(parse_boolean("2", &value));
}

TEST(the_sampling_interval_keeps_to_its_range)
{
    struct request request = {0};
    assert_true(turn(&request, "sampling-interval", "0.01"));
    assert_int_equal(request.interval_ns, 10000);
    assert_true(turn(&request, "sampling-interval", "1000"));
    assert_false(turn(&request, "sampling-interval", "0.009"));
    assert_false(turn(&request, "sampling-interval", "1000.001"));
}

TEST(the_stack_size_becomes_one_that_the_kernel_takes)
{
    struct request request = {0};
    assert_true(turn(&request, "stack-size", "65536"));
    assert_int_equal(request.stack_size, 65528);
    assert_true(turn(&request, "stack-size", "100"));
    assert_int_equal(request.stack_size, 96);
    assert_true(turn(&request, "stack-size", "0"));
    assert_int_equal(request.stack_size, 0);
    assert_false(turn(&request, "stack-size", "63"));
    assert_false(turn(&request, "stack-size", "65537"));
}

TEST(each_flag_changes_only_its_own_setting)
{
    struct request request;
    request_set_defaults(&request);
    assert_true(turn(&request, "stack-filter", "false"));
    assert_true(request.collects_stacks && !request.filters_stacks);
    assert_true(turn(&request, "enable-stack-collection", "off"));
    assert_false(request.collects_stacks);
    assert_false(turn(&request, "stack-filter", "maybe"));
}

TEST(only_a_sampler_that_exists_can_be_chosen)
{
    struct request request = {0};
    assert_true(turn(&request, "sampler", "perf"));
    assert_false(turn(&request, "sampler", "dtrace"));
}

TEST(names_are_matched_whole)
{
    assert_string_equal(analysis_find("basic-hotspots")->name, "hotspots");
    assert_null(analysis_find("hotspot"));
    assert_null(knob_find("stack"));
}

RUN_TESTS(cmocka_unit_test(durations_are_exact_decimals),
          cmocka_unit_test(other_text_is_no_duration),
          cmocka_unit_test(booleans_have_several_spellings),
          cmocka_unit_test(the_sampling_interval_keeps_to_its_range),
          cmocka_unit_test(the_stack_size_becomes_one_that_the_kernel_takes),
          cmocka_unit_test(each_flag_changes_only_its_own_setting),
          cmocka_unit_test(only_a_sampler_that_exists_can_be_chosen),
          cmocka_unit_test(names_are_matched_whole))
