/* What the detectors of findings share. */
#pragma once

#include "query/findings.h"

/* Fewer samples say little about where the time goes, and a smaller share is not worth a line. */
enum { FINDING_MIN_SAMPLES = 20, FINDING_MIN_PERCENT = 5 };

struct inquiry {
    const struct view *view;
    const struct summary *summary;
    uint64_t active_ns; /* elapsed, outside pauses */
    uint64_t busy_ns;   /* CPU time or, where no event measures it, the same as active_ns */
    finding_list *findings;
};

typedef void finding_detector(const struct inquiry *inquiry);

finding_detector find_in_code, find_in_metrics, find_in_waits, find_in_threads;

/* Takes the evidence's filter. The text follows the percentage. */
void finding_add(const struct inquiry *inquiry, struct finding finding, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* "`name`", shortened. */
NEVER_NULL char *finding_name(const struct profile *profile, uint32_t function);
/* "`update_table` (server.c:19)", or with its module where it has no line. */
NEVER_NULL char *finding_place(const struct profile *profile, uint32_t frame);
