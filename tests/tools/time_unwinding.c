/*
 * time_unwinding RESULT: unwinds every snapshot of a finalized result's capture on one thread, and
 * prints the frames found and the time taken, as JSON. Decoding is not timed, and an earlier pass
 * has compiled the rules. The time includes reading the clock once for each stack.
 */
#include "capture/reader.h"
#include "finalize/finalize.h"
#include "finalize/modules.h"

#include <inttypes.h>
#include <stdio.h>

struct timing {
    struct module_set *modules;
    struct unwinder *unwinder;
    site_list sites;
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

static void on_sample(void *context, const struct decoded_thread *thread,
                      const struct address_space *kernel, const struct sample *sample)
{
    struct timing *timing = context;
    (void)kernel;
    if (!sample->stack.snapshot)
        return;
    timing->sites.count = 0;
    uint64_t start_ns = monotonic_ns();
    unwind_stack(timing->unwinder, &thread->process->space, sample->stack.snapshot, &timing->sites);
    timing->time_ns += monotonic_ns() - start_ns;
    timing->stacks++;
    timing->frames += timing->sites.count;
}

int main(int count, char **arguments)
{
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
        check(capture_read(capture, &(struct stream_listener){.sample = on_sample}, &timing,
                           &health));
    }
    printf("{\"stacks\": %" PRIu64 ", \"frames\": %" PRIu64 ", \"nanoseconds\": %" PRIu64 "}\n",
           timing.stacks, timing.frames, timing.time_ns);
    unwinder_free(timing.unwinder);
    vector_free(&timing.sites);
    return 0;
}
