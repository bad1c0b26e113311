/*
 * Reads the samples channel and tells a listener what it says. Nothing carries over from one
 * epoch to the next, so the listener hears of a thread or a module once in each that uses it.
 */
#pragma once

#include "stream/code_file.h"
#include "stream/module_name.h"
#include "stream/snapshot.h"

struct decoded_process {
    uint32_t id, pid;
    char *name;
    struct address_space space;
    u64_vector mapping_starts;
    size_t users;
};

struct decoded_thread {
    uint32_t id, tid;
    char *name;
    uint64_t start_ns;
    struct decoded_process *process;
    struct snapshot_history snapshot;
    uint32_t handle; /* the listener's own, kept for the epoch */
};

/* Every member may be NULL. Arguments are valid only during the call. */
struct stream_listener {
    void (*epoch)(void *context, uint64_t number, uint64_t time_ns);
    void (*property)(void *context, const char *key, const char *value);
    void (*notice)(void *context, const char *text);
    void (*event)(void *context, uint32_t id, const struct event_info *event);
    void (*module)(void *context, uint32_t id, const struct module_info *module);
    void (*thread)(void *context, struct decoded_thread *thread);
    void (*thread_end)(void *context, uint32_t id, uint64_t time_ns);
    /* Without these two, stacks are not decoded, which makes a pass far quicker. */
    void (*sample)(void *context, const struct decoded_thread *thread,
                   const struct address_space *kernel, const struct sample *sample);
    void (*interval)(void *context, const struct decoded_thread *thread,
                     const struct address_space *kernel, const struct interval *interval);
    void (*count)(void *context, uint64_t time_ns, const struct event_count *count);
    void (*loss)(void *context, uint64_t time_ns, uint32_t cause, uint64_t count);
    void (*end)(void *context, uint64_t time_ns, const struct run_end *end);
    void (*code_file)(void *context, const struct code_piece *piece, struct bytes bytes);
    void (*module_name)(void *context, const struct module_name *name);
};

struct decoder_totals {
    uint64_t samples;
    uint64_t clock_ns; /* in the samples of the first event that measures time */
    bool lacks_clock;  /* events have been stated, and none does */

    uint64_t skipped_chunks; /* intact, but after damage in their epoch */
    uint64_t malformed_records;
};

void decoder_totals_add(struct decoder_totals *sum, const struct decoder_totals *later);

struct decoder;

struct decoder *decoder_new(const struct stream_listener *listener, void *context);
void decoder_free(struct decoder *decoder);
DEFINE_CLEANUP(decoder, struct decoder *, decoder_free)

/*
 * Makes it read only facts: the records that are not about processes, threads, their mappings,
 * samples or intervals.
 */
void decoder_skim(struct decoder *decoder);
bool records_lack_facts(struct bytes records);

/* Malformed records cost the rest of their epoch. Only a newer format is an error. */
MUST_USE struct error *decoder_feed(struct decoder *decoder, struct bytes records,
                                    bool starts_epoch);
/* A chunk is missing here: skip to the next epoch. */
void decoder_note_gap(struct decoder *decoder);
const struct decoder_totals *decoder_totals(const struct decoder *decoder);
