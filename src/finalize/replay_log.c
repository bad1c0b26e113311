#include "finalize/replay_log.h"

/* Only their addresses are used. */
static const struct code_site cut_marker, failure_marker;

void replay_rows_cleanup(struct replay_rows *rows)
{
    map_cleanup(&rows->processes);
    map_cleanup(&rows->threads);
    map_cleanup(&rows->last_rows);
    map_cleanup(&rows->stops);
    vector_free(&rows->guessed_modules);
}

void replay_log_reset(struct replay_log *log)
{
    log->nodes.count = log->threads.count = 0;
    vector_resize(&log->nodes, 1);
    log->added_nodes = 1;
    hash_index_cleanup(&log->node_index);
}

void replay_log_cleanup(struct replay_log *log)
{
    vector_free(&log->nodes);
    hash_index_cleanup(&log->node_index);
    vector_free(&log->threads);
    string_pool_cleanup(&log->names);
    vector_free(&log->entries);
    vector_free(&log->values);
    vector_free(&log->intervals);
}

uint32_t replay_log_node(struct replay_log *log, uint32_t caller, struct code_site *site)
{
    const struct log_node *nodes = log->nodes.items;
    uint32_t next = caller + 1, count = (uint32_t)log->nodes.count;
    /* As in the profile, a call that comes right after its caller is not indexed. */
    if (next < count) {
        if (nodes[next].site == site && nodes[next].caller == caller)
            return next;
        uint64_t hash = hash_pair(caller, (uintptr_t)site);
        FOR_EACH_MATCH (match, &log->node_index, hash)
            if (nodes[match.id].site == site && nodes[match.id].caller == caller)
                return match.id;
        hash_index_add(&log->node_index, hash, count);
    }
    vector_push(&log->nodes, (struct log_node){site, .caller = caller & INT32_MAX});
    return count;
}

uint32_t replay_log_root(struct replay_log *log, enum unwind_stop stop)
{
    const struct code_site *marker = unwind_stop_is_cut(stop) ? &cut_marker : &failure_marker;
    return stop == STOP_WHOLE ? 0 : replay_log_node(log, 0, (struct code_site *)marker);
}

size_t replay_log_size(const struct replay_log *log)
{
    return log->nodes.count * sizeof *log->nodes.items +
           log->entries.count * sizeof *log->entries.items +
           log->values.count * sizeof *log->values.items +
           log->intervals.count * sizeof *log->intervals.items;
}

static bool is_root(const struct log_node *node)
{
    return !node->site || node->site == &cut_marker || node->site == &failure_marker;
}

static uint32_t location_of(struct module_set *modules, struct code_site *site)
{
    if (!site->handle && site->generated)
        site->handle = jit_location(modules, site);
    /* A return address may be the next line's first byte; a signal's trampoline is no call's. */
    if (!site->handle)
        site->handle = builder_location(
            modules->builder, module_set_reach(modules, site->module)->row,
            site->file_offset -
                (site->follows_call && !site->rule.is_signal_frame && site->file_offset));
    return site->handle;
}

/* A guess that led nowhere is counted as the stop that it caused. */
static bool is_fruitful_guess(const struct replay_log *log, const struct log_node *node)
{
    return node->site->rule.is_guess && !is_root(&log->nodes.items[node->caller]);
}

static void add_nodes(struct replay_log *log, struct module_set *modules, size_t count)
{
    for (; log->added_nodes < count; log->added_nodes++) {
        struct log_node *node = &log->nodes.items[log->added_nodes];
        const struct log_node *caller = &log->nodes.items[node->caller];
        if (is_root(node)) {
            node->stack = builder_marker_stack(
                modules->builder, node->site == &cut_marker ? STACK_CUT_NAME : UNWIND_FAILED_NAME);
            continue;
        }
        node->stack =
            builder_stack(modules->builder, caller->stack, location_of(modules, node->site));
        node->has_guess = caller->has_guess || is_fruitful_guess(log, node);
    }
}

static void add_thread(struct replay_rows *rows, struct profile *profile, struct log_thread *thread)
{
    uint64_t key = (uint64_t)thread->id << 32 | thread->process_id;
    if (!map_get(&rows->processes, thread->process_id)) {
        vector_push(
            &profile->processes,
            (struct profile_process){thread->pid, profile_text(profile, thread->process_name)});
        map_put(&rows->processes, thread->process_id, profile->processes.count);
    }
    if (!map_get(&rows->threads, key)) {
        vector_push(&profile->threads,
                    (struct profile_thread){
                        .process = (uint32_t)map_get(&rows->processes, thread->process_id) - 1,
                        .tid = thread->tid,
                        .serial = thread->id,
                        .start_ns = thread->start_ns});
        map_put(&rows->threads, key, profile->threads.count);
    }
    thread->row = (uint32_t)map_get(&rows->threads, key) - 1;
    map_put(&rows->last_rows, thread->id, thread->row + UINT64_C(1));
    profile->threads.items[thread->row].name = profile_text(profile, thread->name);
}

static uint32_t module_row_of(const struct profile *profile, const struct log_node *node)
{
    return profile->locations.items[node->site->handle].module;
}

static void count_stop(const struct replay_log *log, struct replay_rows *rows,
                       struct profile *profile, const struct log_entry *entry)
{
    uint32_t module = 0;
    if (entry->stop != STOP_WHOLE && !unwind_stop_is_cut(entry->stop))
        for (const struct log_node *node = &log->nodes.items[entry->node]; !is_root(node);
             node = &log->nodes.items[node->caller])
            module = module_row_of(profile, node);
    uint64_t key = (uint64_t)module << 32 | entry->stop, row = map_get(&rows->stops, key);
    if (!row) {
        vector_push(&profile->stops, (struct profile_stop){entry->stop, module, 0});
        map_put(&rows->stops, key, row = profile->stops.count);
    }
    profile->stops.items[row - 1].samples++;
}

static void count_guesses(const struct replay_log *log, struct replay_rows *rows,
                          struct profile *profile, const struct log_node *node)
{
    rows->guessed_modules.count = 0;
    for (; node->has_guess; node = &log->nodes.items[node->caller]) {
        uint32_t module = module_row_of(profile, node);
        if (is_fruitful_guess(log, node) && !u32_vector_has(&rows->guessed_modules, module)) {
            vector_push(&rows->guessed_modules, module);
            profile->modules.items[module].guessed_samples++;
        }
    }
}

static void reach_time(struct profile *profile, uint64_t time_ns)
{
    if (!profile->run.has_end)
        profile->run.end_ns = MAX(profile->run.end_ns, time_ns);
}

static void add_sample(const struct replay_log *log, struct replay_rows *rows,
                       struct profile *profile, const struct log_entry *entry, size_t first_value)
{
    const struct log_node *node = &log->nodes.items[entry->node];
    const struct log_thread *thread = &log->threads.items[entry->thread];
    count_stop(log, rows, profile, entry);
    count_guesses(log, rows, profile, node);
    waits_note_sample(rows->waits, &(struct decoded_thread){.id = thread->id}, node->stack);
    reach_time(profile, entry->time_ns);
    size_t first_row = profile->samples.count;
    for (size_t i = 0; i < entry->value_count; i++) {
        struct event_value value = log->values.items[first_value + i];
        if (value.event < profile->events.count)
            vector_push(&profile->samples,
                        (struct profile_sample){entry->time_ns, value.value, thread->row,
                                                node->stack, entry->cpu, (uint16_t)value.event,
                                                profile->samples.count > first_row});
    }
}

/* A pause is written in pieces, so that a run which is cut off still has most of it. */
static bool extend_pause(struct profile *profile, const struct interval *piece)
{
    for (size_t i = profile->intervals.count; i--;) {
        struct profile_interval *last = &profile->intervals.items[i];
        if (last->kind != INTERVAL_PAUSE)
            continue;
        if (last->start_ns + last->duration_ns != piece->start_ns)
            break;
        last->duration_ns += piece->duration_ns;
        return true;
    }
    return false;
}

static void add_interval(const struct replay_log *log, struct replay_rows *rows,
                         struct profile *profile, const struct log_entry *entry,
                         struct log_interval logged)
{
    struct interval *interval = &logged.interval;
    reach_time(profile, interval->start_ns + interval->duration_ns);
    if (interval->kind == INTERVAL_PAUSE && extend_pause(profile, interval))
        return;
    struct snapshot snapshot = {logged.arch, .start = logged.snapshot_start};
    interval->stack = (struct stack){.snapshot = logged.arch ? &snapshot : NULL};
    struct decoded_process process = {
        .space.mappings = {&logged.mapping, logged.mapping.end > 0, 1}};
    struct decoded_thread thread = {.process = &process, .handle = NO_THREAD};
    if (entry->thread != NO_THREAD) {
        thread.id = log->threads.items[entry->thread].id;
        thread.handle = log->threads.items[entry->thread].row;
    }
    uint32_t stack = log->nodes.items[entry->node].stack;
    if (!waits_take(rows->waits, thread.id ? &thread : NULL, interval, stack, logged.was_searched))
        vector_push(
            &profile->intervals,
            (struct profile_interval){interval->kind, thread.handle, stack, interval->start_ns,
                                      interval->duration_ns, interval->object,
                                      profile_text(profile, interval->name), .object_name = ""});
}

void replay_log_add(struct replay_log *log, struct replay_rows *rows)
{
    struct profile *profile = rows->modules->builder->profile;
    size_t values = 0, intervals = 0;
    FOR_EACH (entry, &log->entries) {
        add_nodes(log, rows->modules, entry->node + (size_t)1);
        if (entry->kind == LOG_SAMPLE) {
            add_sample(log, rows, profile, entry, values);
            values += entry->value_count;
        } else if (entry->kind == LOG_INTERVAL) {
            add_interval(log, rows, profile, entry, log->intervals.items[intervals++]);
        } else if (entry->kind == LOG_THREAD) {
            add_thread(rows, profile, &log->threads.items[entry->thread]);
        } else if (map_get(&rows->last_rows, entry->thread)) {
            profile->threads.items[map_get(&rows->last_rows, entry->thread) - 1].end_ns =
                entry->time_ns;
        }
    }
    add_nodes(log, rows->modules, log->nodes.count);
    log->entries.count = log->values.count = log->intervals.count = 0;
}
