#include "support_stream.h"

static struct stack stack_at(const uint64_t *pc)
{
    return (struct stack){.user = {pc, 1}};
}

TEST(samples_carry_any_list_of_events)
{
    SCOPED(tape) struct tape tape;
    tape_open(&tape);
    struct thread *thread = tape_add_process(&tape, 7, "app");
    tape_sample(&tape, thread, 50, (struct stack){0});
    encoder_add_event(tape.encoder, &(struct event_info){"cycles", UNIT_COUNT, EVENT_USER_ONLY, 9});
    const struct event_value values[] = {{1, UINT64_MAX}, {0, 5}, {1, TAPE_PERIOD}};
    encoder_sample(tape.encoder, thread, &(struct sample){.time_ns = 40, 3, values, 2});
    encoder_sample(tape.encoder, thread, &(struct sample){.time_ns = 60, 0, values + 1, 1});
    encoder_end_epoch(tape.encoder, 65);
    encoder_sample(tape.encoder, thread, &(struct sample){.time_ns = 61, 0, values + 2, 1});
    encoder_sample(tape.encoder, thread, &(struct sample){.time_ns = 70, CPU_UNKNOWN});
    assert_text(tape_lines(&tape, "sample"),
                "sample at 50 thread 1 e0=1000\n"
                "sample at 40 thread 1 cpu 3 e1=18446744073709551615 e0=5\n"
                "sample at 60 thread 1 cpu 0 e0=5\n"
                "sample at 61 thread 1 cpu 0 e1=1000\n"
                "sample at 70 thread 1\n");
    assert_text(tape_lines(&tape, "event 1"), "event 1 cycles unit 0 flags 1 period 9\n"
                                              "event 1 cycles unit 0 flags 1 period 9\n");
}

TEST(intervals_share_the_time_and_the_snapshots_of_samples)
{
    SCOPED(tape) struct tape tape;
    tape_open(&tape);
    struct thread *thread = tape_add_process(&tape, 7, "app");
    uint64_t words[] = {1, 2};
    struct snapshot snapshot = {
        .arch = arch_by_id(ARCH_X86_64), .size = sizeof words, .memory = (const uint8_t *)words};
    struct stack stack = {.snapshot = &snapshot};
    encoder_interval(tape.encoder, NULL,
                     &(struct interval){.kind = INTERVAL_PAUSE, 500, .duration_ns = 20});
    encoder_interval(tape.encoder, thread,
                     &(struct interval){.kind = INTERVAL_WAIT, 100, 30, "futex", 0xbeef, stack});
    words[1] = 3;
    tape_sample(&tape, thread, 600, stack);
    assert_text(tape_lines(&tape, "interval"),
                "interval at 500+20 kind 0 '' object 0\n"
                "interval at 100+30 kind 2 'futex' object beef thread 1 "
                "x86_64 unfiltered end 0 pc=0 r7=0 stack 0+16 [0]=1 [8]=2\n");
    assert_text(tape_lines(&tape, "sample"),
                "sample at 600 thread 1 e0=1000 "
                "x86_64 unfiltered end 0 pc=0 r7=0 stack 0+16 [0]=1 [8]=3\n");
}

TEST(chains_keep_unmapped_addresses_and_bring_the_kernels_symbols)
{
    SCOPED(tape) struct tape tape;
    tape_open(&tape);
    struct thread *thread = tape_add_process(&tape, 7, "app");
    tape_map(&tape, thread->process, "/app", 0x1000, 0x1000);
    tape_map(&tape, &encoder_tasks(tape.encoder)->kernel, "vmlinux", 0xffffffff81000000, 0x1000);
    encoder_add_module(tape.encoder, &(struct module_info){.kind = MODULE_KERNEL_SYMBOLS,
                                                           .path = xstrdup("symbols")});
    const uint64_t kernel[] = {0xffffffff81000010, 0xffffffffc0000000}, user[] = {0x1001, 0, 7};
    tape_sample(&tape, thread, 1, (struct stack){{kernel, 2}, {user, 3}, true, NULL});
    assert_text(tape_lines(&tape, "sample"),
                "sample at 1 thread 1 e0=1000 kernel ffffffff81000010@1+10,ffffffffc0000000 "
                "user 1001@0+1,0,7 cut\n");
    assert_text(tape_lines(&tape, "module 2"), "module 2 symbols kind 5 arch 0 id ''\n");
}

TEST(a_module_is_stated_when_first_reached_and_again_when_identified)
{
    SCOPED(tape) struct tape tape;
    tape_open(&tape);
    struct thread *thread = tape_add_process(&tape, 7, "app");
    tape_map(&tape, thread->process, "/unreached", 0x1000, 0x1000);
    tape_map(&tape, thread->process, "/app", 0x2000, 0x1000);
    tape_sample(&tape, thread, 1, stack_at(&(uint64_t){0x2000}));
    tape_sample(&tape, thread, 2, stack_at(&(uint64_t){0x2004}));
    struct identity identity = identity_make(IDENTITY_CONTENT, BYTES(0xab));
    encoder_identify_module(tape.encoder, 0, &identity);
    encoder_identify_module(tape.encoder, 1, &identity);
    assert_text(tape_lines(&tape, "module"), "module 1 /app kind 0 arch 0 id ''\n"
                                             "module 1 /app kind 0 arch 0 id 'sha256-ab'\n");
}

TEST(exec_and_a_reused_pid_give_new_ids_and_no_old_mappings)
{
    SCOPED(tape) struct tape tape;
    tape_open(&tape);
    const uint64_t pc = 0x1000;
    struct thread *thread = tape_add_process(&tape, 7, "sh");
    tape_map(&tape, thread->process, "/sh", pc, 0x1000);
    tape_sample(&tape, thread, 1, stack_at(&pc));
    encoder_exec(tape.encoder, thread, "ls");
    tape_sample(&tape, thread, 2, stack_at(&pc));
    encoder_end_thread(tape.encoder, thread, 3);
    tape_sample(&tape, tape_add_process(&tape, 7, "cat"), 4, stack_at(&pc));
    assert_text(tape_lines(&tape, "thread"), "thread 1 tid 7 sh from 0 in 1 pid 7 sh\n"
                                             "thread 1 tid 7 ls from 0 in 2 pid 7 ls\n"
                                             "thread 1 ends at 3\n"
                                             "thread 2 tid 7 cat from 0 in 3 pid 7 cat\n");
    assert_text(tape_lines(&tape, "sample"), "sample at 1 thread 1 e0=1000 user 1000@0+0\n"
                                             "sample at 2 thread 1 e0=1000 user 1000\n"
                                             "sample at 4 thread 2 e0=1000 user 1000\n");
}

TEST(an_unchanged_word_names_the_new_program_after_exec)
{
    SCOPED(tape) struct tape tape;
    tape_open(&tape);
    struct thread *thread = tape_add_process(&tape, 7, "sh");
    struct snapshot snapshot = {.arch = arch_by_id(ARCH_X86_64), .registers.pc = 0x1000};
    tape_map(&tape, thread->process, "/sh", 0x1000, 0x1000);
    tape_sample(&tape, thread, 1, (struct stack){.snapshot = &snapshot});
    encoder_exec(tape.encoder, thread, "ls");
    tape_map(&tape, thread->process, "/ls", 0x1000, 0x1000);
    tape_sample(&tape, thread, 2, (struct stack){.snapshot = &snapshot});
    SCOPED(heap) char *second = tape_lines(&tape, "sample at 2");
    assert_contains(second, "pc=1000@1+0");
}

TEST(the_end_has_an_epoch_of_its_own_that_repeats_properties_and_notices)
{
    SCOPED(tape) struct tape tape;
    tape_open(&tape);
    encoder_property(tape.encoder, "analysis", "hotspots");
    encoder_count(tape.encoder, 5, &(struct event_count){0, 100, 20, 10});
    encoder_loss(tape.encoder, 6, LOSS_LINK_SLOW, 3);
    encoder_notice(tape.encoder, "only %d", 1);
    encoder_notice(tape.encoder, "only 1");
    encoder_end_run(tape.encoder, 9, &(struct run_end){END_STOPPED, EXIT_SIGNAL, 15});
    SCOPED(heap) char *lines = tape_lines(&tape, "");
    assert_contains(lines, "count at 5 e0=100 ran 10 of 20\nloss at 6 cause 1 count 3\n"
                           "notice only 1\nepoch 2 at 9\n");
    assert_contains(lines,
                    "property analysis=hotspots\nnotice only 1\nend at 9 reason 1 status 143\n");
}

RUN_TESTS(cmocka_unit_test(samples_carry_any_list_of_events),
          cmocka_unit_test(intervals_share_the_time_and_the_snapshots_of_samples),
          cmocka_unit_test(chains_keep_unmapped_addresses_and_bring_the_kernels_symbols),
          cmocka_unit_test(a_module_is_stated_when_first_reached_and_again_when_identified),
          cmocka_unit_test(exec_and_a_reused_pid_give_new_ids_and_no_old_mappings),
          cmocka_unit_test(an_unchanged_word_names_the_new_program_after_exec),
          cmocka_unit_test(the_end_has_an_epoch_of_its_own_that_repeats_properties_and_notices))
