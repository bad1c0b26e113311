#include "capture/writer.h"
#include "finalize/finalize.h"
#include "finalize/wait_kinds.h"
#include "support_scratch.h"
#include "support_stream.h"

#include <inttypes.h>

enum { CODE = 0x10000, X86_64_READ = 0, X86_64_NANOSLEEP = 35 };

static struct thread *start(struct tape *tape)
{
    tape_open(tape);
    struct thread *thread = tape_add_process(tape, 7, "app");
    tape_map(tape, thread->process, "/gone/app", CODE, 0x1000);
    return thread;
}

/* At a place in the code that is as far in as the call's number. */
static void stop_in(struct tape *tape, struct thread *thread, uint64_t number, uint64_t argument)
{
    struct snapshot snapshot = {.arch = arch_by_id(ARCH_X86_64), .registers.pc = CODE + number};
    registers_set(&snapshot.registers, snapshot.arch->sp_register, 0);
    encoder_interval(tape->encoder, thread,
                     &(struct interval){.kind = INTERVAL_SWITCH,
                                        .stack.snapshot = &snapshot,
                                        .call = {CALL_HAS_NUMBER, number, {argument}}});
}

static void wait_for(struct tape *tape, struct thread *thread, uint64_t start_ns,
                     uint64_t duration_ns, struct off_cpu off_cpu)
{
    encoder_interval(
        tape->encoder, thread,
        &(struct interval){.kind = INTERVAL_WAIT, start_ns, duration_ns, .off_cpu = off_cpu});
}

/* A line for each row, and then for each notice. */
static char *finalized(struct tape *tape)
{
    encoder_end_run(tape->encoder, 100000, &(struct run_end){0});
    struct capture_writer *writer = NULL;
    assert_no_error(capture_writer_open(CAPTURE_NAME, &writer));
    FOR_EACH (chunk, &tape->chunks)
        assert_no_error(
            capture_writer_add(writer, buffer_bytes(&chunk->records), chunk->starts_epoch));
    assert_no_error(capture_writer_flush(writer));
    capture_writer_close(writer);
    SCOPED(result) struct result *result = result_new(".", "threading", "local");
    assert_no_error(result_save(result));
    SCOPED(profile) struct profile *profile = NULL;
    assert_no_error(result_profile(result, &(struct finalize_options){0}, &profile));
    struct buffer text = {0};
    FOR_EACH (row, &profile->intervals) {
        buffer_printf(&text, "%" PRIu64 "+%" PRIu64 " %s(%s)%s", row->start_ns, row->duration_ns,
                      row->kind == INTERVAL_WAIT ? row->name : "preempted", row->object_name,
                      row->stack ? "" : " no stack");
        if (row->waker)
            buffer_printf(&text, " by %u", profile->threads.items[row->waker - 1].tid);
        if (row->merged_count)
            buffer_printf(&text, " %" PRIu64 " in %" PRIu64, row->merged_count, row->merged_ns);
        buffer_print(&text, "\n");
    }
    FOR_EACH (notice, &profile->notices)
        buffer_printf(&text, "%.26s\n", notice->text);
    return buffer_take_text(&text);
}

TEST(a_wait_takes_its_point_and_its_waker_only_if_it_says_so)
{
    SCOPED(tape) struct tape tape;
    struct thread *thread = start(&tape), *waker = tape_add_process(&tape, 8, "other");
    stop_in(&tape, thread, X86_64_READ, 3);
    encoder_interval(tape.encoder, waker,
                     &(struct interval){.kind = INTERVAL_WAKING, .object = thread->id});
    wait_for(&tape, thread, 100, 50,
             (struct off_cpu){.flags = OFF_CPU_HAS_POINT | OFF_CPU_HAS_WAKER, .ready_ns = 10});
    wait_for(&tape, thread, 200, 50, (struct off_cpu){0});
    assert_text(finalized(&tape), "100+40 io(fd 3) by 8\n"
                                  "140+10 preempted()\n"
                                  "200+50 unknown() no stack\n");
}

TEST(the_pieces_of_a_wait_are_joined_across_epochs)
{
    SCOPED(tape) struct tape tape;
    struct thread *thread = start(&tape);
    wait_for(&tape, thread, 100, 50, (struct off_cpu){0});
    encoder_end_epoch(tape.encoder, 150);
    stop_in(&tape, thread, X86_64_NANOSLEEP, 0);
    wait_for(&tape, thread, 150, 30,
             (struct off_cpu){.flags = OFF_CPU_HAS_POINT | OFF_CPU_CONTINUES});
    wait_for(&tape, thread, 500, 30, (struct off_cpu){.flags = OFF_CPU_CONTINUES});
    assert_text(finalized(&tape), "100+80 sleep()\n"
                                  "500+30 unknown() no stack\n");
}

TEST(thinned_waits_are_shared_out_by_count_and_by_time_and_keep_their_totals)
{
    SCOPED(tape) struct tape tape;
    struct thread *thread = start(&tape);
    for (uint64_t i = 0; i < 4; i++) {
        stop_in(&tape, thread, i ? X86_64_READ : X86_64_NANOSLEEP, 3);
        wait_for(&tape, thread, i * 100, i ? 9 : 89, (struct off_cpu){.flags = OFF_CPU_HAS_POINT});
    }
    wait_for(&tape, thread, 1000, 9000, (struct off_cpu){OFF_CPU_IS_THINNED, 0, 101, 4001});
    wait_for(&tape, thread, 20000, 900, (struct off_cpu){0, 0, 7, 70});
    assert_text(finalized(&tape), "0+89 sleep()\n"
                                  "100+9 io(fd 3)\n"
                                  "200+9 io(fd 3)\n"
                                  "300+9 io(fd 3)\n"
                                  "1000+9000 sleep() 26 in 3001\n"
                                  "20000+900 unknown() no stack 7 in 70\n"
                                  "1000+9000 io(fd 3) 75 in 1000\n"
                                  "switches were too frequent\n");
}

TEST(a_call_is_known_by_the_functions_of_the_kernel_and_of_the_library)
{
    static const char *const reads[] = {"__x64_sys_read", "ksys_read",        "__arm64_sys_read",
                                        "SyS_read",       "__GI___libc_read", "read"};
    FOR_EACH_IN_ARRAY (name, reads)
        assert_string_equal(blocking_call_by_function(*name)->name, "read");
    assert_string_equal(blocking_call_by_function("__ia32_sys_futex_time32")->name, "futex");
    assert_string_equal(blocking_call_by_function("do_sys_poll.constprop.0")->name, "poll");
    assert_null(blocking_call_by_function("read_request"));
    assert_null(blocking_call_by_number(arch_by_id(ARCH_AARCH64), UINT64_MAX));
}

RUN_TESTS(SCRATCH_TEST(a_wait_takes_its_point_and_its_waker_only_if_it_says_so),
          SCRATCH_TEST(the_pieces_of_a_wait_are_joined_across_epochs),
          SCRATCH_TEST(thinned_waits_are_shared_out_by_count_and_by_time_and_keep_their_totals),
          SCRATCH_TEST(a_call_is_known_by_the_functions_of_the_kernel_and_of_the_library))
