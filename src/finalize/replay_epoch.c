#include "finalize/replay_epoch.h"

#include "finalize/wait_search.h"

enum {
    TURN_CHECK_ENTRIES = 4096,
    /* With a log of this size, a reader stops and waits for its turn. */
    LOG_SIZE_LIMIT = 64 << 20,
};

struct path_step {
    struct code_site *site;
    uint32_t node;
};

struct live_thread {
    uint32_t logged; /* its last statement */
    struct walk_memory memory;
    /* Its last stack, outermost first: the next one mostly starts the same. */
    uint32_t root;
    VECTOR(struct path_step) path;
};

struct epoch_reader {
    struct replay_team *team;
    struct unwinder *unwinder;
    struct map modules;    /* as the team has them, without its lock */
    struct jit_index *jit; /* NULL if the capture announces no code */
    size_t epoch;
    struct replay_log log;
    VECTOR(struct live_thread) threads; /* by handle; the first stands for none */
    struct map handles;                 /* by the stream's id */
    site_list sites;
};

static void catch_up(struct epoch_reader *reader)
{
    replay_team_await_turn(reader->team, reader->epoch);
    replay_log_add(&reader->log, &reader->team->rows);
}

/* Modules get their rows in the order in which one reader alone would reach them. */
static struct unwind_module find_module(void *context, uint32_t stream_id)
{
    struct epoch_reader *reader = context;
    const struct unwind_module *module = map_get_pointer(&reader->modules, stream_id);
    if (module)
        return *module;
    module = replay_team_await_module(reader->team, reader->epoch, stream_id);
    if (!module) {
        catch_up(reader);
        module = replay_team_reach_module(reader->team, stream_id);
    }
    map_put_pointer(&reader->modules, stream_id, module);
    return *module;
}

static struct rule find_rule(void *context, struct rule_book *book, struct frame_place place)
{
    return replay_team_find_rule(((struct epoch_reader *)context)->team, book, place);
}

static void log_entry(struct epoch_reader *reader, struct log_entry entry)
{
    vector_push(&reader->log.entries, entry);
    bool is_due = reader->log.entries.count % TURN_CHECK_ENTRIES == 0 &&
                  (replay_log_size(&reader->log) > LOG_SIZE_LIMIT ||
                   replay_team_has_turn(reader->team, reader->epoch));
    /* Generated code is named while the index still has its stack in focus. */
    if (is_due || reader->jit)
        catch_up(reader);
}

static void live_thread_cleanup(struct live_thread *thread)
{
    walk_memory_cleanup(&thread->memory);
    vector_free(&thread->path);
}

static void on_thread(void *context, struct decoded_thread *thread)
{
    struct epoch_reader *reader = context;
    struct replay_log *log = &reader->log;
    const struct decoded_process *process = thread->process;
    if (!thread->handle) {
        thread->handle = (uint32_t)reader->threads.count;
        vector_resize(&reader->threads, reader->threads.count + 1);
        map_put(&reader->handles, thread->id, thread->handle);
    }
    struct live_thread *live = &reader->threads.items[thread->handle];
    live_thread_cleanup(live);
    live->logged = (uint32_t)log->threads.count;
    vector_push(&log->threads,
                (struct log_thread){thread->id, thread->tid, process->id, process->pid,
                                    string_pool_intern(&log->names, thread->name),
                                    string_pool_intern(&log->names, process->name),
                                    .start_ns = thread->start_ns});
    log_entry(reader, (struct log_entry){.kind = LOG_THREAD, .thread = live->logged});
}

static void on_thread_end(void *context, uint32_t id, uint64_t time_ns)
{
    struct epoch_reader *reader = context;
    live_thread_cleanup(&reader->threads.items[map_get(&reader->handles, id)]);
    log_entry(reader, (struct log_entry){time_ns, id, .kind = LOG_THREAD_END});
}

static uint32_t intern_sites(struct epoch_reader *reader, struct live_thread *thread,
                             enum unwind_stop stop)
{
    uint32_t root = replay_log_root(&reader->log, stop);
    size_t count = reader->sites.count, depth = 0;
    size_t known = root == thread->root ? MIN(thread->path.count, count) : 0;
    vector_reserve(&thread->path, count);
    thread->path.count = count;
    thread->root = root;
    struct path_step *path = thread->path.items;
    struct code_site *const *sites = reader->sites.items;
    while (depth < known && path[depth].site == sites[count - 1 - depth])
        depth++;
    uint32_t node = depth ? path[depth - 1].node : root;
    for (; depth < count; depth++) {
        node = replay_log_node(&reader->log, node, sites[count - 1 - depth]);
        path[depth] = (struct path_step){sites[count - 1 - depth], node};
    }
    return node;
}

/* Gives an entry that has the time, the thread and the stack. */
static struct log_entry take_stack(struct epoch_reader *reader, const struct decoded_thread *thread,
                                   const struct address_space *kernel, const struct stack *stack,
                                   uint64_t time_ns)
{
    struct live_thread *live = &reader->threads.items[thread ? thread->handle : 0];
    if (reader->jit)
        jit_index_focus(reader->jit, thread, stack, time_ns);
    reader->sites.count = 0;
    unwind_chain(reader->unwinder, kernel, stack->kernel, &reader->sites);
    enum unwind_stop stop = stack->is_cut ? STOP_NOT_COLLECTED : STOP_WHOLE;
    if (thread && stack->snapshot)
        stop = unwind_next_stack(reader->unwinder, &thread->process->space, stack->snapshot,
                                 &live->memory, &reader->sites);
    else if (thread)
        unwind_chain(reader->unwinder, &thread->process->space, stack->user, &reader->sites);
    return (struct log_entry){time_ns, live->logged, intern_sites(reader, live, stop),
                              .stop = (uint8_t)stop};
}

static void on_sample(void *context, const struct decoded_thread *thread,
                      const struct address_space *kernel, const struct sample *sample)
{
    struct epoch_reader *reader = context;
    struct log_entry entry = take_stack(reader, thread, kernel, &sample->stack, sample->time_ns);
    entry.kind = LOG_SAMPLE;
    entry.cpu = sample->cpu;
    entry.value_count = (uint32_t)sample->value_count;
    for (size_t i = 0; i < sample->value_count; i++)
        vector_push(&reader->log.values, sample->values[i]);
    log_entry(reader, entry);
}

static void on_interval(void *context, const struct decoded_thread *thread,
                        const struct address_space *kernel, const struct interval *interval)
{
    struct epoch_reader *reader = context;
    const struct snapshot *snapshot = interval->stack.snapshot;
    struct log_entry entry =
        take_stack(reader, thread, kernel, &interval->stack, interval->start_ns);
    entry.kind = LOG_INTERVAL;
    struct log_interval logged = {*interval, snapshot ? snapshot->arch : NULL,
                                  .snapshot_start = snapshot ? snapshot->start : 0};
    logged.interval.name = string_pool_intern(&reader->log.names, interval->name);
    const struct address_space *space = thread ? &thread->process->space : NULL;
    size_t below =
        space ? vector_count_up_to(&space->mappings, start, interval->call.arguments[0]) : 0;
    if (below)
        logged.mapping = space->mappings.items[below - 1];
    if (thread && snapshot && entry.stop != STOP_WHOLE && interval->call.flags & CALL_WAS_POLLED) {
        catch_up(reader); /* the search asks the modules */
        logged.was_searched = search_for_callers(&(struct caller_search){
            reader->unwinder, reader->team->rows.modules, space, snapshot, &reader->sites});
        if (logged.was_searched)
            entry.node = intern_sites(reader, &reader->threads.items[thread->handle], STOP_WHOLE);
    }
    vector_push(&reader->log.intervals, logged);
    log_entry(reader, entry);
}

static void read_epoch(struct epoch_reader *reader)
{
    static const struct stream_listener listener = {.thread = on_thread,
                                                    .thread_end = on_thread_end,
                                                    .sample = on_sample,
                                                    .interval = on_interval};
    struct capture_health health = {0};
    replay_log_reset(&reader->log);
    vector_push(&reader->threads, (struct live_thread){.logged = NO_THREAD});
    struct error *error =
        capture_file_read_epoch(reader->team->file, reader->epoch, &listener, reader, &health);
    catch_up(reader);
    replay_team_end_turn(reader->team, &health, error);
    FOR_EACH (thread, &reader->threads)
        live_thread_cleanup(thread);
    vector_free(&reader->threads);
    map_cleanup(&reader->handles);
}

void replay_epochs(struct replay_team *team)
{
    struct epoch_reader reader = {.team = team};
    reader.unwinder = unwinder_new(find_module, &reader);
    if (team->reader_count > 1)
        unwinder_set_rule_finder(reader.unwinder, find_rule);
    if (team->rows.modules->jit.files.count) {
        reader.jit = &team->rows.modules->jit;
        jit_index_read(reader.jit, reader.unwinder);
    }
    while (replay_team_take_epoch(team, &reader.epoch))
        read_epoch(&reader);
    unwinder_free(reader.unwinder);
    replay_log_cleanup(&reader.log);
    map_cleanup(&reader.modules);
    vector_free(&reader.sites);
}
