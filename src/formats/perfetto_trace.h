/*
 * Writes the packets of a Perfetto trace, all on one sequence. Field numbers are those of
 * protos/perfetto/trace in Perfetto's source. Tracks and stacks are stated when first asked for,
 * so ask before the packet that names them is begun.
 */
#pragma once

#include "formats/protobuf.h"
#include "formats/protobuf_strings.h"
#include "query/walk.h"

#include <stdio.h>

enum packet_field {
    PACKET_TRACK_EVENT = 11,
    PACKET_INTERNED_DATA = 12,
    PACKET_DEFAULTS = 59,
    PACKET_TRACK_DESCRIPTOR = 60,
    PACKET_PERF_SAMPLE = 66,
};

struct perfetto_trace {
    FILE *file;
    const struct view *view;
    struct buffer packet; /* the contents of its one field of enum packet_field */
    uint64_t track_count;
    struct map last_rows, thread_tracks, process_tracks;
    struct map stacks, frames, mappings;
    struct string_table function_names, source_paths, mapping_paths;
};

struct perfetto_thread {
    uint32_t pid, tid;
    uint64_t track;
};

void perfetto_trace_open(struct perfetto_trace *trace, FILE *file, const struct view *view);
void perfetto_trace_cleanup(struct perfetto_trace *trace);
/* Writes `packet` and empties it. The defaults must come first. */
void perfetto_emit(struct perfetto_trace *trace, enum packet_field field, uint64_t time_ns);
struct perfetto_thread perfetto_thread(struct perfetto_trace *trace, uint32_t thread);
/* `parent` is 0 for a track of the whole run. */
uint64_t perfetto_add_track(struct perfetto_trace *trace, uint64_t parent, const char *name);

/* perfetto_stacks.c: the id of a callstack, or 0 for stack 0. */
uint64_t perfetto_stack(struct perfetto_trace *trace, uint32_t stack);
/* perfetto_slices.c */
void perfetto_write_slices(struct perfetto_trace *trace);
