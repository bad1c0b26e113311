#include "finalize/replay.h"

#include "finalize/replay_epoch.h"
#include "os/parallel.h"

/* Beyond this many readers, the one that is adding to the profile holds up the others. */
enum { EVENT_LIMIT = UINT16_MAX, READER_LIMIT = 8 };

struct replay {
    struct module_set *modules;
    struct profile *profile;
    bool has_epoch;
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

static void run_reader(void *team, size_t index)
{
    (void)index;
    replay_epochs(team);
}

struct error *replay_capture(const char *path, struct module_set *modules, struct waits *waits)
{
    static const struct stream_listener facts = {
        .epoch = on_epoch,
        .property = on_property,
        .notice = on_notice,
        .event = on_event,
        .module = on_module,
        .count = on_count,
        .loss = on_loss,
        .end = on_end,
        .code_file = on_code_file,
        .module_name = on_module_name,
    };
    struct profile *profile = modules->builder->profile;
    struct replay replay = {modules, .profile = profile};
    SCOPED(capture_file) struct capture_file file;
    TRY(capture_file_open(path, &file));
    /* First, because the hash of a file without a build id comes after its first samples. */
    TRY(capture_file_skim(&file, &facts, &replay));
    if (!replay.has_epoch)
        return error_new("%s has no readable samples: %s", path,
                         file.health.size
                             ? "it is damaged, or cut off before the end of its first chunk"
                             : "the run ended before it wrote any");
    SCOPED(replay_team) struct replay_team team;
    replay_team_open(&team, &file, modules, waits);
    /* The index of generated code follows one stack at a time, and the end has an epoch of its own.
     */
    size_t epochs = file.epoch_ends.count - (profile->run.has_end && file.epoch_ends.count > 1);
    size_t width = modules->jit.files.count ? 1 : parallel_width();
    team.reader_count = MIN(MIN(width, epochs), READER_LIMIT);
    parallel_for(team.reader_count, run_reader, &team);
    if (team.error)
        return TAKE(team.error);
    jit_index_add_notices(&modules->jit, profile);
    struct capture_health health = team.health;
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
