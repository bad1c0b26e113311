/* Seeded runs of changing stacks, checked against a plain model of mappings and of the filter. */
#include "stream/decoder.h"
#include "stream/encoder.h"
#include "support_test.h"

enum { STACK_BYTES = 4096, MAPPING_LIMIT = 256, MODULE_COUNT = 8 };

/* Every mapping ever made; the last that holds an address wins. */
struct model_process {
    struct mapping mappings[MAPPING_LIMIT];
    size_t count;
};

struct model_thread {
    struct thread *thread;
    struct model_process process;
    const struct arch *arch;
    uint64_t base;
    struct registers registers;
    uint8_t stack[STACK_BYTES];
};

struct world {
    uint64_t seed, time_ns;
    struct encoder *encoder;
    struct decoder *decoder;
    VECTOR(struct model_thread) threads;
    uint32_t last_pid;
    size_t chunk_size;
    const struct model_thread *sampled;
    struct snapshot sent;
    uint64_t checked_samples, checked_code_words;
};

static uint64_t pick(struct world *world, uint64_t limit)
{
    return random_below(&world->seed, limit);
}

static const struct mapping *model_find(const struct model_process *process, uint64_t address)
{
    for (size_t i = process->count; i--;)
        if (address >= process->mappings[i].start && address < process->mappings[i].end)
            return &process->mappings[i];
    return NULL;
}

/* On arm64 every process here has code just below 2^48. */
static uint64_t without_signature(const struct arch *arch, uint64_t value)
{
    return arch->id == ARCH_AARCH64 ? value & 0xffffffffffff : value;
}

static bool survives(const struct world *world, uint64_t value)
{
    const struct snapshot *sent = &world->sent;
    uint64_t sp = sent->registers.values[sent->arch->sp_register];
    return !sent->is_filtered || MIN(value - sp, sp - value) <= 8 << 20 ||
           model_find(&world->sampled->process, without_signature(sent->arch, value));
}

static void check_value(struct world *world, const struct decoded_thread *thread, uint64_t value,
                        uint64_t expected)
{
    assert_int_equal(value, expected);
    uint64_t address = without_signature(world->sent.arch, value);
    const struct mapping *real = model_find(&world->sampled->process, address);
    const struct mapping *told = address_space_find(&thread->process->space, address);
    assert_int_equal(!told, !real);
    if (real && told) {
        assert_int_equal(told->module, real->module);
        assert_int_equal(told->file_offset - told->start, real->file_offset - real->start);
        world->checked_code_words++;
    }
}

static void check_registers(struct world *world, const struct decoded_thread *thread,
                            const struct registers *got)
{
    const struct registers *sent = &world->sent.registers;
    check_value(world, thread, got->pc, sent->pc);
    for (unsigned number = 0; number < REGISTER_LIMIT; number++) {
        uint64_t bit = REGISTER_BIT(number);
        bool is_zero_result = number == world->sent.arch->result_register && !sent->values[number];
        bool is_kept =
            sent->present & bit && (world->sent.arch->unfiltered_registers & bit ||
                                    is_zero_result || survives(world, sent->values[number]));
        assert_int_equal((got->present & bit) != 0, is_kept);
        if (is_kept)
            check_value(world, thread, got->values[number], sent->values[number]);
    }
}

static void check_sample(void *context, const struct decoded_thread *thread,
                         const struct address_space *kernel, const struct sample *sample)
{
    (void)kernel;
    struct world *world = context;
    const struct snapshot *sent = &world->sent, *got = sample->stack.snapshot;
    assert_int_equal(sample->time_ns, world->time_ns);
    assert_int_equal(thread->tid, world->sampled->thread->tid);
    assert_ptr_equal(got->arch, sent->arch);
    assert_int_equal(got->is_filtered, sent->is_filtered);
    assert_int_equal(got->end, sent->end);
    assert_int_equal(got->start, sent->start);
    assert_int_equal(got->size, sent->size);
    check_registers(world, thread, &got->registers);
    size_t next = 0, word_size = sent->arch->word_size;
    for (size_t offset = 0; offset + word_size <= sent->size; offset += word_size) {
        uint64_t value = 0;
        memcpy(&value, sent->memory + offset, word_size);
        if (!value || !survives(world, value))
            continue;
        assert_true(next < got->words->count);
        assert_int_equal(got->words->items[next].address, sent->start + offset);
        check_value(world, thread, got->words->items[next++].value, value);
    }
    assert_int_equal(got->words->count, next);
    world->checked_samples++;
}

static void decode_at_once(void *context, struct bytes records, bool starts_epoch)
{
    struct world *world = context;
    world->chunk_size = records.size;
    assert_no_error(decoder_feed(world->decoder, records, starts_epoch));
}

static void world_open(struct world *world, uint64_t seed)
{
    static const struct stream_listener listener = {.sample = check_sample};
    *world = (struct world){.seed = seed, .time_ns = 1000000};
    world->encoder = encoder_new("linux", "monotonic", decode_at_once, world);
    world->decoder = decoder_new(&listener, world);
    encoder_add_event(world->encoder, &(struct event_info){.name = "clock", .period = 1});
    for (int i = 0; i < MODULE_COUNT; i++)
        encoder_add_module(world->encoder, &(struct module_info){.path = xasprintf("/lib%d", i)});
}

static void world_cleanup(struct world *world)
{
    encoder_free(world->encoder);
    decoder_free(world->decoder);
    vector_free(&world->threads);
}

static uint64_t code_area(const struct arch *arch, bool is_high)
{
    if (!is_high)
        return 0x400000;
    return arch->word_size == 4 ? 0xf7000000 : 0xffff80000000;
}

static void map_code(struct world *world, struct model_thread *model, bool is_high)
{
    if (model->process.count == MAPPING_LIMIT)
        return;
    struct mapping mapping = {.start = code_area(model->arch, is_high) + pick(world, 16) * 4096};
    mapping.end = mapping.start + (1 + pick(world, 8)) * 4096;
    mapping.file_offset = pick(world, 4) * 4096;
    mapping.module = (uint32_t)pick(world, MODULE_COUNT);
    model->process.mappings[model->process.count++] = mapping;
    address_space_insert(&model->thread->process->space, mapping);
}

/* Code addresses are as often odd as even, which covers Thumb, and not always mapped yet. */
static uint64_t any_word(struct world *world, const struct model_thread *model)
{
    uint64_t code = code_area(model->arch, pick(world, 2));
    code += pick(world, 0x18000);
    uint64_t noise = random_next(&world->seed);
    const uint64_t kinds[] = {
        0,
        noise,
        noise % 300,
        code,
        code | noise << 48,
        model->base + noise % STACK_BYTES,
        model->base + noise % (STACK_BYTES / 8) * 8,
        model->base + noise % (20 << 20) - (10 << 20),
    };
    uint64_t word = kinds[pick(world, COUNT_OF(kinds))];
    return model->arch->word_size == 4 ? (uint32_t)word : word;
}

static void scribble(struct world *world, struct model_thread *model, uint64_t count)
{
    size_t word_size = model->arch->word_size;
    while (count--) {
        uint64_t word = any_word(world, model);
        memcpy(model->stack + pick(world, STACK_BYTES / word_size) * word_size, &word, word_size);
        word = any_word(world, model);
        registers_set(&model->registers, (unsigned)pick(world, REGISTER_LIMIT), word);
    }
}

static void load_program(struct world *world, struct model_thread *model, const struct arch *arch)
{
    *model = (struct model_thread){.thread = model->thread, .arch = arch};
    model->base = arch->word_size == 4 ? 0xffffd000 : 0xfffff0000000;
    map_code(world, model, true);
    map_code(world, model, false);
    scribble(world, model, 600);
}

static struct thread *add_process(struct world *world, const struct process *parent)
{
    struct tasks *tasks = encoder_tasks(world->encoder);
    uint32_t pid = ++world->last_pid;
    return tasks_add_thread(tasks, tasks_add_process(tasks, pid, "app", parent), pid, "app", 0);
}

static void start_program(struct world *world, const struct arch *arch)
{
    vector_push(&world->threads, (struct model_thread){.thread = add_process(world, NULL)});
    load_program(world, vector_last(&world->threads), arch);
}

/* Returns the bytes that it took. */
static size_t take_sample(struct world *world, struct model_thread *model, uint64_t sp,
                          struct snapshot snapshot)
{
    registers_set(&model->registers, model->arch->sp_register, sp);
    snapshot.arch = model->arch;
    snapshot.registers = model->registers;
    snapshot.memory = model->stack + (snapshot.start - model->base);
    world->sent = snapshot;
    world->sampled = model;
    uint64_t checked = world->checked_samples;
    encoder_sample(
        world->encoder, model->thread,
        &(struct sample){
            world->time_ns, CPU_UNKNOWN, &(struct event_value){0, 1}, 1, {.snapshot = &snapshot}});
    encoder_flush(world->encoder);
    assert_int_equal(world->checked_samples, checked + 1);
    return world->chunk_size;
}

/* The window slides, and is now and then empty, off the stack pointer or out of step. */
static void sample_anywhere(struct world *world, struct model_thread *model)
{
    uint64_t offset = pick(world, 1024);
    if (pick(world, 16))
        offset -= offset % model->arch->word_size;
    const uint64_t sizes[] = {STACK_BYTES - offset, 2048, 2048, pick(world, 2048), 0};
    struct snapshot snapshot = {.start = model->base + offset};
    snapshot.size = sizes[pick(world, COUNT_OF(sizes))];
    snapshot.is_filtered = pick(world, 8);
    snapshot.end = (enum snapshot_end)pick(world, 3);
    scribble(world, model, pick(world, 12));
    model->registers.present &= ~REGISTER_BIT(pick(world, REGISTER_LIMIT));
    model->registers.pc = any_word(world, model);
    world->time_ns += pick(world, 1000) - 100;
    take_sample(world, model, snapshot.start + (pick(world, 8) ? 0 : 128), snapshot);
}

/* `arch` is NULL to give each program any. */
static void take_step(struct world *world, const struct arch *arch)
{
    if (!arch)
        arch = arch_by_id(1 + pick(world, ARCH_COUNT - 1));
    if (!world->threads.count)
        start_program(world, arch);
    struct model_thread *model = &world->threads.items[pick(world, world->threads.count)];
    uint64_t dice = pick(world, 100);
    if (dice < 5) {
        map_code(world, model, pick(world, 2));
    } else if (dice == 5) {
        struct model_thread child = *model;
        child.thread = add_process(world, model->thread->process);
        vector_push(&world->threads, child);
    } else if (dice == 6) {
        encoder_exec(world->encoder, model->thread, "next");
        load_program(world, model, arch);
    } else if (dice == 7) {
        encoder_end_thread(world->encoder, model->thread, world->time_ns);
        memmove(model, vector_last(&world->threads), sizeof *model);
        world->threads.count--;
    } else if (dice == 8) {
        encoder_end_epoch(world->encoder, world->time_ns);
    } else {
        sample_anywhere(world, model);
    }
}

static void check_runs(enum arch_id arch)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        SCOPED(world) struct world world;
        world_open(&world, seed * ARCH_COUNT + arch);
        for (int step = 0; step < 1000; step++)
            take_step(&world, arch_by_id(arch));
        assert_true(world.checked_code_words > 5000);
        assert_int_equal(decoder_totals(world.decoder)->malformed_records, 0);
    }
}

TEST(x86_64_snapshots_return_bit_for_bit)
{
    check_runs(ARCH_X86_64);
}

TEST(i686_snapshots_return_bit_for_bit)
{
    check_runs(ARCH_I686);
}

TEST(aarch64_snapshots_return_with_their_signatures)
{
    check_runs(ARCH_AARCH64);
}

TEST(armv7_snapshots_return_with_their_thumb_bits)
{
    check_runs(ARCH_ARMV7);
}

TEST(riscv64_snapshots_return_bit_for_bit)
{
    check_runs(ARCH_RISCV64);
}

TEST(a_thread_may_change_its_architecture_at_exec)
{
    check_runs(ARCH_UNKNOWN);
}

static size_t sample_whole_stack(struct world *world, size_t index)
{
    struct model_thread *model = &world->threads.items[index];
    return take_sample(world, model, model->base,
                       (struct snapshot){.start = model->base, .size = STACK_BYTES});
}

TEST(ordinals_of_one_byte_and_of_two_may_alternate)
{
    enum { PAGE = 4096, FIRST_PAGE = 0x10000000, COUNT = MAPPING_LIMIT - 2 };
    SCOPED(world) struct world world;
    world_open(&world, 1);
    start_program(&world, arch_by_id(ARCH_X86_64));
    struct model_thread *model = world.threads.items;
    for (uint64_t i = 0; i < COUNT; i++) {
        struct mapping mapping = {.start = FIRST_PAGE + i * PAGE,
                                  .end = FIRST_PAGE + (i + 1) * PAGE};
        model->process.mappings[model->process.count++] = mapping;
        address_space_insert(&model->thread->process->space, mapping);
    }
    for (int round = 0; round < 4; round++) {
        /* In pairs, so that the second names no mapping. */
        for (size_t at = 0; at < STACK_BYTES; at += 2 * sizeof(uint64_t)) {
            uint64_t page = FIRST_PAGE + pick(&world, COUNT) * PAGE;
            uint64_t pair[] = {page + pick(&world, PAGE), page + pick(&world, PAGE)};
            memcpy(model->stack + at, pair, sizeof pair);
        }
        sample_whole_stack(&world, 0);
    }
    assert_true(model->thread->process->stated_mappings > 200);
    assert_true(world.checked_code_words >= 4 * STACK_BYTES / sizeof(uint64_t));
}

TEST(many_threads_keep_the_cache_bounded_and_the_busy_one_in_it)
{
    enum { THREADS = 1000, REPEAT_SIZE = 9 };
    SCOPED(world) struct world world;
    world_open(&world, 1);
    for (size_t i = 0; i < THREADS; i++) {
        start_program(&world, arch_by_id(ARCH_X86_64));
        sample_whole_stack(&world, i);
        assert_int_equal(sample_whole_stack(&world, 0), REPEAT_SIZE);
    }
    size_t remembered = 0;
    FOR_EACH (model, &world.threads)
        remembered += model->thread->snapshot.words.capacity * sizeof(struct stack_word);
    assert_true(remembered <= 2 << 20);
    assert_true(sample_whole_stack(&world, 1) > 500);
    for (size_t i = 0; i < THREADS; i++)
        sample_anywhere(&world, &world.threads.items[i]);
}

RUN_TESTS(cmocka_unit_test(x86_64_snapshots_return_bit_for_bit),
          cmocka_unit_test(i686_snapshots_return_bit_for_bit),
          cmocka_unit_test(aarch64_snapshots_return_with_their_signatures),
          cmocka_unit_test(armv7_snapshots_return_with_their_thumb_bits),
          cmocka_unit_test(riscv64_snapshots_return_bit_for_bit),
          cmocka_unit_test(a_thread_may_change_its_architecture_at_exec),
          cmocka_unit_test(ordinals_of_one_byte_and_of_two_may_alternate),
          cmocka_unit_test(many_threads_keep_the_cache_bounded_and_the_busy_one_in_it))
