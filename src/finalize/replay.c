#include "finalize/replay.h"

#include "capture/reader.h"
#include "finalize/wait_search.h"

enum { EVENT_LIMIT = UINT16_MAX };

struct replay {
    struct module_set *modules;
    struct builder *builder;
    struct profile *profile;
    struct unwinder *unwinder;
    struct waits *waits;
    bool has_epoch;
    struct map processes, threads, last_rows, stops; /* each to a row plus one */

    site_list sites;
    /* The last stack, outermost first: the next one mostly starts the same. */
    u32_vector path_locations, path_stacks;
    uint32_t path_root;
    u32_vector guessed_modules;
};

static void reach_time(struct replay *replay, uint64_t time_ns)
{
    replay->profile->run.end_ns = MAX(replay->profile->run.end_ns, time_ns);
}

static void on_epoch(void *context, uint64_t number, uint64_t time_ns)
{
    struct replay *replay = context;
    (void)number;
    if (!replay->has_epoch)
        replay->profile->run.start_ns = time_ns;
    replay->has_epoch = true;
    reach_time(replay, time_ns);
}

static void on_property(void *context, const char *key, const char *value)
{
    profile_set_property(((struct replay *)context)->profile, key, value);
}

static void on_notice(void *context, const char *text)
{
    profile_add_notice(((struct replay *)context)->profile, text);
}

static void on_event(void *context, uint32_t id, const struct event_info *event)
{
    struct profile *profile = ((struct replay *)context)->profile;
    if (id == profile->events.count && id < EVENT_LIMIT)
        vector_push(&profile->events,
                    (struct profile_event){.name = profile_text(profile, event->name),
                                           event->unit,
                                           event->flags,
                                           event->period});
}

static void on_module(void *context, uint32_t id, const struct module_info *module)
{
    module_set_state(((struct replay *)context)->modules, id, module);
}

static void on_module_name(void *context, const struct module_name *name)
{
    module_set_add_name(((struct replay *)context)->modules, name);
}

static void on_code_file(void *context, const struct code_piece *piece, struct bytes bytes)
{
    jit_index_add(&((struct replay *)context)->modules->jit, piece, bytes);
}

static void on_thread(void *context, struct decoded_thread *thread)
{
    struct replay *replay = context;
    struct profile *profile = replay->profile;
    const struct decoded_process *process = thread->process;
    uint64_t key = (uint64_t)thread->id << 32 | process->id;
    if (!map_get(&replay->processes, process->id)) {
        vector_push(&profile->processes,
                    (struct profile_process){process->pid, profile_text(profile, process->name)});
        map_put(&replay->processes, process->id, profile->processes.count);
    }
    if (!map_get(&replay->threads, key)) {
        vector_push(&profile->threads,
                    (struct profile_thread){
                        .process = (uint32_t)map_get(&replay->processes, process->id) - 1,
                        .tid = thread->tid,
                        .serial = thread->id,
                        .start_ns = thread->start_ns});
        map_put(&replay->threads, key, profile->threads.count);
    }
    thread->handle = (uint32_t)map_get(&replay->threads, key) - 1;
    map_put(&replay->last_rows, thread->id, thread->handle + UINT64_C(1));
    profile->threads.items[thread->handle].name = profile_text(profile, thread->name);
}

static void on_thread_end(void *context, uint32_t id, uint64_t time_ns)
{
    struct replay *replay = context;
    uint64_t row = map_get(&replay->last_rows, id);
    if (row)
        replay->profile->threads.items[row - 1].end_ns = time_ns;
}

static uint32_t location_of(struct replay *replay, struct code_site *site)
{
    if (!site->handle && site->generated)
        site->handle = jit_location(replay->modules, site);
    /* A return address may be the next line's first byte; a signal's trampoline is no call's. */
    if (!site->handle)
        site->handle = builder_location(
            replay->builder, module_set_reach(replay->modules, site->module)->row,
            site->file_offset -
                (site->follows_call && !site->rule.is_signal_frame && site->file_offset));
    return site->handle;
}

static uint32_t intern_sites(struct replay *replay, uint32_t root)
{
    size_t count = replay->sites.count,
           shared = root == replay->path_root ? replay->path_locations.count : 0;
    vector_resize(&replay->path_locations, count);
    vector_resize(&replay->path_stacks, count);
    replay->path_root = root;
    uint32_t stack = root;
    for (size_t depth = 0; depth < count; depth++) {
        uint32_t location = location_of(replay, replay->sites.items[count - 1 - depth]);
        if (depth >= shared || replay->path_locations.items[depth] != location) {
            shared = 0;
            replay->path_locations.items[depth] = location;
            replay->path_stacks.items[depth] = builder_stack(replay->builder, stack, location);
        }
        stack = replay->path_stacks.items[depth];
    }
    return stack;
}

static uint32_t take_stack(struct replay *replay, const struct decoded_thread *thread,
                           const struct address_space *kernel, const struct stack *stack,
                           enum unwind_stop *stop)
{
    replay->sites.count = 0;
    unwind_chain(replay->unwinder, kernel, stack->kernel, &replay->sites);
    *stop = stack->is_cut ? STOP_NOT_COLLECTED : STOP_WHOLE;
    if (stack->snapshot)
        *stop = unwind_stack(replay->unwinder, &thread->process->space, stack->snapshot,
                             &replay->sites);
    else if (thread)
        unwind_chain(replay->unwinder, &thread->process->space, stack->user, &replay->sites);
    const char *marker = unwind_stop_is_cut(*stop) ? STACK_CUT_NAME : UNWIND_FAILED_NAME;
    return intern_sites(replay,
                        *stop == STOP_WHOLE ? 0 : builder_marker_stack(replay->builder, marker));
}

static uint32_t module_row_of(const struct replay *replay, const struct code_site *site)
{
    return replay->profile->locations.items[site->handle].module;
}

static void count_stop(struct replay *replay, enum unwind_stop stop)
{
    struct profile *profile = replay->profile;
    bool has_culprit = stop != STOP_WHOLE && !unwind_stop_is_cut(stop) && replay->sites.count;
    uint32_t module = has_culprit ? module_row_of(replay, *vector_last(&replay->sites)) : 0;
    uint64_t key = (uint64_t)module << 32 | stop;
    if (!map_get(&replay->stops, key)) {
        vector_push(&profile->stops, (struct profile_stop){stop, module, 0});
        map_put(&replay->stops, key, profile->stops.count);
    }
    profile->stops.items[map_get(&replay->stops, key) - 1].samples++;
}

/* A guess that led nowhere is counted as the stop that it caused. */
static void count_guesses(struct replay *replay)
{
    replay->guessed_modules.count = 0;
    for (size_t depth = 0; depth + 1 < replay->sites.count; depth++) {
        if (!replay->sites.items[depth]->rule.is_guess)
            continue;
        uint32_t module = module_row_of(replay, replay->sites.items[depth]);
        bool is_new = true;
        FOR_EACH (counted, &replay->guessed_modules)
            is_new &= *counted != module;
        if (is_new) {
            vector_push(&replay->guessed_modules, module);
            replay->profile->modules.items[module].guessed_samples++;
        }
    }
}

static void on_sample(void *context, const struct decoded_thread *thread,
                      const struct address_space *kernel, const struct sample *sample)
{
    struct replay *replay = context;
    enum unwind_stop stop;
    jit_index_focus(&replay->modules->jit, thread, &sample->stack, sample->time_ns);
    uint32_t stack = take_stack(replay, thread, kernel, &sample->stack, &stop);
    count_stop(replay, stop);
    count_guesses(replay);
    waits_note_sample(replay->waits, thread, stack);
    reach_time(replay, sample->time_ns);
    size_t first_row = replay->profile->samples.count;
    for (size_t i = 0; i < sample->value_count; i++)
        if (sample->values[i].event < replay->profile->events.count)
            vector_push(&replay->profile->samples,
                        (struct profile_sample){sample->time_ns, sample->values[i].value,
                                                thread->handle, stack, sample->cpu,
                                                (uint16_t)sample->values[i].event,
                                                replay->profile->samples.count > first_row});
}

static void on_interval(void *context, const struct decoded_thread *thread,
                        const struct address_space *kernel, const struct interval *interval)
{
    struct replay *replay = context;
    struct profile *profile = replay->profile;
    reach_time(replay, interval->start_ns + interval->duration_ns);
    /* A pause is written in pieces, so that a run which is cut off still has most of it. */
    for (size_t i = profile->intervals.count; interval->kind == INTERVAL_PAUSE && i--;) {
        struct profile_interval *last = &profile->intervals.items[i];
        if (last->kind != INTERVAL_PAUSE)
            continue;
        if (last->start_ns + last->duration_ns != interval->start_ns)
            break;
        last->duration_ns += interval->duration_ns;
        return;
    }
    enum unwind_stop stop;
    jit_index_focus(&replay->modules->jit, thread, &interval->stack, interval->start_ns);
    uint32_t stack = take_stack(replay, thread, kernel, &interval->stack, &stop);
    bool was_searched =
        stop != STOP_WHOLE && interval->call.flags & CALL_WAS_POLLED && interval->stack.snapshot &&
        search_for_callers(&(struct caller_search){replay->unwinder, replay->modules,
                                                   &thread->process->space,
                                                   interval->stack.snapshot, &replay->sites});
    if (was_searched)
        stack = intern_sites(replay, 0);
    if (waits_take(replay->waits, thread, interval, stack, was_searched))
        return;

    vector_push(&profile->intervals,
                (struct profile_interval){interval->kind, thread ? thread->handle : NO_THREAD,
                                          stack, interval->start_ns, interval->duration_ns,
                                          interval->object, profile_text(profile, interval->name),
                                          .object_name = ""});
}

static void on_count(void *context, uint64_t time_ns, const struct event_count *count)
{
    struct replay *replay = context;
    reach_time(replay, time_ns);
    if (count->event >= replay->profile->events.count)
        return;
    struct profile_event *event = &replay->profile->events.items[count->event];
    event->counted += count->value;
    event->enabled_ns += count->enabled_ns;
    event->running_ns += count->running_ns;
}

static void on_loss(void *context, uint64_t time_ns, uint32_t cause, uint64_t count)
{
    (void)time_ns;
    /* A cause that a later version adds is still a loss. */
    ((struct replay *)context)
        ->profile->run.losses[cause < LOSS_CAUSE_COUNT ? cause : LOSS_RING_FULL] += count;
}

static void on_end(void *context, uint64_t time_ns, const struct run_end *end)
{
    struct profile_run *run = &((struct replay *)context)->profile->run;
    run->has_end = true;
    run->end = *end;
    run->end_ns = MAX(time_ns, run->start_ns);
}

static void replay_cleanup(struct replay *replay)
{
    unwinder_free(replay->unwinder);
    map_cleanup(&replay->processes);
    map_cleanup(&replay->threads);
    map_cleanup(&replay->last_rows);
    map_cleanup(&replay->stops);
    vector_free(&replay->sites);
    vector_free(&replay->path_locations);
    vector_free(&replay->path_stacks);
    vector_free(&replay->guessed_modules);
}

struct error *replay_capture(const char *path, struct module_set *modules, struct waits *waits)
{
    static const struct stream_listener modules_only = {
        .module = on_module, .code_file = on_code_file, .module_name = on_module_name};
    static const struct stream_listener all_else = {
        .epoch = on_epoch,
        .property = on_property,
        .notice = on_notice,
        .event = on_event,
        .thread = on_thread,
        .thread_end = on_thread_end,
        .sample = on_sample,
        .interval = on_interval,
        .count = on_count,
        .loss = on_loss,
        .end = on_end,
    };
    struct profile *profile = modules->builder->profile;
    SCOPED(replay)
    struct replay replay = {.modules = modules,
                            .builder = modules->builder,
                            .profile = profile,
                            .waits = waits,

                            .unwinder = unwinder_new(module_set_for_unwinding, modules)};
    struct capture_health health;
    /* First, because the hash of a file without a build id comes after its first samples. */
    TRY(capture_read(path, &modules_only, &replay, &health));
    jit_index_read(&modules->jit, replay.unwinder);
    TRY(capture_read(path, &all_else, &replay, &health));
    jit_index_add_notices(&modules->jit, profile);
    if (!replay.has_epoch)
        return error_new("%s has no readable samples: %s", path,
                         health.size ? "it is damaged, or cut off before the end of its first chunk"
                                     : "the run ended before it wrote any");
    struct profile_run *run = &profile->run;
    if (!text_to_u64(profile_property(profile, "received_bytes"), &run->received_bytes))
        run->received_bytes = health.raw_size;
    run->capture_size = health.size;
    run->damaged_bytes = health.damaged_bytes;
    run->cut_bytes = health.cut_bytes;
    run->unusable_chunks =
        health.missing_chunks + health.decoded.skipped_chunks + health.decoded.malformed_records;
    return NULL;
}
