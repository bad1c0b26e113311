/*
 * fuzz [NAME [FILE...]]
 *
 * For builds without libFuzzer. Runs each target, or one, on its seeds, on the inputs of its past
 * faults, and on a fixed series of mutations. With files, it runs only those.
 */
#include "fuzz.h"

#include "os/file.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static size_t draw(uint64_t *state, size_t count)
{
    return hash_u64(++*state) % count;
}

static void replace(struct buffer *input, size_t at, size_t removed, struct bytes added)
{
    struct buffer changed = {0};
    buffer_append(&changed, (struct bytes){input->data, at});
    buffer_append(&changed, added);
    buffer_append(&changed, (struct bytes){input->data + at + removed, input->size - at - removed});
    buffer_cleanup(input);
    *input = changed;
}

static void mutate(struct buffer *input, uint64_t *state)
{
    static const char *const extremes[] = {"\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
                                           "\xff\xff\xff\x7f", "18446744073709551615", "-1e308"};
    if (!input->size)
        return;
    size_t at = draw(state, input->size), length = 1 + draw(state, 16);
    size_t from = draw(state, input->size);
    length = MIN(length, input->size - MAX(at, from));
    struct bytes extreme = bytes_of_text(extremes[draw(state, COUNT_OF(extremes))]);
    switch (draw(state, 8)) {
    case 0:
        replace(input, at, length, (struct bytes){0});
        break;
    case 1:
        replace(input, at, 0, (struct bytes){input->data + from, length});
        break;
    case 2:
        replace(input, at, MIN(extreme.size, input->size - at), extreme);
        break;
    case 3:
        memmove(input->data + at, input->data + from, length);
        break;
    case 4:
        input->data[at] = 0;
        break;
    default:
        input->data[at] ^= (uint8_t)(1 << draw(state, 8));
    }
}

static long peak_memory_kb(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* From a copy of the exact size, so that ASan sees a read past the end. */
static bool run_copy(const struct fuzz_target *target, const struct buffer *input)
{
    SCOPED(heap) uint8_t *copy = xmemcopy(input->data, input->size);
    /* It stays there if the run does not come back. */
    write_file(KEPT_DIRECTORY "/last-input", buffer_bytes(input));
    long before_kb = peak_memory_kb();
    bool is_accepted = target_run(target, (struct bytes){copy, input->size});
    require(peak_memory_kb() - before_kb < 512 << 10, "a small input takes little memory");
    return is_accepted;
}

static void run_series(const struct fuzz_target *target)
{
    SCOPED(input_list) input_list seeds = {0}, faults = {0};
    dprintf(STDERR_FILENO, "%s: ", target->name);
    target_seeds(target, &seeds);
    target_kept_inputs(target, "faults", &faults);
    be_thorough(true);
    FOR_EACH (seed, &seeds)
        require(run_copy(target, seed), "each seed is accepted");
    FOR_EACH (fault, &faults)
        run_copy(target, fault);
    be_thorough(false);
    uint64_t state = hash_bytes(bytes_of_text(target->name));
    size_t accepted = 0;
    for (size_t run = 0; run < target->short_runs; run++) {
        SCOPED(buffer) struct buffer input = {0};
        buffer_append(&input, buffer_bytes(&seeds.items[run % seeds.count]));
        for (size_t left = 1 + draw(&state, 4); left; left--)
            mutate(&input, &state);
        accepted += run_copy(target, &input);
    }
    dprintf(STDERR_FILENO, "%zu seeds, %zu past faults, %zu of %u mutations accepted\n",
            seeds.count, faults.count, accepted, target->short_runs);
}

int main(int count, char **arguments)
{
    SCOPED(input_list) input_list given = {0};
    for (int at = 2; at < count; at++)
        require_success(file_read(arguments[at], input_add(&given, (struct bytes){0})));
    const struct fuzz_target *only = count > 1 ? target_named(arguments[1]) : NULL;
    confinement_prepare();
    SCOPED(heap) char *last = path_absolute(KEPT_DIRECTORY "/last-input");
    dprintf(STDERR_FILENO, "after a fault, its input is in %s\n", last);
    /* Making the seeds also makes the results that some targets read. */
    SCOPED(input_list) input_list seeds = {0};
    if (given.count)
        target_seeds(only, &seeds);
    be_thorough(true);
    FOR_EACH (input, &given)
        run_copy(only, input);
    SCOPED(vector) target_list all = targets_all();
    FOR_EACH (target, &all)
        if (!given.count && (!only || *target == only))
            run_series(*target);
    return 0;
}
