#include "support_stream.h"

#define SP UINT64_C(0x70000000)

/* One snapshot, with code at 10000 to 12000, as the transcript shows it from the pc on. */
static char *decoded(enum arch_id id, bool is_filtered, struct registers registers,
                     struct bytes memory)
{
    SCOPED(tape) struct tape tape;
    tape_open(&tape);
    struct thread *thread = tape_add_process(&tape, 1, "app");
    tape_map(&tape, thread->process, "/app", 0x10000, 0x2000);
    tape_map(&tape, thread->process, "[vdso]", 0xfffffffff000, 0x1000);
    struct snapshot snapshot = {arch_by_id(id), is_filtered, SNAPSHOT_FULL, registers, SP,
                                memory.size,    memory.data, .words = NULL};
    registers_set(&snapshot.registers, snapshot.arch->sp_register, SP);
    tape_sample(&tape, thread, 0, (struct stack){.snapshot = &snapshot});
    SCOPED(heap) char *line = tape_lines(&tape, "sample");
    return xstrdup(text_trim(strstr(line, "pc=")));
}

#define WORDS(type, ...)                                                                           \
    ((struct bytes){(const uint8_t *)(const type[]){__VA_ARGS__},                                  \
                    sizeof((const type[]){__VA_ARGS__})})

static const struct registers no_registers;

TEST(only_words_inside_a_mapping_count_as_code)
{
    assert_text(decoded(ARCH_X86_64, true, no_registers,
                        WORDS(uint64_t, 0xffff, 0x10000, 0x11fff, 0x12000)),
                "pc=0 r7=70000000 stack 70000000+32 [8]=10000@0+0 [16]=11fff@0+1fff");
}

TEST(only_words_within_8_mb_of_the_stack_pointer_count_as_stack)
{
    assert_text(decoded(ARCH_X86_64, true, no_registers,
                        WORDS(uint64_t, 0x6f7fffff, 0x6f800000, 0x70800000, 0x70800001)),
                "pc=0 r7=70000000 stack 70000000+32 [8]=6f800000 [16]=70800000");
}

TEST(without_the_filter_only_zero_words_are_absent)
{
    struct registers registers = {.present = 3, .values = {0, 42}};
    assert_text(decoded(ARCH_X86_64, false, registers, WORDS(uint64_t, 42, 0, UINT64_MAX)),
                "pc=0 r0=0 r1=2a r7=70000000 stack 70000000+24 [0]=2a [16]=ffffffffffffffff");
}

TEST(a_signature_is_overlooked_only_on_arm64)
{
    struct bytes memory = WORDS(uint64_t, 0x002d000000010040, 0x002d000000020040);
    assert_text(decoded(ARCH_AARCH64, true, no_registers, memory),
                "pc=0 r31=70000000 stack 70000000+16 [0]=2d000000010040");
    assert_text(decoded(ARCH_X86_64, true, no_registers, memory),
                "pc=0 r7=70000000 stack 70000000+16");
}

TEST(four_byte_words_are_judged_one_by_one)
{
    assert_text(decoded(ARCH_ARMV7, true, no_registers, WORDS(uint32_t, 42, 0x10041, 0x70000010)),
                "pc=0 r13=70000000 stack 70000000+12 [4]=10041@0+41 [8]=70000010");
}

TEST(the_pc_and_the_frame_and_link_registers_survive_whatever_they_hold)
{
    /* So does the result of a system call, since it is zero. */
    static const char *const kept[ARCH_COUNT] = {
        [ARCH_X86_64] = "r0=0 r6=0 r7=70000000",
        [ARCH_I686] = "r0=0 r4=70000000 r5=0",
        [ARCH_AARCH64] = "r0=0 r29=0 r30=0 r31=70000000",
        [ARCH_ARMV7] = "r0=0 r7=0 r11=0 r13=70000000 r14=0",
        [ARCH_RISCV64] = "r1=0 r2=70000000 r8=0 r10=0",
    };
    struct registers registers = {.pc = 0x666, .present = UINT32_MAX};
    for (enum arch_id id = ARCH_X86_64; id < ARCH_COUNT; id++) {
        SCOPED(heap) char *expected = xasprintf("pc=666 %s stack 70000000+0", kept[id]);
        assert_text(decoded(id, true, registers, (struct bytes){0}), expected);
    }
}

TEST(other_registers_pass_the_filter_or_are_unknown)
{
    struct registers registers = {.present = 15, .values = {42, 0x10010, 0, SP + 1}};
    assert_text(decoded(ARCH_X86_64, true, registers, (struct bytes){0}),
                "pc=0 r1=10010@0+10 r3=70000001 r7=70000000 stack 70000000+0");
}

RUN_TESTS(cmocka_unit_test(only_words_inside_a_mapping_count_as_code),
          cmocka_unit_test(only_words_within_8_mb_of_the_stack_pointer_count_as_stack),
          cmocka_unit_test(without_the_filter_only_zero_words_are_absent),
          cmocka_unit_test(a_signature_is_overlooked_only_on_arm64),
          cmocka_unit_test(four_byte_words_are_judged_one_by_one),
          cmocka_unit_test(the_pc_and_the_frame_and_link_registers_survive_whatever_they_hold),
          cmocka_unit_test(other_registers_pass_the_filter_or_are_unknown))
