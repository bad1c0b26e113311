/* Puts events on every thread of a running process and its descendants, without stopping any. */
#pragma once

#include "collector/perf_watches.h"
#include "collector/subject.h"

struct perf_attach {
    const struct subject *subject;
    struct perf_watches *watches;
    struct perf_buffers *buffers;
    struct perf_parser *parser;
    struct map tried; /* tids */
};

MUST_USE struct error *perf_attach_start(struct perf_attach *attach);
/*
 * Call it a moment later. A thread that was half made when its creator got its events has none,
 * and was not yet listed.
 */
void perf_attach_finish(struct perf_attach *attach);
void perf_attach_cleanup(struct perf_attach *attach);
