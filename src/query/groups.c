#include "query/groups.h"

#include "query/keys.h"

struct grouping grouping_of_all(const struct view *view, const enum group_key *keys,
                                size_t key_count)
{
    const struct profile *profile = view->profile;
    struct grouping grouping = {.costs = view_new_costs(view)};
    SCOPED(hash_index) struct hash_index index = {0};
    FOR_EACH (tally, &view->tallies) {
        uint64_t ids[KEY_COUNT], hash = 0;
        vector_reserve(&grouping.groups, grouping.groups.count + 1);
        for (size_t i = 0; i < key_count; i++)
            hash = hash_pair(hash, ids[i] = key_id(profile, tally, keys[i]));
        size_t found = grouping.groups.count;
        FOR_EACH_MATCH (match, &index, hash) {
            size_t same = 0;
            while (same < key_count &&
                   ids[same] == key_id(profile, grouping.groups.items[match.id].tally, keys[same]))
                same++;
            found = same == key_count ? match.id : found;
        }
        if (found == grouping.groups.count) {
            hash_index_add(&index, hash, found);
            vector_push(&grouping.groups, (struct group){.tally = tally});
        }
        struct group *group = &grouping.groups.items[found];
        group->mixes_modules |=
            key_id(profile, group->tally, KEY_MODULE) != key_id(profile, tally, KEY_MODULE);
        group->mixes_functions |=
            key_id(profile, group->tally, KEY_FUNCTION) != key_id(profile, tally, KEY_FUNCTION);
        costs_add(&grouping.costs, found, view_cost(view, tally));
        vector_push(&grouping.group_of_tally, (uint32_t)found);
    }
    return grouping;
}

struct grouping grouping_of(const struct view *view, const enum group_key *keys, size_t key_count)
{
    SCOPED(grouping) struct grouping all = grouping_of_all(view, keys, key_count);
    struct grouping shown = {.costs = view_new_costs(view)};
    for (size_t group = 0; group < all.groups.count; group++) {
        if (view_shows(view, costs_row(&all.costs, group))) {
            costs_add(&shown.costs, shown.groups.count, costs_row(&all.costs, group));
            vector_push(&shown.groups, all.groups.items[group]);
        }
    }
    return shown;
}

void grouping_cleanup(struct grouping *grouping)
{
    vector_free(&grouping->group_of_tally);
    vector_free(&grouping->groups);
    costs_cleanup(&grouping->costs);
}
