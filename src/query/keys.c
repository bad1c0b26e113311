#include "query/keys.h"

#include "profile/windows.h"
#include "symbols/demangle.h"

/* Keeps the ids of code without lines apart from those of files. */
#define WITHOUT_SOURCE (UINT64_C(1) << 63)

/* Inlined, it reads only the rows that its caller asks about. */
static inline __attribute__((always_inline)) struct key_facts
facts_of(const struct profile *profile, const struct tally *tally)
{
    struct key_facts facts = {.location = &profile->locations.items[tally->location],
                              .frame = &profile->frames.items[tally->frame],
                              .thread = &profile->threads.items[tally->thread]};
    facts.module = &profile->modules.items[facts.location->module];
    facts.function = &profile->functions.items[facts.frame->function];
    facts.source_path = facts.frame->file ? profile->files.items[facts.frame->file].path : NULL;
    facts.process = &profile->processes.items[facts.thread->process];
    if (tally->site) {
        facts.wait_kind = tally->site->kind;
        facts.wait_object = tally->site->object;
    }
    if (tally->waker_frame)
        facts.waker = &profile->functions.items[profile->frames.items[tally->waker_frame].function];
    return facts;
}

struct key_facts key_facts_of(const struct profile *profile, const struct tally *tally)
{
    return facts_of(profile, tally);
}

uint64_t key_id(const struct profile *profile, const struct tally *tally, enum group_key key)
{
    struct key_facts facts = facts_of(profile, tally);
    switch (key) {
    case KEY_FUNCTION:
        return facts.frame->function;
    case KEY_MODULE:
        return facts.location->module;
    case KEY_PROCESS:
        return facts.thread->process;
    case KEY_THREAD:
        return tally->thread;
    case KEY_CPU:
        return tally->cpu;
    case KEY_SOURCE_FILE:
        /* Texts are interned, so a header is one file in all the modules that include it. */
        return facts.source_path ? (uintptr_t)facts.source_path
                                 : WITHOUT_SOURCE | facts.location->module;
    case KEY_SOURCE_LINE:
        return facts.source_path && facts.frame->line
                   ? hash_pair((uintptr_t)facts.source_path, facts.frame->line) >> 1
                   : WITHOUT_SOURCE | facts.frame->function;
    case KEY_ADDRESS:
        return tally->location;
    case KEY_WAIT_KIND:
        return (uintptr_t)facts.wait_kind;
    case KEY_WAIT_OBJECT:
        return (uintptr_t)facts.wait_object;
    case KEY_WAKER:
        return profile->frames.items[tally->waker_frame].function;
    default:
        return (uintptr_t)tally->task;
    }
}

bool function_is_called(const struct profile_function *function, const char *name)
{
    if (text_equal(function->name, name))
        return true;
    SCOPED(heap)
    char *bare = strstr(function->name, name) ? name_without_parameters(function->name) : NULL;
    return bare && text_equal(bare, name);
}

static bool is_number(const char *text, uint64_t number)
{
    uint64_t parsed;
    return text_to_u64(text, &parsed) && parsed == number;
}

static bool path_ends_with(const char *path, const char *tail)
{
    if (path && path_is_windows(path))
        return windows_path_ends_with(path, tail);
    if (!path || !text_ends_with(path, tail))
        return false;
    size_t start = strlen(path) - strlen(tail);
    return !start || path[start - 1] == '/' || path[start - 1] == '\\';
}

/* "12" or "file.c:12". */
static bool is_line(const struct key_facts *facts, const char *value)
{
    const char *colon = strrchr(value, ':');
    SCOPED(heap) char *file = colon ? xstrndup(value, (size_t)(colon - value)) : NULL;
    return facts->frame->line && is_number(colon ? colon + 1 : value, facts->frame->line) &&
           (!file || path_ends_with(facts->source_path, file));
}

static bool is_address(const char *text, uint64_t address)
{
    char *end;
    return strtoull(text, &end, 16) == address && *text && !*end;
}

bool key_matches(const struct profile *profile, const struct tally *tally, enum group_key key,
                 const char *value)
{
    struct key_facts facts = key_facts_of(profile, tally);
    switch (key) {
    case KEY_FUNCTION:
        return function_is_called(facts.function, value);
    case KEY_MODULE:
        return text_equal(facts.module->name, value) || path_ends_with(facts.module->path, value);
    case KEY_PROCESS:
        return text_equal(facts.process->name, value) || is_number(value, facts.process->pid);
    case KEY_THREAD:
        return text_equal(facts.thread->name, value) || is_number(value, facts.thread->tid);
    case KEY_CPU:
        return is_number(value, tally->cpu);
    case KEY_SOURCE_FILE:
        return path_ends_with(facts.source_path, value);
    case KEY_SOURCE_LINE:
        return is_line(&facts, value);
    case KEY_ADDRESS:
        return is_address(value, facts.location->address);
    case KEY_WAIT_KIND:
        return facts.wait_kind && text_equal(facts.wait_kind, value);
    case KEY_WAIT_OBJECT:
        return text_equal(facts.wait_object ? facts.wait_object : "", value);
    case KEY_WAKER:
        return facts.waker ? function_is_called(facts.waker, value) : !*value;
    default:
        return text_equal(tally->task ? tally->task : "", value);
    }
}
