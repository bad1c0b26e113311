/*
 * Reads what a launched program says through sonde.h or the ITT API. The program can write anything
 * in the ring at any time, so each record is copied before it is judged, and nothing that the
 * collector relies on is kept there.
 */
#pragma once

#include "collector/annotation_files.h"
#include "collector/annotation_spans.h"
#include "collector/sampler.h"
#include "stream/link.h"

struct annotations {
    struct annotation_files files;
    struct sonde_v1_ring *ring; /* NULL unless it is open */
    struct annotation_spans spans;
    uint32_t tail, head, broken;
    uint64_t looked_ns;  /* when `head` was read */
    uint64_t stalled_ns; /* since when the record at the tail is unfinished, or 0 */
    bool is_awaited;     /* a thread waits for the tail to move */
    bool has_strangers;
};

/* Leaves them closed if the target does not allow them. All the functions accept that. */
void annotations_open(struct annotations *annotations, struct recorder *recorder,
                      bool is_for_other_user);
/* Adds what to wait for. Returns the longest time that the wait may take. */
uint64_t annotations_prepare(const struct annotations *annotations, poll_list *waits);
/* Notes how far the program has written. Then drain the sampler, so that its threads are known. */
void annotations_look(struct annotations *annotations);
/*
 * Records what was noted, up to the next command, for which it returns true. The program waits in
 * its call until the command was obeyed and a later call of this returns false.
 */
bool annotations_read(struct annotations *annotations, enum command *command);
/* After a last look: ends the tasks that are open, tells of losses, and lets the program go. */
void annotations_finish(struct annotations *annotations, uint64_t end_ns);
void annotations_cleanup(struct annotations *annotations);
