/*
 * Writes the samples channel. Threads, mappings and modules are stated when an epoch first uses
 * them, so each epoch decodes alone and says nothing about what it does not need.
 */
#pragma once

#include "stream/tasks.h"

struct encoder;

/* Receives the payload of each chunk. */
typedef void encoder_sink(void *context, struct bytes records, bool starts_epoch);

struct encoder *encoder_new(const char *os, const char *clock, encoder_sink *sink, void *context);
void encoder_free(struct encoder *encoder);
DEFINE_CLEANUP(encoder, struct encoder *, encoder_free)

struct tasks *encoder_tasks(struct encoder *encoder);

/* These three are repeated in every epoch. Events are numbered from 0. */
void encoder_property(struct encoder *encoder, const char *key, const char *value);
uint32_t encoder_add_event(struct encoder *encoder, const struct event_info *event);
/* A warning for the user. The same text is kept only once. */
void encoder_notice(struct encoder *encoder, const char *format, ...) PRINTF_LIKE(2, 3);

/* Takes over the module's contents. Modules are numbered from 0. */
uint32_t encoder_add_module(struct encoder *encoder, struct module_info *module);
size_t encoder_module_count(const struct encoder *encoder);
const struct module_info *encoder_module(const struct encoder *encoder, uint32_t id);
/* For an identity that takes time to compute. */
void encoder_identify_module(struct encoder *encoder, uint32_t id, const struct identity *identity);
/* Whether any epoch so far has needed the module. */
bool encoder_module_is_used(const struct encoder *encoder, uint32_t id);

/* States a thread that is new, or whose name or process has changed. */
void encoder_announce_thread(struct encoder *encoder, struct thread *thread);
/* Frees what is remembered of its stack; its next snapshot, if it has one, goes whole. */
void encoder_forget_snapshot(struct encoder *encoder, struct thread *thread);
/* Removes the thread from the tasks. */
void encoder_end_thread(struct encoder *encoder, struct thread *thread, uint64_t time_ns);
/* The thread has started another program, in a process with no mappings yet. */
void encoder_exec(struct encoder *encoder, struct thread *thread, const char *name);

void encoder_sample(struct encoder *encoder, struct thread *thread, const struct sample *sample);
/* `thread` is NULL for an interval of the whole run. */
void encoder_interval(struct encoder *encoder, struct thread *thread,
                      const struct interval *interval);
void encoder_count(struct encoder *encoder, uint64_t time_ns, const struct event_count *count);
void encoder_loss(struct encoder *encoder, uint64_t time_ns, enum loss_cause cause, uint64_t count);

/* A record that depends on no other. Empties the body. */
void encoder_record(struct encoder *encoder, enum record_tag tag, struct buffer *body);

void encoder_flush(struct encoder *encoder);
/* Flushes; the next record opens an epoch. */
void encoder_end_epoch(struct encoder *encoder, uint64_t time_ns);
/* Writes the end in an epoch of its own, where damage to the samples cannot hide it. */
void encoder_end_run(struct encoder *encoder, uint64_t time_ns, const struct run_end *end);
