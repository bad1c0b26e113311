/* The formats that a view can be written in, for other tools. */
#pragma once

#include "query/view.h"
#include "query/warnings.h"

#include <stdio.h>

struct export_source {
    const struct view *view; /* with the exporter's detail */
    const char *result_directory;
    /* The result's. An exporter adds what its format cannot show. */
    warning_list *warnings;
};

/* The caller checks the stream for errors, and discards what a failed writer wrote. */
typedef struct error *export_writer(FILE *out, const struct export_source *source);

struct exporter {
    const char *name, *summary;
    const char *extension; /* without its first dot */
    const char *media_type;
    export_writer *write;
    enum view_detail detail;
    bool is_binary; /* never written to a terminal */
};

/* Ends with a row whose name is NULL. */
extern const struct exporter exporters[];

MUST_USE export_writer folded_write, firefox_write, speedscope_write, pprof_write, perfetto_write,
    flamegraph_write, html_write;
