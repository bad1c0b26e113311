/*
 * Waits, from any view whatever its weight. A profile that is made by hand needs
 * profile_index_stalls first; result_profile sees to the others.
 */
#pragma once

#include "query/groups.h"

/* The waits of one line of a function for one object. Texts are borrowed from the profile. */
struct wait_row {
    uint64_t time_ns, count;
    const struct tally *tally; /* the heaviest: for key_facts_of, and its `site` */
    const char *kind, *object; /* the object is NULL if there is none */
    uint32_t function;
    uint32_t waker;    /* the function that ended most of this time; 0 if none is known */
    uint64_t waker_ns; /* how much */
    struct group group;
};

typedef VECTOR(struct wait_row) wait_rows;

/* Longest first. The view tells stacks apart. */
wait_rows wait_rows_of(const struct view *view);
/* The same by other keys. What they leave open is that of a row's heaviest tally. */
wait_rows wait_rows_by(const struct view *view, const enum group_key *keys, size_t key_count);

/* Such as "mutex table_lock in update_table (server.c:19)". */
NEVER_NULL char *wait_describe(const struct profile *profile, const struct tally *tally);

/* The lives of the threads that the view takes, within its time range and outside pauses. */
struct thread_time {
    uint64_t running_ns, preempted_ns, waiting_ns;
    uint64_t wait_count;
};

/* With a filter on anything but threads and time, the running time is the sampled CPU time. */
struct thread_time thread_time_of(const struct view *view);
/* For 0, 1, 2... threads running or ready to, the time that had so many. Empty without waits. */
u64_vector concurrency_histogram(const struct view *view);
