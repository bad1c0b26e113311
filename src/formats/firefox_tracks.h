/* The samples and the markers of a Firefox profile's threads. */
#pragma once

#include "formats/firefox_tables.h"

#include <jansson.h>

struct firefox_marker {
    const struct marker_kind *kind;
    const char *name;
    uint64_t start_ns, end_ns;
    const struct moment *stall; /* NULL for an annotation */
};

/* A thread, or the whole run, which has only markers. */
struct firefox_track {
    uint32_t thread;
    struct thread_moments moments;
    uint64_t weight;
    VECTOR(struct firefox_marker) markers;
};

/* Only those with something to show, but at least one. */
struct firefox_tracks {
    VECTOR(struct firefox_track) list;
    moment_list moments, stalls;
};

void firefox_tracks_open(struct firefox_tracks *tracks, const struct view *view);
void firefox_tracks_cleanup(struct firefox_tracks *tracks);

/* The member "markers", and what describes their payloads. */
void firefox_write_markers(FILE *out, struct firefox_tables *tables,
                           const struct firefox_track *track);
json_t *firefox_marker_schemas(void);
