#include "finalize/replay_team.h"

void replay_team_open(struct replay_team *team, const struct capture_file *file,
                      struct module_set *modules, struct waits *waits)
{
    *team = (struct replay_team){.file = file,
                                 .rows = {.modules = modules, .waits = waits},
                                 .health = file->health,
                                 .monitor = monitor_new()};
}

void replay_team_cleanup(struct replay_team *team)
{
    replay_rows_cleanup(&team->rows);
    monitor_free(team->monitor);
    error_free(team->error);
    map_cleanup(&team->modules);
    vector_free(&team->rules);
    hash_index_cleanup(&team->rule_index);
    arena_cleanup(&team->arena);
}

bool replay_team_take_epoch(struct replay_team *team, size_t *epoch)
{
    SCOPED(entered) struct monitor *monitor = monitor_enter(team->monitor);
    if (team->error || team->next_epoch == team->file->epoch_ends.count)
        return false;
    *epoch = team->next_epoch++;
    return true;
}

bool replay_team_has_turn(struct replay_team *team, size_t epoch)
{
    SCOPED(entered) struct monitor *monitor = monitor_enter(team->monitor);
    return team->turn == epoch;
}

void replay_team_await_turn(struct replay_team *team, size_t epoch)
{
    SCOPED(entered) struct monitor *monitor = monitor_enter(team->monitor);
    while (team->turn != epoch)
        monitor_wait(monitor);
}

void replay_team_end_turn(struct replay_team *team, const struct capture_health *health,
                          struct error *error)
{
    team->health.damaged_bytes += health->damaged_bytes;
    decoder_totals_add(&team->health.decoded, &health->decoded);
    SCOPED(entered) struct monitor *monitor = monitor_enter(team->monitor);
    if (team->error)
        error_free(error);
    else
        team->error = error;
    team->turn++;
    monitor_announce(monitor);
}

const struct unwind_module *replay_team_await_module(struct replay_team *team, size_t epoch,
                                                     uint32_t stream_id)
{
    SCOPED(entered) struct monitor *monitor = monitor_enter(team->monitor);
    while (!map_get(&team->modules, stream_id) && team->turn != epoch)
        monitor_wait(monitor);
    return map_get_pointer(&team->modules, stream_id);
}

const struct unwind_module *replay_team_reach_module(struct replay_team *team, uint32_t stream_id)
{
    /* Making a module's tables reads its code, as finding a rule does. */
    SCOPED(entered) struct monitor *monitor = monitor_enter(team->monitor);
    struct unwind_module *module = arena_alloc(&team->arena, sizeof *module);
    *module = module_set_for_unwinding(team->rows.modules, stream_id);
    map_put_pointer(&team->modules, stream_id, module);
    monitor_announce(monitor);
    return module;
}

struct rule replay_team_find_rule(struct replay_team *team, struct rule_book *book,
                                  struct frame_place place)
{
    uint64_t hash = hash_pair((uintptr_t)book, place.elf_addr);
    SCOPED(entered) struct monitor *monitor = monitor_enter(team->monitor);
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
