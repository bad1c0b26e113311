/*
 * make_capture FILE [samples=N] [threads=N] [stacks=N] [mappings=N] [processes=N] [binary=PATH]
 *
 * Writes a capture of any size through the real encoder, the same each time. Its snapshots hold
 * frames laid out as the binary's own unwind tables say, 20 to 40 of them, with stale addresses and
 * data in between. The binary is this program unless another is named.
 *
 * `threads` live at once, on up to 64 CPUs. Each process has `mappings` copies of the binary. With
 * more processes than threads, they are forked and end one after another.
 */
#include "base/text.h"
#include "capture/writer.h"
#include "image/image.h"
#include "stream/encoder.h"
#include "unwind/cfi.h"

#include <stdio.h>

#define FIRST_MAPPING UINT64_C(0x7f0000000000)
#define FIRST_STACK UINT64_C(0x7e0000000000)
#define EPOCH_NS (10 * NS_PER_SECOND)

enum { DEPTH_MIN = 20, DEPTH_MAX = 40, FRAME_SIZE_MAX = 512, DYNAMIC_ROOM = 96, WORD = 8 };
enum { STACK_WORDS = (DEPTH_MAX + 1) * (FRAME_SIZE_MAX + DYNAMIC_ROOM) / WORD };
enum { SITE_COUNT = 20000, CPU_LIMIT = 64, SLICE_SAMPLES = 12, HOT_STACKS = 200 };
enum { STALE_ADDRESSES = 4096 };

struct site {
    uint64_t file_offset;
    struct rule_draft draft;
};

struct node {
    uint32_t caller, site, mapping, depth;
};

struct frame {
    uint32_t node;
    uint64_t registers[UNWIND_REGISTER_COUNT];
};

struct runner {
    struct thread *thread;
    uint64_t top, stack;
    struct frame frames[DEPTH_MAX];
    size_t depth;
    uint64_t words[STACK_WORDS];
};

struct maker {
    uint64_t samples, threads, stacks, mappings, processes;
    uint64_t random, time_ns, mapping_size, new_stacks, started_processes, last_tid;
    struct image *image;
    struct arena arena;
    VECTOR(struct site) sites; /* the first has no caller */
    VECTOR(struct node) nodes;
    u32_vector leaves;
    uint64_t stale_addresses[STALE_ADDRESSES];
    struct encoder *encoder;
    struct process parent;
    struct runner *runners;
};

static void check(struct error *error)
{
    if (error) {
        fprintf(stderr, "make_capture: %s\n", error->message);
        exit(1);
    }
}

static uint32_t below(struct maker *maker, uint64_t limit)
{
    return (uint32_t)((hash_u64(++maker->random) >> 32) * limit >> 32);
}

static bool is_plain_frame(const struct rule_draft *draft)
{
    const struct rule *rule = &draft->rule;
    bool saves_return = false;
    for (size_t i = 0; i < rule->restore_count; i++) {
        const struct restore *restore = &draft->restores[i];
        if (restore->kind == RESTORE_IS_OFFSET && !restore->operand)
            continue;
        if (restore->kind != RESTORE_AT_OFFSET || restore->operand >= 0 ||
            (-restore->operand > rule->cfa_offset && restore->number == rule->return_register))
            return false;
        saves_return |= restore->number == rule->return_register;
    }
    return saves_return && rule->kind == RULE_STEP && !rule->is_signal_frame &&
           !rule->cfa_expression && rule->cfa_offset > WORD && rule->cfa_offset <= FRAME_SIZE_MAX;
}

/* A site serves both as a pc and as a return address, so its rule must be that of the one before.
 */
static bool read_site(struct maker *maker, const struct cfi *cfi, uint64_t elf_addr,
                      struct site *site)
{
    const struct segment *code = maker->image->segments.items;
    struct rule_draft before;
    site->file_offset = elf_addr - code->elf_addr + code->file_offset;
    return cfi_rule(cfi, elf_addr, &maker->arena, &site->draft) &&
           cfi_rule(cfi, elf_addr - 1, &maker->arena, &before) &&
           before.rule.kind == site->draft.rule.kind &&
           before.rule.cfa_register == site->draft.rule.cfa_register &&
           before.rule.cfa_offset == site->draft.rule.cfa_offset &&
           before.rule.restore_count == site->draft.rule.restore_count;
}

static struct error *find_sites(struct maker *maker)
{
    enum { INSIDE_START = 16, TRIES = 20 * SITE_COUNT };
    const struct image *image = maker->image;
    SCOPED(cfi) struct cfi cfi;
    cfi_open(&cfi, maker->image);
    struct site site;
    if (!image || !image->arch || image->arch->word_size != WORD || !image->segments.count ||
        !read_site(maker, &cfi, image->entry_addr + INSIDE_START, &site) ||
        site.draft.rule.kind != RULE_OUTERMOST)
        return error_new("the binary is no 64-bit program with unwind tables");
    vector_push(&maker->sites, site);
    const struct segment *code = image->segments.items;
    for (int left = TRIES; left && maker->sites.count < SITE_COUNT; left--)
        if (read_site(maker, &cfi, code->elf_addr + below(maker, code->size), &site) &&
            is_plain_frame(&site.draft))
            vector_push(&maker->sites, site);
    return maker->sites.count > 1 ? NULL : error_new("%s has no frames to use", image->path);
}

/* Each stack leaves the one before it a few frames from its end, and now and then far up. */
static void grow_stacks(struct maker *maker)
{
    vector_push(&maker->nodes, (struct node){0});
    for (uint32_t at = 0; maker->leaves.count < maker->stacks;) {
        uint32_t depth = maker->nodes.items[at].depth;
        uint32_t popped = below(maker, 16) ? below(maker, 8) : below(maker, depth);
        for (popped = MIN(popped + 1, depth); popped; popped--)
            at = maker->nodes.items[at].caller;
        depth += below(maker, 7);
        depth = MIN(MAX(depth, DEPTH_MIN + 2), DEPTH_MAX + 2) - 3;
        do {
            vector_push(&maker->nodes, (struct node){at, 1 + below(maker, maker->sites.count - 1),
                                                     below(maker, maker->mappings),
                                                     maker->nodes.items[at].depth + 1});
            at = (uint32_t)maker->nodes.count - 1;
        } while (maker->nodes.items[at].depth < depth);
        vector_push(&maker->leaves, at);
    }
}

static uint64_t address_of(const struct maker *maker, uint32_t node_id)
{
    const struct node *node = &maker->nodes.items[node_id];
    return FIRST_MAPPING + node->mapping * maker->mapping_size +
           maker->sites.items[node->site].file_offset;
}

static uint64_t *word_at(struct runner *runner, uint64_t address)
{
    return &runner->words[STACK_WORDS - (runner->top - address) / WORD];
}

/* What locals hold: stack pointers, stale return addresses, heap pointers, numbers and zeros. */
static uint64_t any_word(struct maker *maker, const struct runner *runner, uint64_t sp)
{
    static const uint8_t kinds[16] = {0, 0, 1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4};
    uint64_t random = hash_u64(++maker->random);
    uint64_t words[] = {sp + ((random >> 32) * (runner->top - sp) >> 32 & -(uint64_t)WORD),
                        maker->stale_addresses[(random >> 32) % STALE_ADDRESSES],
                        UINT64_C(0x555500000000) + (random >> 32), random >> 56, 0};
    return words[kinds[random % COUNT_OF(kinds)]];
}

static void push_frame(struct maker *maker, struct runner *runner, uint32_t node)
{
    const struct rule_draft *draft = &maker->sites.items[maker->nodes.items[node].site].draft;
    const struct rule *rule = &draft->rule;
    unsigned sp_register = maker->image->arch->sp_register;
    const struct frame *caller = &runner->frames[runner->depth - 1];
    struct frame *frame = &runner->frames[runner->depth++];
    uint64_t cfa = caller->registers[sp_register], base = cfa - (uint64_t)rule->cfa_offset;
    uint64_t sp = rule->cfa_register == sp_register ? base : base - DYNAMIC_ROOM;
    *frame = *caller;
    frame->node = node;
    for (uint64_t address = sp; address < cfa; address += WORD)
        *word_at(runner, address) = any_word(maker, runner, sp);
    for (size_t i = 0; i < rule->restore_count; i++) {
        const struct restore *restore = &draft->restores[i];
        uint64_t slot = cfa + (uint64_t)restore->operand;
        if (restore->kind != RESTORE_AT_OFFSET || slot < sp)
            continue;
        *word_at(runner, slot) = restore->number == rule->return_register
                                     ? address_of(maker, caller->node)
                                     : caller->registers[restore->number];
        frame->registers[restore->number] = any_word(maker, runner, sp);
    }
    frame->registers[sp_register] = sp;
    frame->registers[rule->cfa_register] = base;
}

/* Even a call that is the same as last time may be a new one, with other locals. */
static void move_to(struct maker *maker, struct runner *runner, uint32_t node)
{
    uint32_t path[DEPTH_MAX];
    size_t count = 0;
    for (uint32_t renewed = below(maker, 3); node; node = maker->nodes.items[node].caller) {
        uint32_t depth = maker->nodes.items[node].depth;
        if (depth < runner->depth && runner->frames[depth].node == node && !renewed--)
            break;
        path[count++] = node;
    }
    runner->depth = maker->nodes.items[node].depth + 1;
    while (count)
        push_frame(maker, runner, path[--count]);
    if (!below(maker, 8)) /* a callee writes to a variable far up */
        runner->words[STACK_WORDS - 1] = runner->top - below(maker, 64) * (uint64_t)WORD;
}

/* New stacks turn up evenly through the run. Other samples find one nearby, or one that is hot. */
static uint64_t next_stack(struct maker *maker, uint64_t number, uint64_t last)
{
    if (maker->new_stacks * maker->samples <= number * maker->stacks)
        return maker->new_stacks++;
    if (below(maker, 8))
        return (last + maker->stacks - 1 + below(maker, 3)) % maker->stacks;
    return hash_u64(below(maker, below(maker, HOT_STACKS) + 1)) % maker->stacks;
}

static void start_thread(struct maker *maker, size_t index)
{
    struct runner *runner = &maker->runners[index];
    struct tasks *tasks = encoder_tasks(maker->encoder);
    uint32_t tid = (uint32_t)++maker->last_tid + 1000;
    if (runner->thread)
        encoder_end_thread(maker->encoder, runner->thread, maker->time_ns);
    const struct thread *sibling = maker->started_processes < maker->processes
                                       ? NULL
                                       : maker->runners[index % maker->processes].thread;
    struct process *process =
        sibling ? sibling->process : tasks_add_process(tasks, tid, "program", &maker->parent);
    maker->started_processes++;
    SCOPED(heap) char *name = xasprintf("worker-%zu", index);
    runner->thread = tasks_add_thread(tasks, process, tid, name, maker->time_ns);
    runner->top = FIRST_STACK + (index << 24);
    runner->frames[0].registers[maker->image->arch->sp_register] = runner->top - 8 * (uint64_t)WORD;
    runner->depth = 1;
    runner->stack = below(maker, maker->stacks);
}

static void take_sample(struct maker *maker, struct runner *runner, uint32_t cpu)
{
    const struct arch *arch = maker->image->arch;
    move_to(maker, runner, maker->leaves.items[runner->stack]);
    const struct frame *leaf = &runner->frames[runner->depth - 1];
    uint64_t sp = leaf->registers[arch->sp_register];
    struct snapshot snapshot = {.arch = arch,
                                .is_filtered = true,
                                .end = SNAPSHOT_STACK_END,
                                .registers.pc = address_of(maker, leaf->node),
                                .start = sp,
                                .size = runner->top - sp,
                                .memory = (const uint8_t *)word_at(runner, sp)};
    for (unsigned number = 0; number < (arch->id == ARCH_X86_64 ? 16U : 32U); number++)
        registers_set(&snapshot.registers, number, leaf->registers[number]);
    encoder_sample(maker->encoder, runner->thread,
                   &(struct sample){maker->time_ns, cpu, &(struct event_value){0, NS_PER_MS}, 1,
                                    .stack.snapshot = &snapshot});
}

static void run(struct maker *maker)
{
    uint64_t cpus = MIN(MAX(maker->threads, 1), CPU_LIMIT), epoch_end_ns = EPOCH_NS;
    uint64_t turns[CPU_LIMIT] = {0};
    for (size_t index = 0; index < maker->threads; index++)
        start_thread(maker, index);
    for (uint64_t number = 0; number < maker->samples; number++) {
        uint64_t cpu = number % cpus;
        maker->time_ns = (number + 1) * NS_PER_MS / cpus + below(maker, 2000);
        uint64_t second_samples = cpus * 1000, second_ns = cpus * NS_PER_SECOND;
        if (number % second_samples == second_samples - 1)
            encoder_count(maker->encoder, maker->time_ns,
                          &(struct event_count){0, second_ns, second_ns, second_ns});
        if (maker->time_ns >= epoch_end_ns) {
            encoder_end_epoch(maker->encoder, maker->time_ns);
            epoch_end_ns += EPOCH_NS;
        }
        if (!below(maker, SLICE_SAMPLES))
            turns[cpu] = cpu + turns[cpu] + cpus < maker->threads ? turns[cpu] + cpus : 0;
        size_t index = cpu + turns[cpu];
        if (maker->started_processes < maker->processes &&
            (maker->started_processes - maker->threads + 1) * maker->samples <=
                number * (maker->processes - maker->threads + 1))
            start_thread(maker, index);
        struct runner *runner = &maker->runners[index];
        runner->stack = next_stack(maker, number, runner->stack);
        take_sample(maker, runner, (uint32_t)cpu);
    }
    encoder_end_run(maker->encoder, maker->time_ns, &(struct run_end){.exit_kind = EXIT_CODE});
}

static void describe(struct maker *maker)
{
    const struct image *image = maker->image;
    const struct segment *code = image->segments.items;
    encoder_property(maker->encoder, "analysis", "hotspots");
    encoder_property(maker->encoder, "command", "program");
    encoder_property(maker->encoder, "arch", image->arch->name);
    encoder_add_event(maker->encoder,
                      &(struct event_info){"cpu-clock", UNIT_NANOSECONDS, 0, NS_PER_MS});
    struct module_info module = {
        .arch = image->arch->id, .path = xstrdup(image->path), .identity = image->build_id};
    vector_push(&module.segments, *code);
    uint32_t id = encoder_add_module(maker->encoder, &module);
    maker->mapping_size = ((code->file_offset + code->size) | 0xffff) + 1;
    FOR_EACH_IN_ARRAY (address, maker->stale_addresses)
        *address = address_of(maker, below(maker, maker->nodes.count));
    for (uint64_t i = 0; i < maker->mappings; i++) {
        uint64_t start = FIRST_MAPPING + i * maker->mapping_size + code->file_offset;
        address_space_insert(&maker->parent.space,
                             (struct mapping){.start = start,
                                              .end = start + code->size,
                                              .file_offset = code->file_offset,
                                              .module = id});
    }
}

static struct error *read_option(struct maker *maker, char *value, char **binary)
{
    const char *key = strsep(&value, "=");
    const struct {
        const char *key;
        uint64_t *number;
    } options[] = {{"samples", &maker->samples},
                   {"threads", &maker->threads},
                   {"stacks", &maker->stacks},
                   {"mappings", &maker->mappings},
                   {"processes", &maker->processes}};
    if (value && text_equal(key, "binary") && (*binary = path_resolve(value)))
        return NULL;
    FOR_EACH_IN_ARRAY (option, options)
        if (value && text_equal(key, option->key) && text_to_u64(value, option->number) &&
            *option->number && *option->number <= INT32_MAX)
            return NULL;
    return error_new("bad argument %s; give samples, threads, stacks, mappings or processes as "
                     "KEY=NUMBER, or binary=PATH",
                     key);
}

static void store(void *writer, struct bytes records, bool starts_epoch)
{
    check(capture_writer_add(writer, records, starts_epoch));
}

int main(int count, char **arguments)
{
    static struct maker maker = {
        .samples = 100000, .threads = 10, .stacks = 10000, .mappings = 8, .processes = 1};
    SCOPED(heap) char *binary = NULL;
    if (count < 2)
        check(error_new("name the file to write"));
    for (int i = 2; i < count; i++)
        check(read_option(&maker, arguments[i], &binary));
    if (!binary)
        binary = path_resolve("/proc/self/exe");
    check(image_open(binary, &maker.image));
    check(find_sites(&maker));
    grow_stacks(&maker);

    SCOPED(capture_writer) struct capture_writer *writer = NULL;
    check(capture_writer_open(arguments[1], &writer));
    maker.encoder = encoder_new("linux", "monotonic", store, writer);
    maker.runners = xcalloc(maker.threads, sizeof *maker.runners);
    describe(&maker);
    run(&maker);
    check(capture_writer_flush(writer));
    return 0;
}
