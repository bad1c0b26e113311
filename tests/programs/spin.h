/* Ways to burn a known amount of CPU time at a known place. */
#pragma once

#include <time.h>

/* Keeps a function a frame of its own, under its own name. */
#ifdef __clang__
#define FRAME __attribute__((noinline, disable_tail_calls))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

/* A macro, so that every instruction belongs to the line that uses it. */
#define SPIN(count)                                                                                \
    for (unsigned long spin_left = (count), spin_value = 1; spin_left; spin_left--) {              \
        spin_value = spin_value * 2654435761u + spin_left;                                         \
        __asm__ volatile("" : "+r"(spin_value));                                                   \
    }

/*
 * Counts CPU time, not elapsed time, so that a busy machine changes no share. It counts from here:
 * on a busy emulator, starting the process can take longer than all of its work.
 */
#define FOR_SECONDS(seconds)                                                                       \
    for (double spin_end = thread_seconds() + (seconds); thread_seconds() < spin_end;)

#define SPIN_SECONDS(seconds)                                                                      \
    FOR_SECONDS (seconds)                                                                          \
    SPIN(1000000)

static inline double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
