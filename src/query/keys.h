/* What each grouping key means for a tally. */
#pragma once

#include "query/view.h"

/* The rows of the profile that a tally refers to. */
struct key_facts {
    const struct profile_location *location;
    const struct profile_module *module;
    const struct profile_frame *frame;
    const struct profile_function *function;
    const char *source_path; /* NULL if unknown */
    const struct profile_thread *thread;
    const struct profile_process *process;
    /* Each is NULL where there is none. */
    const char *wait_kind, *wait_object;
    const struct profile_function *waker;
};

struct key_facts key_facts_of(const struct profile *profile, const struct tally *tally);
/* Equal for the tallies of one group, and meaningless otherwise. */
uint64_t key_id(const struct profile *profile, const struct tally *tally, enum group_key key);
bool key_matches(const struct profile *profile, const struct tally *tally, enum group_key key,
                 const char *value);
/* A function goes by its whole name, and by that name without parameters. */
bool function_is_called(const struct profile_function *function, const char *name);
