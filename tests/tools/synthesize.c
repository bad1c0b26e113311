/* synthesize DIRECTORY SAMPLES THREADS: makes up a busy server's result, for the benchmark. */
#include "base/io.h"
#include "os/file.h"
#include "profile/builder.h"
#include "profile/store.h"
#include "result/result.h"

#include <stdio.h>

enum { FUNCTIONS = 5000, STACKS = 20000, POOLS = 8, CPUS = 16, DEEPEST = 40 };

static uint64_t next_random(uint64_t *seed)
{
    return hash_u64(++*seed);
}

/* Low numbers are far likelier, as a few stacks have most of the cost. */
static size_t skewed_below(uint64_t *seed, size_t limit)
{
    double share = (double)(next_random(seed) % 1000000) / 1e6;
    return (size_t)(share * share * share * (double)limit);
}

static uint32_t some_location(struct builder *builder, uint64_t *seed)
{
    size_t number = skewed_below(seed, FUNCTIONS);
    SCOPED(heap) char *name = xasprintf("service::step_%zu(Request const&)", number);
    uint32_t function = builder_function(
        builder, (struct profile_function){name, .module = 1, .address = number + 1});
    uint32_t location = builder_location(builder, 1, number);
    builder->profile->locations.items[location].frame =
        builder_frame(builder, (struct profile_frame){.function = function});
    return location;
}

static void fill(struct builder *builder, uint64_t samples, uint32_t threads)
{
    struct profile *profile = builder->profile;
    uint64_t seed = 0;
    SCOPED(vector) u32_vector depths = {0};
    builder_module(builder, (struct profile_module){"service", "/bin/service", "",
                                                    .symbols = SYMBOLS_DEBUG_INFO});
    vector_push(&depths, 0);
    while (profile->stacks.count < STACKS) {
        uint32_t caller = profile->stacks.count > 1
                              ? 1 + (uint32_t)(next_random(&seed) % (profile->stacks.count - 1))
                              : 0;
        if (depths.items[caller] < DEEPEST &&
            builder_stack(builder, caller, some_location(builder, &seed)) == depths.count)
            vector_push(&depths, depths.items[caller] + 1);
    }
    vector_push(&profile->events,
                (struct profile_event){"cpu-clock", UNIT_NANOSECONDS, .period = NS_PER_MS});
    vector_push(&profile->processes, (struct profile_process){1000, "service"});
    for (uint32_t id = 0; id < threads; id++) {
        SCOPED(heap) char *name = xasprintf("pool-%c-%u", 'a' + id % POOLS, id);
        vector_push(&profile->threads,
                    (struct profile_thread){.tid = 1000 + id, id, profile_text(profile, name)});
    }
    for (uint64_t id = 0; id < samples; id++)
        vector_push(&profile->samples,
                    (struct profile_sample){(id / CPUS + 1) * NS_PER_MS, NS_PER_MS,
                                            (uint32_t)(next_random(&seed) % threads),
                                            STACKS - 1 - (uint32_t)skewed_below(&seed, STACKS - 1),
                                            .cpu = (uint32_t)(id % CPUS)});
    profile->run =
        (struct profile_run){.end_ns = (samples / CPUS + 1) * NS_PER_MS, .has_end = true};
    profile_set_property(profile, "analysis", "hotspots");
    profile_set_property(profile, "command", "a made-up server");
}

static struct error *write_result(const char *directory, uint64_t samples, uint32_t threads)
{
    SCOPED(builder) struct builder builder;
    builder_open(&builder);
    fill(&builder, samples, threads);
    SCOPED(result) struct result *result = result_new(directory, "hotspots", "");
    SCOPED(heap) char *path = result_path(result, PROFILE_NAME);
    result_set(result, "state", "complete");
    TRY(directory_make_all(directory));
    TRY(profile_save(builder.profile, path));
    return result_save(result);
}

int main(int count, char **arguments)
{
    uint64_t samples, threads;
    if (count != 4 || !text_to_u64(arguments[2], &samples) ||
        !text_to_u64(arguments[3], &threads) || !threads) {
        fputs("usage: synthesize DIRECTORY SAMPLES THREADS\n", stderr);
        return 2;
    }
    SCOPED(error) struct error *error = write_result(arguments[1], samples, (uint32_t)threads);
    if (error)
        fprintf(stderr, "synthesize: %s\n", error->message);
    return error != NULL;
}
