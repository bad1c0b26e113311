/*
 * time_unwinding RESULT: unwinds every snapshot of a finalized result's capture on one thread, and
 * prints the frames found and the time taken, as JSON. Decoding is not timed, and an earlier pass
 * has compiled the rules. The time includes reading the clock once for each stack.
 *
 * The earlier pass also walks each stack in full, and fails if the quick walk found anything else.
 */
#include "capture/reader.h"
#include "finalize/finalize.h"
#include "finalize/modules.h"

#include <inttypes.h>
#include <stdio.h>

struct timing {
    struct module_set *modules;
    struct unwinder *unwinder;
    VECTOR(struct walk_memory) memories; /* by the handles of an epoch's threads */
    bool compares;
    site_list sites, full_sites;
    uint64_t stacks, frames, time_ns;
};

static void check(struct error *error)
{
    if (error) {
        fprintf(stderr, "time_unwinding: %s\n", error->message);
        exit(1);
    }
}

static void on_module(void *context, uint32_t id, const struct module_info *module)
{
    module_set_state(((struct timing *)context)->modules, id, module);
}

static void forget_threads(struct timing *timing)
{
    FOR_EACH (memory, &timing->memories)
        walk_memory_cleanup(memory);
    vector_free(&timing->memories);
}

static void on_epoch(void *context, uint64_t number, uint64_t time_ns)
{
    (void)number, (void)time_ns;
    forget_threads(context);
}

static void on_thread(void *context, struct decoded_thread *thread)
{
    struct timing *timing = context;
    thread->handle = (uint32_t)timing->memories.count;
    vector_push(&timing->memories, (struct walk_memory){0});
}

static void unwind(struct timing *timing, const struct decoded_thread *thread,
                   const struct snapshot *snapshot)
{
    const struct address_space *space = &thread->process->space;
    site_list *sites = &timing->sites, *full = &timing->full_sites;
    sites->count = full->count = 0;
    uint64_t start_ns = monotonic_ns();
    enum unwind_stop stop = unwind_next_stack(timing->unwinder, space, snapshot,
                                              &timing->memories.items[thread->handle], sites);
    timing->time_ns += monotonic_ns() - start_ns;
    timing->stacks++;
    timing->frames += sites->count;
    if (timing->compares &&
        (unwind_stack(timing->unwinder, space, snapshot, full) != stop ||
         full->count != sites->count ||
         memcmp(full->items, sites->items, sites->count * VECTOR_ITEM_SIZE(sites)) != 0))
        check(error_new("the quick and the full walk differ in stack %" PRIu64, timing->stacks));
}

static void on_sample(void *context, const struct decoded_thread *thread,
                      const struct address_space *kernel, const struct sample *sample)
{
    (void)kernel;
    if (sample->stack.snapshot)
        unwind(context, thread, sample->stack.snapshot);
}

static void on_interval(void *context, const struct decoded_thread *thread,
                        const struct address_space *kernel, const struct interval *interval)
{
    (void)kernel;
    if (interval->stack.snapshot)
        unwind(context, thread, interval->stack.snapshot);
}

int main(int count, char **arguments)
{
    static const struct stream_listener listener = {
        .epoch = on_epoch, .thread = on_thread, .sample = on_sample, .interval = on_interval};
    if (count != 2)
        check(error_new("name one result"));
    SCOPED(result) struct result *result = NULL;
    check(result_open(arguments[1], &result));
    SCOPED(builder) struct builder builder;
    builder_open(&builder);
    SCOPED(locator) struct locator locator = locator_for(&result->search);
    SCOPED(heap) char *directory = result_path(result, MODULES_NAME);
    SCOPED(heap) char *capture = result_path(result, CAPTURE_NAME);
    SCOPED(module_set)
    struct module_set modules = {.builder = &builder, .locator = &locator, .directory = directory};
    struct timing timing = {&modules, .unwinder = unwinder_new(module_set_for_unwinding, &modules)};
    struct capture_health health;
    check(capture_read(capture, &(struct stream_listener){.module = on_module}, &timing, &health));
    for (int pass = 0; pass < 2; pass++) {
        timing.stacks = timing.frames = timing.time_ns = 0;
        timing.compares = pass == 0;
        check(capture_read(capture, &listener, &timing, &health));
    }
    printf("{\"stacks\": %" PRIu64 ", \"frames\": %" PRIu64 ", \"nanoseconds\": %" PRIu64 "}\n",
           timing.stacks, timing.frames, timing.time_ns);
    unwinder_free(timing.unwinder);
    vector_free(&timing.sites);
    vector_free(&timing.full_sites);
    forget_threads(&timing);
    return 0;
}
