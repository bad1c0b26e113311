/*
 * A view's stacks frame by frame, and its samples one by one, for what cannot be made of tallies
 * alone. Both honour the whole selection, and add up to what every report shows.
 */
#pragma once

#include "query/view.h"

struct shown_frame {
    uint32_t frame, location; /* the frames inlined at one address share their location */
    uint32_t inline_depth;    /* 0 for a function that was really called */
};

typedef VECTOR(struct shown_frame) shown_frame_list;

/*
 * Replaces the list by the frames that the view shows of a tally's or a moment's stack, the
 * outermost first. A stall's ends in its marker, such as [waiting: mutex]. Empty for stack 0.
 */
void view_list_frames(const struct view *view, uint32_t stack, shown_frame_list *frames);

/* A sample or a stall that carries some of the view's weight. */
struct moment {
    uint64_t time_ns;              /* when the sample was taken, or the stall began */
    uint64_t duration_ns;          /* of a stall, within the time range; 0 for a sample */
    uint64_t weight;               /* never 0 */
    const struct stall_site *site; /* NULL for a sample */
    uint32_t thread, stack, cpu;
};

typedef VECTOR(struct moment) moment_list;

/* Sorted by thread, then by time. Their weights add up to the view's total. */
void view_list_moments(const struct view *view, moment_list *moments);
/* The same for the stalls alone, whatever the view's weight; theirs is the time off the CPU. */
void view_list_stalls(const struct view *view, moment_list *moments);

/* A task, a frame, a mark or a pause, cut to the time range. */
struct shown_interval {
    uint32_t kind, thread;
    uint64_t start_ns, end_ns;
    const char *name;
};

typedef VECTOR(struct shown_interval) shown_interval_list;

/* Those of the threads that the view takes, and those of no thread. */
void view_list_annotations(const struct view *view, shown_interval_list *annotations);

/* The moments of one thread. */
struct thread_moments {
    const struct moment *items;
    size_t count;
};

/* Steps to the next thread that has moments; a zeroed `run` is before the first. */
bool moments_next_thread(const moment_list *moments, struct thread_moments *run);
uint64_t thread_moments_weight(struct thread_moments run);
