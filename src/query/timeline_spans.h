/* Tasks and frames, laid out in rows for the timeline. No filter changes them, so they can be kept.
 */
#pragma once

#include "profile/profile.h"

enum { SPAN_DEPTH_LIMIT = 6 };

struct span {
    uint64_t start_ns, end_ns;
    const char *name; /* NULL for several of different names */
    uint64_t count;
};

typedef VECTOR(struct span) span_list;

/* The tasks of one thread at one depth, or the frames of one name, in order of their start. */
struct span_row {
    uint32_t thread; /* NO_THREAD for frames */
    uint32_t depth;
    span_list spans;
};

struct span_rows {
    bool is_made;
    VECTOR(struct span_row) rows;
    struct map by_place; /* from a thread and a depth to a row, plus one */
    bool hides_deeper_tasks;
};

/* Does nothing the second time. */
void span_rows_make(struct span_rows *rows, const struct profile *profile);
/* NULL if the thread has no task so deep. */
const struct span_row *span_rows_find(const struct span_rows *rows, uint32_t thread,
                                      uint32_t depth);
/* Those that touch the range. Neighbours that are shorter than `grain_ns` are joined. */
span_list spans_within(const struct span_row *row, uint64_t from_ns, uint64_t to_ns,
                       uint64_t grain_ns);
void span_rows_cleanup(struct span_rows *rows);
