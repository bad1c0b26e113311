#include "finalize/replay_team.h"

void replay_team_open(struct replay_team *team, const struct capture_file *file,
                      struct module_set *modules, struct waits *waits)
{
    *team = (struct replay_team){
        .file = file, .rows = {.modules = modules, .waits = waits}, .health = file->health};
}

void replay_team_cleanup(struct replay_team *team)
{
    replay_rows_cleanup(&team->rows);
    error_free(team->error);
    map_cleanup(&team->modules);
    vector_free(&team->rules);
    hash_index_cleanup(&team->rule_index);
    arena_cleanup(&team->arena);
}

bool replay_team_take_epoch(struct replay_team *team, size_t *epoch)
{
    HOLD(&team->monitor.lock);
    if (team->error || team->next_epoch == team->file->epoch_ends.count)
        return false;
    *epoch = team->next_epoch++;
    return true;
}

bool replay_team_has_turn(struct replay_team *team, size_t epoch)
{
    HOLD(&team->monitor.lock);
    return team->turn == epoch;
}

void replay_team_await_turn(struct replay_team *team, size_t epoch)
{
    HOLD(&team->monitor.lock);
    while (team->turn != epoch)
        monitor_wait(&team->monitor);
}

void replay_team_end_turn(struct replay_team *team, const struct capture_health *health,
                          struct error *error)
{
    team->health.damaged_bytes += health->damaged_bytes;
    decoder_totals_add(&team->health.decoded, &health->decoded);
    HOLD(&team->monitor.lock);
    if (team->error)
        error_free(error);
    else
        team->error = error;
    team->turn++;
    monitor_announce(&team->monitor);
}

const struct unwind_module *replay_team_await_module(struct replay_team *team, size_t epoch,
                                                     uint32_t stream_id)
{
    HOLD(&team->monitor.lock);
    while (!map_get(&team->modules, stream_id) && team->turn != epoch)
        monitor_wait(&team->monitor);
    return map_get_pointer(&team->modules, stream_id);
}

const struct unwind_module *replay_team_reach_module(struct replay_team *team, uint32_t stream_id)
{
    struct unwind_module reached = module_set_for_unwinding(team->rows.modules, stream_id);
    HOLD(&team->monitor.lock);
    struct unwind_module *module = arena_alloc(&team->arena, sizeof *module);
    *module = reached;
    map_put_pointer(&team->modules, stream_id, module);
    monitor_announce(&team->monitor);
    return module;
}

struct rule replay_team_find_rule(struct replay_team *team, struct rule_book *book,
                                  struct frame_place place)
{
    uint64_t hash = hash_pair((uintptr_t)book, place.elf_addr);
    HOLD(&team->monitor.lock);
    FOR_EACH_MATCH (match, &team->rule_index, hash) {
        const struct shared_rule *known = &team->rules.items[match.id];
        if (known->book == book && known->place.elf_addr == place.elf_addr &&
            known->place.follows_call == place.follows_call &&
            known->place.is_thumb == place.is_thumb)
            return known->rule;
    }
    hash_index_add(&team->rule_index, hash, team->rules.count);
    vector_push(&team->rules,
                (struct shared_rule){book, place, rule_book_find(book, place, &team->arena)});
    return vector_last(&team->rules)->rule;
}
