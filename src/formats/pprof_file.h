/*
 * A profile.proto that is being imported. Its fields come in any order, so they are sorted by
 * number first. As with a reader, damage sticks: what cannot be read is empty, and the caller
 * checks once.
 */
#pragma once

#include "base/text.h"
#include "formats/made_profile.h"
#include "formats/pprof_fields.h"
#include "formats/protobuf.h"

/* The fields of a message that holds only numbers. */
struct pprof_numbers {
    uint64_t of[PPROF_FIELD_LIMIT];
};

struct pprof_file {
    struct made_profile made;
    struct pprof_numbers numbers;
    VECTOR(struct bytes) messages[PPROF_FIELD_LIMIT];
    u64_vector comments;
    string_list strings;
    struct map by_id[PPROF_FIELD_LIMIT]; /* of `messages`, plus one */
    struct map locations;                /* from an id to the made location */
    struct map unplaced_names;           /* of the functions that somewhere lack a first line */
    const char *damage;                  /* the first that was found */
};

void pprof_file_open(struct pprof_file *file, struct bytes bytes);
void pprof_file_cleanup(struct pprof_file *file);
void pprof_check(struct pprof_file *file, bool is_sound, const char *damage);
struct pprof_numbers pprof_numbers(struct pprof_file *file, struct bytes message);
NEVER_NULL const char *pprof_string(struct pprof_file *file, uint64_t index);
/* The made stack of a sample's location ids. */
uint32_t pprof_stack(struct pprof_file *file, const u64_vector *locations);
