/*
 * fuzz [--target=NAME [--seed-directory=DIR] [--cpu-seconds=N] LIBFUZZER'S ARGUMENTS...]
 *
 * Lists the targets, or fuzzes one after writing its seeds to DIR. Paths must be absolute.
 */
#include "fuzz.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>

static const struct fuzz_target *target;
static uint64_t cpu_seconds = UINT64_MAX;

/* libFuzzer ignores the arguments that have two dashes. */
static const char *option_value(char **arguments, const char *start)
{
    while (*arguments && !text_starts_with(*arguments, start))
        arguments++;
    return *arguments ? *arguments + strlen(start) : NULL;
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count;
    const char *name = option_value(*arguments, "--target=");
    const char *directory = option_value(*arguments, "--seed-directory=");
    if (!name) {
        SCOPED(vector) target_list all = targets_all();
        FOR_EACH (each, &all)
            puts((*each)->name);
        exit(0);
    }
    target = target_named(name);
    const char *seconds = option_value(*arguments, "--cpu-seconds=");
    require(!seconds || text_to_u64(seconds, &cpu_seconds), "the seconds are a whole number");
    confinement_prepare();
    SCOPED(input_list) input_list seeds = {0};
    target_seeds(target, &seeds);
    target_kept_inputs(target, "faults", &seeds);
    for (size_t at = 0; directory && at < seeds.count; at++) {
        SCOPED(heap) char *path = xasprintf("%s/seed-%zu", directory, at);
        write_file(path, buffer_bytes(&seeds.items[at]));
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target_run(target, (struct bytes){data, size});
    /* libFuzzer's own limit is on wall time. This signal makes it stop and print its figures. */
    if ((uint64_t)(clock() / CLOCKS_PER_SEC) >= cpu_seconds)
        raise(SIGUSR1);
    return 0;
}
