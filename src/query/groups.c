#include "query/groups.h"

#include "query/keys.h"

enum { CACHED_GROUPS = 1 << 15, AHEAD = 12 };

struct sorter {
    const struct profile *profile;
    const enum group_key *keys;
    size_t key_count;
    struct grouping grouping;
    struct hash_index index;
    u64_vector ids; /* for each group, those of its keys, its module and its function */
};

static uint64_t hash_keys(const struct sorter *sorter, const struct tally *tally, uint64_t *ids)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < sorter->key_count; i++)
        hash = hash_pair(hash, ids[i] = key_id(sorter->profile, tally, sorter->keys[i]));
    return hash;
}

/* Once the index has outgrown the cache, hashing twice costs less than waiting for its slot. */
static void fetch_slot(const struct sorter *sorter, const struct tally *tally)
{
    uint64_t ids[KEY_COUNT];
    if (sorter->index.count > CACHED_GROUPS)
        __builtin_prefetch(
            &sorter->index.slots[(uint32_t)hash_keys(sorter, tally, ids) & sorter->index.mask]);
}

static uint32_t group_for(struct sorter *sorter, const struct tally *tally)
{
    size_t count = sorter->key_count, width = count + 2, found = sorter->grouping.groups.count;
    vector_reserve(&sorter->ids, (found + 1) * width);
    uint64_t *ids = sorter->ids.items + found * width, hash = hash_keys(sorter, tally, ids);
    ids[count] = sorter->profile->locations.items[tally->location].module;
    ids[count + 1] = sorter->profile->frames.items[tally->frame].function;
    FOR_EACH_MATCH (match, &sorter->index, hash) {
        const uint64_t *first = sorter->ids.items + match.id * width;
        if (memcmp(first, ids, count * sizeof *ids) != 0)
            continue;
        sorter->grouping.groups.items[match.id].mixes_modules |= first[count] != ids[count];
        sorter->grouping.groups.items[match.id].mixes_functions |=
            first[count + 1] != ids[count + 1];
        return match.id;
    }
    hash_index_add(&sorter->index, hash, found);
    vector_push(&sorter->grouping.groups, (struct group){.tally = tally});
    return (uint32_t)found;
}

struct grouping grouping_of_all(const struct view *view, const enum group_key *keys,
                                size_t key_count)
{
    struct sorter sorter = {view->profile, keys, key_count, .grouping.costs = view_new_costs(view)};
    struct grouping *grouping = &sorter.grouping;
    /* Under keys of stacks alone, all the samples of one location are in one group. */
    bool goes_by_location =
        view_detail_for(&(key_list){(enum group_key *)keys, key_count, 0}) == BY_STACK;
    SCOPED(heap)
    uint32_t *by_location = xcalloc(view->profile->locations.count + 1, sizeof *by_location);
    vector_reserve(&grouping->groups, 1);
    vector_reserve(&grouping->group_of_tally, view->tallies.count);
    FOR_EACH (tally, &view->tallies) {
        uint32_t unshared = 0, *known = goes_by_location && !tally->site
                                            ? &by_location[tally->location]
                                            : &unshared;
        if (!goes_by_location && vector_last(&view->tallies) - tally >= AHEAD)
            fetch_slot(&sorter, tally + AHEAD);
        if (!*known)
            *known = group_for(&sorter, tally) + 1;
        costs_add(&grouping->costs, *known - 1, view_cost(view, tally));
        grouping->group_of_tally.items[grouping->group_of_tally.count++] = *known - 1;
    }
    hash_index_cleanup(&sorter.index);
    vector_free(&sorter.ids);
    return *grouping;
}

struct grouping grouping_of(const struct view *view, const enum group_key *keys, size_t key_count)
{
    struct grouping grouping = grouping_of_all(view, keys, key_count);
    size_t kept = 0, width = grouping.costs.width;
    for (size_t group = 0; group < grouping.groups.count; group++) {
        const uint64_t *cost = costs_row(&grouping.costs, group);
        if (view_shows(view, cost)) {
            memmove(costs_row(&grouping.costs, kept), cost, width * sizeof *cost);
            grouping.groups.items[kept++] = grouping.groups.items[group];
        }
    }
    grouping.groups.count = kept;
    grouping.costs.numbers.count = kept * width;
    vector_free(&grouping.group_of_tally);
    return grouping;
}

void grouping_cleanup(struct grouping *grouping)
{
    vector_free(&grouping->group_of_tally);
    vector_free(&grouping->groups);
    costs_cleanup(&grouping->costs);
}
