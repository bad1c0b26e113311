/* The values of grouping keys, in forms that are the same in every run. */
#include "query/keys.h"
#include "query/matching.h"
#include "symbols/source_finder.h"

#include <ctype.h>

/* What is known of the files of one base name. The rest of the number counts directories. */
enum { LACKS_TEXT = 1, LACKS_FUNCTION_LINE = 2, ONE_DIRECTORY = 4 };

static uint64_t text_id(struct matching *matching, const char *text)
{
    return text ? (uintptr_t)string_pool_intern(&matching->names, text) : 0;
}

/* The file's name, with that many of the directories above it. */
static const char *path_tail(const char *path, uint64_t directories)
{
    const char *tail = path_base_name(path);
    for (; directories && tail > path; directories--)
        for (tail--; tail > path && !strchr("/\\", tail[-1]);)
            tail--;
    return tail;
}

static void survey_run(struct matching *matching, const struct view *view)
{
    const struct profile *profile = view->profile;
    SCOPED(heap) bool *is_seen = xcalloc(profile->frames.count + 1, sizeof *is_seen);
    SCOPED(heap) bool *is_listed = xcalloc(profile->files.count + 1, sizeof *is_listed);
    SCOPED(hash_index) struct hash_index by_name = {0};
    FOR_EACH (tally, &view->tallies) {
        struct key_facts facts = key_facts_of(profile, tally);
        if (!facts.source_path || is_seen[tally->frame])
            continue;
        is_seen[tally->frame] = true;
        const struct profile_file *file = &profile->files.items[facts.frame->file];
        uint64_t name = text_id(matching, path_base_name(file->path));
        uint64_t known = map_get(&matching->files, name);
        known |= !file->packed_text.size || file->state == SOURCE_EDITED ? LACKS_TEXT : 0;
        known |= facts.function->line ? 0 : LACKS_FUNCTION_LINE;
        FOR_EACH_MATCH (match, &by_name, hash_u64(name)) {
            const char *other = profile->files.items[match.id].path;
            while (!text_equal(other, file->path) &&
                   text_equal(path_tail(other, known / ONE_DIRECTORY),
                              path_tail(file->path, known / ONE_DIRECTORY)))
                known += ONE_DIRECTORY;
        }
        if (!is_listed[facts.frame->file])
            hash_index_add(&by_name, hash_u64(name), facts.frame->file);
        is_listed[facts.frame->file] = true;
        map_put(&matching->files, name, known);
    }
}

void matching_survey_files(const struct comparison *comparison)
{
    FOR_EACH (run, &comparison->runs)
        survey_run(comparison->matching, &run->view);
}

/* Builds stand in different places, so directories count only where they tell two files apart. */
static uint64_t file_id(struct matching *matching, const char *path, uint64_t *known)
{
    *known = map_get(&matching->files, text_id(matching, path_base_name(path)));
    return text_id(matching, path_tail(path, *known / ONE_DIRECTORY));
}

static uint64_t hash_without_spaces(const char *text)
{
    uint64_t hash = 0;
    for (; *text; text++)
        hash = isspace((unsigned char)*text) ? hash : hash_pair(hash, (uint8_t)*text);
    return hash;
}

/* By its text, and by how many lines of the function had that text before. */
static uint64_t line_text_id(const struct source_text *text, uint32_t first, uint32_t line)
{
    uint64_t hash = hash_without_spaces(source_text_line(text, line)), earlier = 0;
    for (uint32_t other = first; other < line; other++)
        earlier += hash_without_spaces(source_text_line(text, other)) == hash;
    return hash_pair(hash, earlier);
}

static uint64_t line_id(struct matching *matching, struct run_matches *matches,
                        const struct key_facts *facts)
{
    uint64_t function = matches->functions[facts->frame->function], known;
    uint32_t line = facts->frame->line;
    if (!facts->source_path || !line)
        return function;
    uint64_t place = hash_pair(function, file_id(matching, facts->source_path, &known));
    const struct profile_file *files = matches->sources.profile->files.items;
    bool is_in_function = !(known & LACKS_FUNCTION_LINE) && facts->function->line <= line &&
                          files[facts->function->file].path == facts->source_path;
    uint32_t first = is_in_function ? facts->function->line : 1;
    const struct source_text *text =
        known & LACKS_TEXT ? NULL : source_shelf_take(&matches->sources, facts->frame->file);
    return hash_pair(place, text && source_text_line(text, line) ? line_text_id(text, first, line)
                                                                 : line - first);
}

/* A program that was renamed gives its new name to its process and its threads. */
static uint64_t task_name_id(struct matching *matching, const struct run_matches *matches,
                             const char *name)
{
    const struct profile *profile = matches->sources.profile;
    for (size_t own = 1; own < profile->modules.count; own++)
        if (matches->modules[own] && process_is_named_after(name, &profile->modules.items[own]))
            return matches->modules[own];
    return text_id(matching, name);
}

static uint64_t address_id(const struct matching *matching, const struct run_matches *matches,
                           const struct key_facts *facts, uint32_t frame)
{
    const struct profile *profile = matches->sources.profile;
    uint32_t module = matches->modules[facts->location->module];
    if (!matching->modules.items[module].has_many_builds)
        return hash_pair(module, facts->location->address);
    uint32_t outer = profile->frames.items[profile_outer_frame(profile, frame)].function;
    return hash_pair(~(uint64_t)matches->functions[outer],
                     facts->location->address - profile->functions.items[outer].address);
}

const char *matched_wait_object(const char *object)
{
    return !object                               ? NULL
           : text_starts_with(object, "0x")      ? "[unnamed]"
           : text_starts_with(object, "thread ") ? "[thread]"
                                                 : object;
}

static uint64_t find_id(struct matching *matching, struct run_matches *matches,
                        const struct tally *tally, enum group_key key)
{
    const struct profile *profile = matches->sources.profile;
    struct key_facts facts = key_facts_of(profile, tally);
    uint64_t known;
    switch (key) {
    case KEY_FUNCTION:
        return matches->functions[facts.frame->function];
    case KEY_MODULE:
        return matches->modules[facts.location->module];
    case KEY_PROCESS:
        return task_name_id(matching, matches, facts.process->name);
    case KEY_THREAD:
        return hash_pair(task_name_id(matching, matches, facts.process->name),
                         task_name_id(matching, matches, facts.thread->name));
    case KEY_CPU:
        return tally->cpu;
    case KEY_SOURCE_FILE:
        return facts.source_path ? file_id(matching, facts.source_path, &known)
                                 : matches->modules[facts.location->module];
    case KEY_SOURCE_LINE:
        return line_id(matching, matches, &facts);
    case KEY_ADDRESS:
        return address_id(matching, matches, &facts, tally->frame);
    case KEY_WAIT_KIND:
        return text_id(matching, facts.wait_kind);
    case KEY_WAIT_OBJECT:
        return text_id(matching, matched_wait_object(facts.wait_object));
    case KEY_WAKER:
        return matches->functions[profile->frames.items[tally->waker_frame].function];
    default:
        return text_id(matching, tally->task);
    }
}

uint64_t matched_key_id(const struct comparison *comparison, const struct compared_run *run,
                        const struct tally *tally, enum group_key key)
{
    struct matching *matching = comparison->matching;
    struct run_matches *matches = &matching->runs.items[run - comparison->runs.items];
    if (key != KEY_SOURCE_LINE && !(KEYS_OF_THREADS >> key & 1))
        return find_id(matching, matches, tally, key);
    uint64_t own = key == KEY_SOURCE_LINE ? tally->frame : tally->thread;
    uint64_t known = map_get(&matches->by_key[key], own);
    if (!known)
        map_put(&matches->by_key[key], own, known = find_id(matching, matches, tally, key) + 1);
    return known;
}
