#include "query/reports.h"

const struct report_kind report_kinds[] = {
    {"summary", "The run, its hottest functions, and how far to trust them", .make = NULL},
    {"hotspots", "Cost by function, or by the keys of --group-by", report_hotspots,
     .takes_groups = true},
    {"top-down", "The call tree, from each thread's entry down", .make = report_top_down},
    {"callstacks", "Each hot function with the calls that led to it", .make = report_callstacks},
    {"gprof-cc", "Each function with its callers and callees", .make = report_gprof_cc},
    {"modules", "Each binary, its symbols, and where they were looked for", .make = report_modules},
    {"source", "A function's cost by line", report_source, .lists_function = true},
    {"assembly", "A function's cost by instruction", report_assembly, .lists_function = true},
    {0},
};
