#include "formats/made_profile.h"

#include "profile/lacks.h"
#include "profile/limits.h"
#include "profile/store.h"
#include "result/result.h"
#include "symbols/demangle.h"

enum { EVENT_LIMIT = UINT16_MAX };

static bool is_given(const char *text)
{
    return text && *text;
}

static void note(struct made_profile *made, enum lack lack, bool is_carried)
{
    made->carried |= (uint32_t)is_carried << lack;
}

void made_profile_open(struct made_profile *made, const char *format)
{
    *made = (struct made_profile){0};
    builder_open(&made->builder);
    profile_set_property(made->builder.profile, "analysis", "import");
    profile_set_property(made->builder.profile, "imported_format", format);
}

void made_profile_cleanup(struct made_profile *made)
{
    builder_cleanup(&made->builder);
    hash_index_cleanup(&made->modules);
    hash_index_cleanup(&made->locations);
    hash_index_cleanup(&made->processes);
    hash_index_cleanup(&made->threads);
}

uint32_t made_event(struct made_profile *made, const char *name, enum event_unit unit,
                    uint64_t period)
{
    struct profile *profile = made->builder.profile;
    name = profile_text(profile, name);
    FOR_EACH (event, &profile->events)
        if (event->name == name && event->unit == unit)
            return (uint32_t)(event - profile->events.items);
    if (profile->events.count < EVENT_LIMIT)
        vector_push(&profile->events, (struct profile_event){name, unit, .period = period});
    else
        made->overflows = true;
    return (uint32_t)profile->events.count - 1;
}

static enum module_kind kind_of_module(const char *name)
{
    if (text_starts_with(name, "[kernel") || text_starts_with(name, "vmlinux") ||
        text_has_word("kernel genunix unix mach_kernel ntoskrnl.exe", name))
        return MODULE_KERNEL;
    if (text_ends_with(name, ".ko") || text_ends_with(name, ".sys"))
        return MODULE_DRIVER;
    return text_equal(name, "[vdso]") ? MODULE_MEMORY : MODULE_FILE;
}

uint32_t made_module(struct made_profile *made, const char *path, const char *build_id)
{
    struct profile *profile = made->builder.profile;
    if (!is_given(path))
        return 0;
    path = profile_text(profile, path);
    build_id = profile_text(profile, build_id);
    uint64_t hash = hash_pair((uintptr_t)path, (uintptr_t)build_id);
    FOR_EACH_MATCH (match, &made->modules, hash)
        if (profile->modules.items[match.id].path == path &&
            profile->modules.items[match.id].identity == build_id)
            return match.id;
    hash_index_add(&made->modules, hash, profile->modules.count);
    note(made, LACKS_MODULES, true);
    const char *name = *path_base_name(path) ? path_base_name(path) : path;
    return builder_module(&made->builder, (struct profile_module){name, path, build_id,
                                                                  .kind = kind_of_module(name)});
}

static uint32_t process_of(struct made_profile *made, uint32_t pid, const char *name)
{
    struct profile *profile = made->builder.profile;
    name = profile_text(profile, name);
    uint64_t hash = hash_pair(pid, (uintptr_t)name);
    FOR_EACH_MATCH (match, &made->processes, hash)
        if (profile->processes.items[match.id].pid == pid &&
            profile->processes.items[match.id].name == name)
            return match.id;
    hash_index_add(&made->processes, hash, profile->processes.count);
    vector_push(&profile->processes, (struct profile_process){pid, name});
    return (uint32_t)profile->processes.count - 1;
}

uint32_t made_thread(struct made_profile *made, struct made_thread thread)
{
    struct profile *profile = made->builder.profile;
    uint32_t process = process_of(made, thread.pid, thread.process);
    uint32_t id = (uint32_t)profile->threads.count, serial = id;
    const char *name = profile_text(profile, thread.name);
    uint64_t hash =
        thread.tid ? hash_pair(thread.pid, thread.tid) : hash_pair(process, (uintptr_t)name);
    FOR_EACH_MATCH (match, &made->threads, hash) {
        const struct profile_thread *known = &profile->threads.items[match.id];
        if (known->tid == thread.tid && known->process == process && known->name == name)
            return match.id;
        /* One thread under another name. */
        if (thread.tid && known->tid == thread.tid)
            serial = known->serial;
    }
    hash_index_add(&made->threads, hash, id);
    note(made, LACKS_THREADS, thread.pid || thread.tid || is_given(thread.process) || *name);
    vector_push(&profile->threads,
                (struct profile_thread){process, thread.tid, serial, .name = name});
    return id;
}

static char *name_of_frame(const char *function, const char *module)
{
    if (is_given(function))
        return demangle(function);
    return xasprintf(*module == '[' ? "%s" : "[%s]", *module ? module : "unknown");
}

static enum function_kind kind_of_function(const char *name)
{
    if (!is_given(name) || text_starts_with(name, "func@0x") || text_equal(name, "[unknown]"))
        return FUNCTION_UNNAMED;
    return text_equal(name, STACK_CUT_NAME) || text_equal(name, UNWIND_FAILED_NAME)
               ? FUNCTION_MARKER
               : FUNCTION_NAMED;
}

static uint32_t add_frame(struct made_profile *made, uint32_t module, uint32_t caller,
                          const struct made_frame *frame)
{
    struct builder *builder = &made->builder;
    struct profile_module *row = &builder->profile->modules.items[module];
    uint32_t file = is_given(frame->file)
                        ? builder_file(builder, (struct profile_file){module, .path = frame->file,
                                                                      .is_foreign = true})
                        : 0;
    SCOPED(heap) char *name = name_of_frame(frame->function, row->name);
    enum function_kind kind = kind_of_function(frame->function);
    /* Where only a line's file is known, that may be a header which the function includes. */
    uint32_t function = builder_function(
        builder, (struct profile_function){name, kind, module, frame->function_line ? file : 0,
                                           .line = frame->function_line});
    uint32_t symbols = file                     ? SYMBOLS_DEBUG_INFO
                       : kind == FUNCTION_NAMED ? SYMBOLS_TABLE
                                                : SYMBOLS_NONE;
    row->symbols = module ? MAX(row->symbols, symbols) : SYMBOLS_NONE;
    note(made, LACKS_LINES, file && frame->line);
    return builder_frame(builder, (struct profile_frame){caller, function, file, frame->line});
}

uint32_t made_location(struct made_profile *made, uint32_t module, uint64_t address,
                       const struct made_frame *frames, size_t frame_count)
{
    struct profile *profile = made->builder.profile;
    uint32_t frame = frame_count ? 0 : add_frame(made, module, 0, &(struct made_frame){0});
    while (frame_count)
        frame = add_frame(made, module, frame, &frames[--frame_count]);
    uint64_t hash = hash_pair(frame, address);
    FOR_EACH_MATCH (match, &made->locations, hash)
        if (profile->locations.items[match.id].frame == frame &&
            profile->locations.items[match.id].address == address)
            return match.id;
    hash_index_add(&made->locations, hash, profile->locations.count);
    note(made, LACKS_ADDRESSES, address);
    vector_push(&profile->locations, (struct profile_location){module, frame, address, address});
    return (uint32_t)profile->locations.count - 1;
}

uint32_t made_stack(struct made_profile *made, uint32_t caller, uint32_t location)
{
    note(made, LACKS_STACKS, caller);
    return builder_stack(&made->builder, caller, location);
}

uint32_t made_call(struct made_profile *made, uint32_t caller, const char *module,
                   const char *function)
{
    return made_stack(made, caller,
                      made_location(made, made_module(made, module, NULL), 0,
                                    &(struct made_frame){.function = function}, 1));
}

void made_add_sample(struct made_profile *made, struct made_sample sample)
{
    struct profile *profile = made->builder.profile;
    if (!profile->threads.count)
        made_thread(made, (struct made_thread){0});
    note(made, LACKS_TIME, sample.has_time);
    note(made, LACKS_CPUS, sample.has_cpu);
    note(made, LACKS_SAMPLE_COUNTS, sample.count);
    vector_push(&profile->samples,
                (struct profile_sample){sample.has_time ? sample.time_ns : UINT64_MAX, sample.value,
                                        sample.thread, sample.stack,
                                        sample.has_cpu ? sample.cpu : CPU_UNKNOWN,
                                        (uint16_t)sample.event, sample.continues});
    vector_push(&profile->repeats, (struct profile_repeat){sample.count ? sample.count - 1 : 0});
}

/* The run starts with its first sample, which is also where those without a time go. */
static void settle_times(struct made_profile *made)
{
    struct profile *profile = made->builder.profile;
    uint64_t first_ns = UINT64_MAX, end_ns = made->duration_ns;
    FOR_EACH (sample, &profile->samples)
        first_ns = MIN(first_ns, sample->time_ns);
    FOR_EACH (sample, &profile->samples) {
        sample->time_ns = sample->time_ns == UINT64_MAX ? 0 : sample->time_ns - first_ns;
        end_ns = MAX(end_ns, first_ns == UINT64_MAX ? 0 : sample->time_ns + 1);
    }
    profile->run.end_ns = end_ns;
    profile->run.has_end = true;
}

static bool add_within_limit(uint64_t *sum, uint64_t more)
{
    return !__builtin_add_overflow(*sum, more, sum) && *sum <= INT64_MAX;
}

static struct error *settle_events(struct made_profile *made)
{
    struct profile *profile = made->builder.profile;
    SCOPED(heap)
    struct {
        uint64_t value, count;
    } *sums = xcalloc(profile->events.count, sizeof *sums);
    bool fits = !made->overflows, has_repeats = false;
    FOR_EACH (sample, &profile->samples) {
        uint64_t count = profile_sample_count(profile, sample);
        fits = fits && add_within_limit(&sums[sample->event].value, sample->value) &&
               add_within_limit(&sums[sample->event].count, count);
        has_repeats |= count > 1;
    }
    if (!fits)
        return error_new("it is damaged: its values add up to more than 2^63, or it has more than "
                         "%d events",
                         EVENT_LIMIT);
    for (size_t id = 0; id < profile->events.count; id++)
        if (!profile->events.items[id].period)
            profile->events.items[id].period = MAX(sums[id].value / MAX(sums[id].count, 1), 1);
    if (!has_repeats)
        vector_free(&profile->repeats);
    return NULL;
}

static void settle_lacks(struct made_profile *made)
{
    SCOPED(string_list) string_list keys = {0};
    for (enum lack lack = 0; lack < LACK_COUNT; lack++)
        if (!(made->carried >> lack & 1))
            string_list_add(&keys, lack_key(lack));
    SCOPED(heap) char *list = string_list_join(&keys, ",");
    profile_set_property(made->builder.profile, "lacks", list);
}

struct error *made_profile_save(struct made_profile *made, const char *directory)
{
    struct profile *profile = made->builder.profile;
    if (!profile->samples.count)
        return error_new("it has no samples; check that the program ran while it was recorded");
    TRY(profile_check_limits(profile));
    TRY(settle_events(made));
    settle_times(made);
    settle_lacks(made);
    SCOPED(result)
    struct result *result = result_new(directory, profile_property(profile, "analysis"), "");
    SCOPED(heap) char *path = result_path(result, PROFILE_NAME);
    TRY(profile_save(profile, path));
    result_set(result, "state", profile_is_complete(profile) ? "complete" : "partial");
    return result_save(result);
}
