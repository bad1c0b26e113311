#include "query/tallies.h"

#include "query/tasks.h"

static size_t find_tally(tally_list *tallies, struct hash_index *lookup, struct tally wanted)
{
    uint64_t hash = hash_pair((uint64_t)wanted.stack << 32 | wanted.thread,
                              (uintptr_t)wanted.task + wanted.cpu);
    FOR_EACH_MATCH (match, lookup, hash) {
        const struct tally *tally = &tallies->items[match.id];
        if (tally->stack == wanted.stack && tally->thread == wanted.thread &&
            tally->cpu == wanted.cpu && tally->task == wanted.task)
            return match.id;
    }
    hash_index_add(lookup, hash, tallies->count);
    vector_push(tallies, wanted);
    return tallies->count - 1;
}

struct tally_index tally_index_of(const struct profile *profile)
{
    struct tally_index index = {profile,
                                .of_sample = xcalloc(profile->samples.count + 1, sizeof(uint32_t))};
    SCOPED(hash_index) struct hash_index lookup = {0};
    SCOPED(task_index) struct task_index tasks = task_index_of(profile);
    vector_reserve(&index.tallies, 1);
    for (size_t id = 0; id < profile->samples.count; id++) {
        const struct profile_sample *sample = &profile->samples.items[id];
        struct tally wanted = {sample->stack, sample->thread, sample->cpu,
                               .task = task_at(&tasks, sample->thread, sample->time_ns)};
        index.of_sample[id] = (uint32_t)find_tally(&index.tallies, &lookup, wanted);
    }
    return index;
}

void tally_index_cleanup(struct tally_index *index)
{
    vector_free(&index->tallies);
    free(TAKE(index->of_sample));
}
