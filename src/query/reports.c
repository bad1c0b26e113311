#include "query/reports.h"

#include "query/arrange.h"
#include "query/carried.h"

const struct report_kind report_kinds[] = {
    {"summary", "The run, its hottest functions, and how far to trust them", report_top_functions,
     .is_summary = true, .row_limit = 10},
    {"hotspots", "Cost by function, or by the keys of --group-by", report_hotspots,
     .takes_groups = true},
    {"top-down", "The call tree, from each thread's entry down", report_top_down, .is_tree = true},
    {"callstacks", "Each hot function with the calls that led to it", report_callstacks,
     .is_tree = true},
    {"gprof-cc", "Each function with its callers and callees", .make = report_gprof_cc},
    {"hw-events", "Each event, CPI and top-down shares, by function or by the keys of --group-by",
     report_hw_events, .takes_groups = true},
    {"waits", "Who waits for what, where, and who ends the wait", report_waits,
     .takes_groups = true, .event = "wait-time",
     .text_keys = "function,source-line,wait-kind,wait-object"},
    {"tasks", "The tasks and frames that the program marked", .make = report_tasks},
    {"modules", "Each binary, its symbols, and where they were looked for", .make = report_modules},
    {"source", "A function's cost by line", report_source, .lists_function = true},
    {"assembly", "A function's cost by instruction", report_assembly, .lists_function = true},
    {0},
};

const struct report_kind *report_kind_named(const char *name)
{
    const struct report_kind *kind = report_kinds;
    while (!text_equal(kind->name, name))
        kind++;
    return kind;
}

enum view_detail report_detail(const struct report_kind *kind, const key_list *keys)
{
    if (kind->make == report_modules || kind->make == report_tasks)
        return MERGES_CALLERS;
    if (kind->is_tree || kind->make == report_gprof_cc)
        return BY_STACK | EXPECTS_CALLS;
    if (!kind->takes_groups)
        return BY_STACK;
    enum view_detail detail = view_detail_for(keys);
    return detail == BY_STACK ? MERGES_CALLERS : detail;
}

struct error *report_make(const struct report_kind *kind, const struct question *question,
                          struct table *table)
{
    const struct profile *profile = question->view->profile;
    report_maker *make = question->interleaves ? report_assembly : kind->make;
    if (make == report_assembly)
        TRY(carried_require(profile, LACKS_CODE, "a listing of instructions"));
    if (make == report_source)
        TRY(carried_require(profile, LACKS_LINES, "a listing of source"));
    if (question->warnings) {
        enum group_key by_module = KEY_MODULE;
        carried_warn_of_keys(
            profile, make == report_modules ? &(key_list){&by_module, 1, 0} : &question->keys,
            question->warnings);
        if (make == report_top_down || make == report_callstacks || make == report_gprof_cc)
            carried_warn_of_stacks(profile, question->warnings);
    }
    return make(question, table);
}

struct error *report_make_arranged(const struct report_kind *kind, const struct question *question,
                                   struct table *table)
{
    TRY(report_make(kind, question, table));
    return table_arrange(table, &(struct arrangement){.limit = kind->row_limit});
}
