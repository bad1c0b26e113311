#include "capture/writer.h"
#include "finalize/finalize.h"
#include "support_scratch.h"
#include "support_stream.h"
#include "unwind/unwinder.h"

enum { CODE = 0x10000 };

/* The working directory becomes the result. */
static struct capture_writer *start_result(struct tape *tape)
{
    struct capture_writer *writer = NULL;
    assert_no_error(capture_writer_open(CAPTURE_NAME, &writer));
    SCOPED(result) struct result *result = result_new(".", "hotspots", "local");
    assert_no_error(result_save(result));
    encoder_flush(tape->encoder);
    FOR_EACH (chunk, &tape->chunks)
        assert_no_error(
            capture_writer_add(writer, buffer_bytes(&chunk->records), chunk->starts_epoch));
    assert_no_error(capture_writer_flush(writer));
    return writer;
}

static void finish_result(struct tape *tape)
{
    encoder_end_run(tape->encoder, 1000, &(struct run_end){0});
    capture_writer_close(start_result(tape));
}

static struct error *try_profile(bool is_forced, struct profile **out)
{
    SCOPED(result) struct result *result = NULL;
    TRY(result_open(".", &result));
    return result_profile(result, &(struct finalize_options){.is_forced = is_forced}, out);
}

static struct profile *get_profile(void)
{
    struct profile *profile = NULL;
    assert_no_error(try_profile(false, &profile));
    return profile;
}

static void assert_state(const char *state)
{
    SCOPED(result) struct result *result = NULL;
    assert_no_error(result_open(".", &result));
    assert_string_equal(result_state(result), state);
}

static struct thread *open_with_sample(struct tape *tape)
{
    tape_open(tape);
    struct thread *thread = tape_add_process(tape, 7, "app");
    tape_map(tape, thread->process, "/gone/app", CODE, 0x1000);
    tape_sample(tape, thread, 10,
                (struct stack){.user = {(uint64_t[]){CODE + 0x20, CODE + 0x40}, 2}});
    return thread;
}

/* Innermost first. */
static char *stack_of(const struct profile *profile, size_t sample)
{
    struct buffer text = {0};
    for (uint32_t id = profile->samples.items[sample].stack; id;
         id = profile->stacks.items[id].caller) {
        const struct profile_location *at =
            &profile->locations.items[profile->stacks.items[id].location];
        buffer_printf(&text, "%s+%x ",
                      profile->functions.items[profile->frames.items[at->frame].function].name,
                      (unsigned)at->address);
    }
    return buffer_take_text(&text);
}

TEST(stacks_are_shared_and_those_that_are_not_whole_are_marked)
{
    SCOPED(tape) struct tape tape;
    struct thread *thread = open_with_sample(&tape);
    struct chain same = {(uint64_t[]){CODE + 0x20, CODE + 0x40}, 2};
    tape_sample(&tape, thread, 20, (struct stack){.user = same, .is_cut = true});
    encoder_end_epoch(tape.encoder, 25);
    tape_sample(&tape, thread, 30, (struct stack){.user = same});
    finish_result(&tape);
    SCOPED(profile) struct profile *profile = get_profile();
    assert_text(stack_of(profile, 0), "[app]+20 [app]+3f ");
    assert_text(stack_of(profile, 1), "[app]+20 [app]+3f [stack cut]+0 ");
    assert_int_equal(profile->samples.items[2].stack, profile->samples.items[0].stack);
    assert_int_equal(profile->threads.count, 1);
    assert_int_equal(profile->stops.count, 2);
    FOR_EACH (stop, &profile->stops)
        assert_int_equal(stop->samples, stop->reason == STOP_WHOLE ? 2 : 1);
    assert_state("complete");
}

TEST(a_sample_has_a_row_for_each_event)
{
    SCOPED(tape) struct tape tape;
    struct thread *thread = open_with_sample(&tape);
    uint32_t faults =
        encoder_add_event(tape.encoder, &(struct event_info){"faults", UNIT_COUNT, 0, 1});
    struct event_value values[] = {{faults, 3}, {0, 500}};
    encoder_sample(tape.encoder, thread,
                   &(struct sample){.time_ns = 20, .values = values, .value_count = 2});
    encoder_count(tape.encoder, 30, &(struct event_count){faults, 4, 0, 0});
    encoder_count(tape.encoder, 40, &(struct event_count){faults, 5, 0, 0});
    finish_result(&tape);
    SCOPED(profile) struct profile *profile = get_profile();
    const struct profile_sample *rows = profile->samples.items;
    assert_int_equal(profile->samples.count, 3);
    assert_true(rows[1].event == faults && rows[1].value == 3 && !rows[1].continues);
    assert_true(rows[2].event == 0 && rows[2].value == 500 && rows[2].continues);
    assert_int_equal(profile->events.items[faults].counted, 9);
}

TEST(pauses_that_touch_are_joined_around_a_mark)
{
    SCOPED(tape) struct tape tape;
    open_with_sample(&tape);
    static const struct interval intervals[] = {{INTERVAL_PAUSE, 100, 50, .name = ""},
                                                {INTERVAL_MARK, 120, 0, .name = "warm"},
                                                {INTERVAL_PAUSE, 150, 25, .name = ""},
                                                {INTERVAL_PAUSE, 200, 5, .name = ""}};
    FOR_EACH_IN_ARRAY (interval, intervals)
        encoder_interval(tape.encoder, NULL, interval);
    finish_result(&tape);
    profile_free(get_profile());
    SCOPED(profile) struct profile *stored = get_profile();
    assert_int_equal(stored->intervals.count, 3);
    assert_int_equal(stored->intervals.items[0].duration_ns, 75);
    assert_int_equal(stored->intervals.items[0].thread, NO_THREAD);
    assert_string_equal(stored->intervals.items[1].name, "warm");
}

TEST(a_running_collection_is_finalized_in_memory_and_a_killed_one_is_partial)
{
    SCOPED(tape) struct tape tape;
    open_with_sample(&tape);
    struct capture_writer *writer = start_result(&tape);
    SCOPED(profile) struct profile *running = get_profile(), *forced = NULL;
    assert_int_equal(running->samples.count, 1);
    assert_false(file_exists(PROFILE_NAME));
    assert_error_says(try_profile(true, &forced), "still being collected");
    capture_writer_close(writer);
    SCOPED(profile) struct profile *killed = get_profile();
    assert_int_equal(killed->samples.count, 1);
    assert_state("partial");
}

TEST(a_profile_is_kept_while_sound_and_made_again_when_damaged)
{
    SCOPED(tape) struct tape tape;
    open_with_sample(&tape);
    finish_result(&tape);
    profile_free(get_profile());
    uint64_t stamp = file_stamp(PROFILE_NAME);
    profile_free(get_profile());
    assert_int_equal(file_stamp(PROFILE_NAME), stamp);
    write_text(PROFILE_NAME, "damaged");
    SCOPED(profile) struct profile *profile = get_profile();
    assert_int_equal(profile->samples.count, 1);
}

TEST(a_profile_opens_without_a_capture_but_is_not_made_again)
{
    SCOPED(tape) struct tape tape;
    open_with_sample(&tape);
    finish_result(&tape);
    profile_free(get_profile());
    tree_remove(CAPTURE_NAME);
    SCOPED(profile) struct profile *profile = get_profile(), *forced = NULL;
    assert_int_equal(profile->samples.count, 1);
    assert_error_says(try_profile(true, &forced), "cannot be finalized again");
}

RUN_TESTS(SCRATCH_TEST(stacks_are_shared_and_those_that_are_not_whole_are_marked),
          SCRATCH_TEST(a_sample_has_a_row_for_each_event),
          SCRATCH_TEST(pauses_that_touch_are_joined_around_a_mark),
          SCRATCH_TEST(a_running_collection_is_finalized_in_memory_and_a_killed_one_is_partial),
          SCRATCH_TEST(a_profile_is_kept_while_sound_and_made_again_when_damaged),
          SCRATCH_TEST(a_profile_opens_without_a_capture_but_is_not_made_again))
