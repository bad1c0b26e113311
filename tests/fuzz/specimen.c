/* A short made-up run that has every kind of record. */
#include "fuzz.h"

#include "os/file.h"
#include "result/result.h"
#include "stream/code_file.h"
#include "stream/encoder.h"

enum { APP = 0x400000, GENERATED = 0x900000, STACK = 0x7ff000, CODE_SIZE = 0x1000 };
#define KERNEL UINT64_C(0xffffffff81000000)

static void keep_chunk(void *input, struct bytes records, bool starts_epoch)
{
    chunk_piece_add(input, CHANNEL_SAMPLES, starts_epoch, records);
}

static void add_module(struct encoder *encoder, struct process *process, enum module_kind kind,
                       const char *path, uint64_t start)
{
    struct module_info module = {kind, ARCH_X86_64, .path = xstrdup(path)};
    if (kind == MODULE_FILE) {
        module.identity = identity_make(IDENTITY_BUILD_ID, bytes_of_text("an identity"));
        vector_push(&module.segments, (struct segment){0, start, CODE_SIZE});
    } else if (kind == MODULE_KERNEL) {
        vector_push(&module.anchors, (struct anchor){xstrdup("_text"), start});
    }
    address_space_insert(
        &process->space,
        (struct mapping){start, start + CODE_SIZE, .module = encoder_add_module(encoder, &module)});
}

static void add_generated_code(struct encoder *encoder, const struct process *process)
{
    SCOPED(buffer) struct buffer body = {0};
    code_piece_encode(&body, &(struct code_piece){.process = process->id, .until_ns = 1},
                      bytes_of_text("900000 40 JS:*hot /app/x.js:3:1\n900040 40 py::f:/a.py\n"));
    encoder_record(encoder, RECORD_CODE_FILE, &body);
}

static void add_samples(struct encoder *encoder, struct thread *thread, uint64_t time_ns)
{
    const uint64_t user[] = {GENERATED + 8 + time_ns / 1000 % 0x70, APP + 0x20, APP + 0x90};
    const uint64_t kernel[] = {KERNEL + 0x10, KERNEL + 0x200};
    const uint64_t memory[] = {7, APP + 0x24, STACK + 32, APP + 0x94 + time_ns % 7, 0, 0};
    const struct event_value values[] = {{0, NS_PER_MS}, {1, 3000 + time_ns % 999}, {2, 2000}};
    struct snapshot snapshot = {arch_by_id(ARCH_X86_64),    true,           SNAPSHOT_STACK_END,
                                .registers.pc = APP + 0x10, .start = STACK, .size = sizeof memory,
                                (const uint8_t *)memory};
    registers_set(&snapshot.registers, snapshot.arch->sp_register, STACK);
    registers_set(&snapshot.registers, 6, STACK + 16);
    struct stack chains = {.kernel = {kernel, 2}, .user = {user, 3}};
    encoder_sample(encoder, thread, &(struct sample){time_ns, 1, values, 3, chains});
    encoder_sample(encoder, thread,
                   &(struct sample){time_ns + 9, 0, values, 1, {.snapshot = &snapshot}});
}

static void add_intervals(struct encoder *encoder, struct thread *waiter, struct thread *waker,
                          uint64_t time_ns)
{
    enum { FUTEX = 202, FUTEX_WAIT_PRIVATE = 128 };
    const uint64_t user[] = {APP + 0x40, APP + 0x90};
    struct stack stack = {.user = {user, 2}};
    encoder_interval(
        encoder, waiter,
        &(struct interval){INTERVAL_SWITCH, time_ns, .name = "", .stack = stack,
                           .call = {CALL_HAS_NUMBER, FUTEX, {APP + 0x800, FUTEX_WAIT_PRIVATE, 2}}});
    encoder_interval(encoder, waker,
                     &(struct interval){INTERVAL_WAKING, time_ns + NS_PER_MS, .name = "",
                                        .object = waiter->id, .stack = stack});
    encoder_interval(
        encoder, waiter,
        &(struct interval){INTERVAL_WAIT, time_ns, 2 * NS_PER_MS, "",
                           .off_cpu = {OFF_CPU_HAS_POINT | OFF_CPU_HAS_WAKER, .ready_ns = 500}});
    encoder_interval(encoder, waker,
                     &(struct interval){INTERVAL_PREEMPTED, time_ns, 9000, "",
                                        .off_cpu = {.merged_count = 2, .merged_ns = 700}});
    static const enum interval_kind named[] = {INTERVAL_TASK, INTERVAL_FRAME, INTERVAL_MARK,
                                               INTERVAL_PAUSE};
    FOR_EACH_IN_ARRAY (kind, named)
        encoder_interval(encoder, *kind > INTERVAL_MARK ? waker : NULL,
                         &(struct interval){*kind, time_ns - *kind * NS_PER_MS,
                                            *kind * *kind * NS_PER_MS / 4, .name = "step"});
}

void specimen_capture(struct buffer *input, const char *analysis)
{
    static const char *const properties[][2] = {{"command", "./app"}, {"arch", "x86_64"},
                                                {"kernel", "6.1.0"},  {"sampler", "perf"},
                                                {"cpu_count", "2"},   {"stack_size", "65528"}};
    SCOPED(encoder) struct encoder *encoder = encoder_new("linux", "monotonic", keep_chunk, input);
    encoder_property(encoder, "analysis", analysis);
    FOR_EACH_IN_ARRAY (property, properties)
        encoder_property(encoder, (*property)[0], (*property)[1]);
    encoder_add_event(encoder, &(struct event_info){"cpu-clock", UNIT_NANOSECONDS, 0, NS_PER_MS});
    encoder_add_event(encoder, &(struct event_info){"cycles", UNIT_COUNT, 0, 3000});
    encoder_add_event(encoder, &(struct event_info){"instructions", UNIT_COUNT, 0, 2000});
    encoder_notice(encoder, "this run is made up");
    struct tasks *tasks = encoder_tasks(encoder);
    struct process *process = tasks_add_process(tasks, 10, "app", NULL);
    add_module(encoder, process, MODULE_FILE, "app", APP);
    add_module(encoder, process, MODULE_ANONYMOUS, "//anon", GENERATED);
    add_module(encoder, &tasks->kernel, MODULE_KERNEL, "vmlinux", KERNEL);
    struct thread *first = tasks_add_thread(tasks, process, 10, "app", 0);
    struct thread *second = tasks_add_thread(tasks, process, 11, "worker", 5);
    uint64_t time_ns = 0;
    for (int epoch = 0; epoch < 2; epoch++) {
        add_samples(encoder, first, time_ns += 3 * NS_PER_MS + 1);
        add_samples(encoder, second, time_ns += 3 * NS_PER_MS + 1);
        add_generated_code(encoder, process);
        add_intervals(encoder, first, second, time_ns + 99);
        encoder_count(encoder, time_ns, &(struct event_count){1, 9000, 4000, 3000});
        encoder_loss(encoder, time_ns, LOSS_THROTTLED, 1);
        encoder_end_epoch(encoder, time_ns += 3 * NS_PER_MS);
    }
    encoder_end_thread(encoder, second, time_ns);
    encoder_end_run(encoder, time_ns, &(struct run_end){END_EXITED, EXIT_CODE, 0});
}

void specimen_result(const char *directory, const char *analysis)
{
    SCOPED(buffer) struct buffer input = {0}, capture = {0};
    specimen_capture(&input, analysis);
    chunks_seal(buffer_bytes(&input), &capture);
    require(use_file(buffer_bytes(&capture), buffer_bytes(&input)), "the specimen is imported");
    SCOPED(heap) char *parent = path_directory(directory);
    require_success(directory_make_all(parent));
    tree_remove(directory);
    require(path_rename_new("result", directory), "the specimen is kept");
}
