#include "query/difference_groups.h"

#include "query/matching.h"

struct difference_grouping difference_grouping_of(const struct comparison *comparison,
                                                  const key_list *keys)
{
    struct difference_grouping grouping = {0};
    SCOPED(ledger) struct ledger ledger = {.run_count = comparison->runs.count};
    SCOPED(map) struct map by_keys = {0}; /* a group plus one */
    vector_reserve(&grouping.groups, 1);
    FOR_EACH (run, &comparison->runs) {
        FOR_EACH (tally, &run->view.tallies) {
            uint64_t hash = 0;
            FOR_EACH (key, keys)
                hash = hash_pair(hash, matched_key_id(comparison, run, tally, *key));
            uint32_t function = (uint32_t)matched_key_id(comparison, run, tally, KEY_FUNCTION),
                     module = (uint32_t)matched_key_id(comparison, run, tally, KEY_MODULE);
            uint64_t known = map_get(&by_keys, hash);
            if (!known) {
                vector_push(&grouping.groups,
                            (struct difference_group){.function = function, module});
                map_put(&by_keys, hash, known = grouping.groups.count);
            }
            uint32_t id = (uint32_t)known - 1;
            struct difference_group *group = &grouping.groups.items[id];
            group->function = group->function == function ? function : 0;
            group->module = group->module == module ? module : 0;
            group->tallies[run->side] = tally;
            group->runs[run->side] = run;
            ledger_add(&ledger, id, comparison, run, view_cost(&run->view, tally));
            vector_push(&grouping.group_of_tally, id);
        }
    }
    struct noise_model model = noise_model_of(comparison);
    for (size_t id = 0; id < grouping.groups.count; id++)
        grouping.groups.items[id].difference =
            difference_of_part(comparison, &model, ledger_row(&ledger, id));
    return grouping;
}

void difference_grouping_cleanup(struct difference_grouping *grouping)
{
    vector_free(&grouping->groups);
    vector_free(&grouping->group_of_tally);
}
