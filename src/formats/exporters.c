#include "formats/exporters.h"

const struct exporter exporters[] = {
    {"folded", "A line for each stack, as flame graph tools read it", "folded",
     "text/plain; charset=utf-8", .write = folded_write},
    {"firefox", "Threads, times and markers for the Firefox Profiler", "firefox.json",
     "application/json", .write = firefox_write},
    {"speedscope", "Each thread's stacks in time order, for speedscope", "speedscope.json",
     "application/json", .write = speedscope_write},
    {"pprof", "Every event, with labels, for pprof, Pyroscope and Parca", "pb.gz",
     "application/gzip", .write = pprof_write, BY_EVERYTHING, .is_binary = true},
    {"perfetto", "A timeline of samples, tasks and waits for ui.perfetto.dev", "pftrace",
     "application/octet-stream", .write = perfetto_write, .is_binary = true},
    {"flamegraph", "A flame graph to zoom and search in any browser", "svg", "image/svg+xml",
     .write = flamegraph_write},
    {"html", "One offline page: summary, hotspots, flame graph and hot source", "html",
     "text/html; charset=utf-8", .write = html_write},
    {0},
};
