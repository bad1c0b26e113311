/*
 * The nameless files through which a launched program annotates its run. The collector makes them,
 * and the keeper holds them where the program can open them by way of /proc. So a program inherits
 * no descriptor, and nothing is stored on the target.
 */
#pragma once

#include "base/memory.h"

#define SONDE_DISABLE
#include <sonde.h>

/* The first two numbers are the suffixes of the protocol. */
enum { ANNOTATION_RING, ANNOTATION_BELL, ANNOTATION_LIBRARY, ANNOTATION_FILE_COUNT };

enum {
    ANNOTATION_CAPACITY = 1 << 15,
    ANNOTATION_RING_SIZE =
        sizeof(struct sonde_v1_ring) + ANNOTATION_CAPACITY * sizeof(struct sonde_v1_record),
};

struct annotation_files {
    size_t count; /* 0 if the target does not allow them */
    int fds[ANNOTATION_FILE_COUNT];
};

/* `is_for_other_user`: the program must then be unable to shrink the ring under the collector. */
void annotation_files_make(struct annotation_files *files, bool is_for_other_user);
void annotation_files_cleanup(struct annotation_files *files);

struct annotation_offer {
    char *link;           /* to be removed when the keeper ends; may be NULL */
    bool needs_lingering; /* the keeper's pid must stay taken while any descendant runs */
};

/* For the keeper: sets those variables of the environment that the user has not. */
struct annotation_offer annotation_files_offer(const struct annotation_files *files);
