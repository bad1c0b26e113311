/* What the formats of other tools' viewers say alike about a view. */
#pragma once

#include "formats/exporters.h"
#include "formats/spelling.h"
#include "query/walk.h"

const char *viewer_event_name(const struct view *view);
/* UNIT_COUNT for a unit that this version does not know. */
enum event_unit viewer_unit(const struct view *view);
/* An amount of the view's event, with its unit. */
struct figure viewer_figure(const struct view *view, uint64_t weight);
/* Such as "12.5%", and never 0.0% for something. */
struct figure viewer_share(uint64_t part, uint64_t whole);
/* The options that chose the samples and their stacks, as typed; "" if there were none. */
NEVER_NULL char *viewer_options(const struct view *view);
/* The result, its program and the event, and whether it is partial or filtered. */
NEVER_NULL char *viewer_title(const struct export_source *source);
/* "worker (12) in app (10)". For NO_THREAD, or a profile without threads, "all threads". */
NEVER_NULL char *viewer_thread_title(const struct profile *profile, uint32_t thread);
/* A viewer draws a time axis even for samples that have no times. */
void viewer_warn_of_order(const struct export_source *source);
