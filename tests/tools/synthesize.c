/*
 * synthesize DIRECTORY SAMPLES THREADS [stacks=N] [waits=N] [tasks=N] [events=N]: makes up a busy
 * server's result, for the benchmark and the page's tests. The first option sets the number of
 * distinct stacks; the others add that many stalls, tasks (with frames) and further events.
 */
#include "base/io.h"
#include "os/file.h"
#include "profile/builder.h"
#include "profile/store.h"
#include "result/result.h"

#include <stdio.h>

enum {
    FUNCTIONS = 5000,
    USUAL_STACKS = 20000,
    FEWEST_STACKS = 1000,
    POOLS = 8,
    CPUS = 16,
    DEEPEST = 40
};

struct recipe {
    uint64_t samples, threads, stacks, waits, tasks, events;
};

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

static uint32_t some_stack(const struct profile *profile, uint64_t *seed, size_t among)
{
    return (uint32_t)(profile->stacks.count - 1 - skewed_below(seed, among));
}

static void fill(struct builder *builder, uint64_t samples, uint32_t threads, size_t stacks)
{
    struct profile *profile = builder->profile;
    uint64_t seed = 0;
    SCOPED(vector) u32_vector depths = {0};
    builder_module(builder, (struct profile_module){"service", "/bin/service", "",
                                                    .symbols = SYMBOLS_DEBUG_INFO});
    vector_push(&depths, 0);
    while (profile->stacks.count < stacks) {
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
                                            some_stack(profile, &seed, stacks - 1),
                                            .cpu = (uint32_t)(id % CPUS)});
    profile->run =
        (struct profile_run){.end_ns = (samples / CPUS + 1) * NS_PER_MS, .has_end = true};
    profile_set_property(profile, "analysis", "hotspots");
    profile_set_property(profile, "command", "a made-up server");
}

/* Each thread's life is cut into equal turns, which begin with a stall. */
static void add_stalls(struct profile *profile, uint64_t count)
{
    static const char *const waits[][2] = {{"mutex", "table_lock"},
                                           {"condition", "queue+0x28"},
                                           {"io", "fd 3"},
                                           {"sleep", ""},
                                           {"", ""}};
    uint64_t seed = 0, threads = profile->threads.count;
    uint64_t turn_ns = profile->run.end_ns / (count / threads + 1);
    for (uint64_t id = 0; id < count; id++) {
        size_t kind = skewed_below(&seed, COUNT_OF(waits));
        uint64_t duration_ns = turn_ns / 100 * (10 + next_random(&seed) % 90);
        vector_push(
            &profile->intervals,
            (struct profile_interval){
                *waits[kind][0] ? INTERVAL_WAIT : INTERVAL_PREEMPTED, (uint32_t)(id % threads),
                some_stack(profile, &seed, 40) - 40 * (uint32_t)kind, id / threads * turn_ns,
                duration_ns, .name = profile_text(profile, waits[kind][0]),
                .object_name = profile_text(profile, waits[kind][1]), .waker = kind < 2,
                .waker_stack = kind < 2 ? some_stack(profile, &seed, 3) - 500 : 0});
    }
    profile_set_property(profile, "analysis", "threading");
}

/* Requests with two steps inside each, and a frame for each request of the first thread. */
static void add_tasks(struct profile *profile, uint64_t count)
{
    static const struct {
        const char *name;
        uint64_t start, length; /* in tenths of a turn */
    } steps[] = {{"request", 0, 9}, {"parse", 1, 2}, {"query", 4, 4}};
    uint64_t threads = profile->threads.count, requests = count / COUNT_OF(steps);
    uint64_t tenth_ns = profile->run.end_ns / (requests / threads + 1) / 10;
    const char *none = profile_text(profile, "");
    for (uint64_t id = 0; id < requests; id++) {
        uint64_t start_ns = id / threads * 10 * tenth_ns;
        FOR_EACH_IN_ARRAY (step, steps)
            vector_push(&profile->intervals,
                        (struct profile_interval){INTERVAL_TASK, (uint32_t)(id % threads), 0,
                                                  start_ns + step->start * tenth_ns,
                                                  step->length * tenth_ns,
                                                  .name = profile_text(profile, step->name), none});
        if (id % threads == 0)
            vector_push(&profile->intervals,
                        (struct profile_interval){INTERVAL_FRAME, 0, 0, start_ns, 9 * tenth_ns,
                                                  .name = profile_text(profile, "render"), none});
    }
}

/* Each event comes in waves of its own length. */
static void add_events(struct profile *profile, uint64_t count)
{
    static const char *const names[] = {"cycles", "instructions", "page-faults", "cache-misses"};
    enum { PERIOD = 100000, WAVES = 12 };
    size_t timed = profile->samples.count;
    for (size_t event = 1; event <= MIN(count, COUNT_OF(names)); event++) {
        vector_push(&profile->events,
                    (struct profile_event){names[event - 1], UNIT_COUNT, .period = PERIOD});
        for (size_t id = 0; id < timed; id += event) {
            struct profile_sample sample = profile->samples.items[id];
            sample.event = (uint16_t)event;
            sample.value = PERIOD;
            if (id * WAVES / timed % (event + 1U) != event)
                vector_push(&profile->samples, sample);
        }
    }
}

static struct error *write_result(const char *directory, struct recipe recipe)
{
    SCOPED(builder) struct builder builder;
    builder_open(&builder);
    fill(&builder, recipe.samples, (uint32_t)recipe.threads, recipe.stacks);
    if (recipe.waits)
        add_stalls(builder.profile, recipe.waits);
    add_tasks(builder.profile, recipe.tasks);
    add_events(builder.profile, recipe.events);
    SCOPED(result)
    struct result *result =
        result_new(directory, profile_property(builder.profile, "analysis"), "");
    SCOPED(heap) char *path = result_path(result, PROFILE_NAME);
    result_set(result, "state", "complete");
    TRY(directory_make_all(directory));
    TRY(profile_save(builder.profile, path));
    return result_save(result);
}

static bool read_option(const char *text, const char *name, uint64_t *value)
{
    return text_starts_with(text, name) && text_to_u64(text + strlen(name), value);
}

int main(int count, char **arguments)
{
    struct recipe recipe = {.stacks = USUAL_STACKS};
    bool is_right = count >= 4 && text_to_u64(arguments[2], &recipe.samples) &&
                    text_to_u64(arguments[3], &recipe.threads) && recipe.threads;
    for (int i = 4; i < count; i++)
        is_right &= read_option(arguments[i], "stacks=", &recipe.stacks) ||
                    read_option(arguments[i], "waits=", &recipe.waits) ||
                    read_option(arguments[i], "tasks=", &recipe.tasks) ||
                    read_option(arguments[i], "events=", &recipe.events);
    if (!is_right || recipe.stacks < FEWEST_STACKS) {
        fputs("usage: synthesize DIRECTORY SAMPLES THREADS [stacks=N] [waits=N] [tasks=N] "
              "[events=N]\n"
              "There must be a thread, and at least 1000 stacks.\n",
              stderr);
        return 2;
    }
    SCOPED(error) struct error *error = write_result(arguments[1], recipe);
    if (error)
        fprintf(stderr, "synthesize: %s\n", error->message);
    return error != NULL;
}
