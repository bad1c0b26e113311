/*
 * What the runs of a comparison have in common: modules, functions, and the values of grouping
 * keys. Each gets an id that survives a rebuild and is the same in every run.
 */
#pragma once

#include "query/comparison.h"
#include "query/source_text.h"

struct matched_module {
    const char *name; /* as the last run has it */
    const struct profile_module *first;
    size_t last_run; /* the last that has it, plus one */
    bool has_many_builds;
    unsigned symbol_levels;               /* a bit for each enum symbol_level that some run has */
    bool is_notable, has_notable_unnamed; /* by their cost in some run */
    double least_unnamed, most_unnamed;   /* over the runs: the part of its cost without names */
};

struct matched_function {
    const char *name;
    uint32_t module;
};

struct run_matches {
    uint32_t *modules, *functions; /* by the profile's own ids */
    struct source_shelf sources;
    struct map by_key[KEY_COUNT]; /* ids that were slow to find */
};

/* Module 0 and function 0 mean "none". */
struct matching {
    struct string_pool names;
    VECTOR(struct matched_module) modules;
    VECTOR(struct matched_function) functions;
    VECTOR(struct run_matches) runs;
    struct map files; /* by interned base name; see matched_keys.c */
};

/* The runs' views are open. */
struct matching *matching_new(const struct comparison *comparison);
void matching_free(struct matching *matching);
/* A module that matters has debug information in only some runs, or NULL. */
const char *matching_uneven_module(const struct matching *matching);
/* Of code that could not be matched function by function. */
void matching_warn(const struct matching *matching, warning_list *warnings);

/* Without what a compiler adds to a copy of a function: ".isra.0", " [clone .cold]" and the like.
 */
NEVER_NULL char *name_without_clone_marks(const char *name);

/* NULL for module 0. */
const char *matching_module_name(const struct matching *matching, uint32_t module);

/* The kernel keeps this much of a program's name. */
enum { PROCESS_NAME_LIMIT = 15 };

bool process_is_named_after(const char *name, const struct profile_module *module);
/* Adds it to the comparison's selection, with the names that other runs have for the same. */
void matching_add_filter(struct comparison *comparison, const struct filter *filter);
/* Before matched_key_id is asked about source files or lines. */
void matching_survey_files(const struct comparison *comparison);
/* Equal for the tallies, of any runs, that belong in one row. */
uint64_t matched_key_id(const struct comparison *comparison, const struct compared_run *run,
                        const struct tally *tally, enum group_key key);
/* What was waited for, without the addresses and thread ids that differ from run to run. */
const char *matched_wait_object(const char *object);
