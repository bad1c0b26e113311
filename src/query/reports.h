/* The kinds of report that are tables. Each reads a view and fills a zeroed table. */
#pragma once

#include "query/table.h"
#include "query/warnings.h"

struct focus;

struct question {
    const struct view *view;
    key_list keys; /* empty for the kind's own grouping */
    const char *function;
    bool interleaves;
    const char *result_directory;
    warning_list *warnings;       /* takes those that concern this answer alone */
    const struct focus *resolved; /* the function, if it has been looked up already */
    size_t heaviest; /* if not 0, no more rows will be shown, so lighter ones need not be made */
};

typedef struct error *report_maker(const struct question *question, struct table *table);

MUST_USE report_maker report_top_functions, report_hotspots, report_hw_events, report_top_down,
    report_callstacks, report_gprof_cc, report_waits, report_tasks, report_modules, report_source,
    report_assembly;

struct report_kind {
    const char *name, *summary;
    report_maker *make;
    bool takes_groups, lists_function;
    bool is_tree;          /* it keeps its heaviest rows however it is sorted */
    const char *event;     /* the weight that it prefers; may be NULL */
    const char *text_keys; /* a finer grouping for people to read; may be NULL */
    bool is_summary;  /* more than its table, which has the hottest functions with their lines */
    size_t row_limit; /* unless another is asked for; 0 for all */
};

/* Starts with the summary, and ends with a row whose name is NULL. */
extern const struct report_kind report_kinds[];

/* For a name that the table is known to have. */
const struct report_kind *report_kind_named(const char *name);
/* The least that its view must tell apart. */
enum view_detail report_detail(const struct report_kind *kind, const key_list *keys);
MUST_USE struct error *report_make(const struct report_kind *kind, const struct question *question,
                                   struct table *table);
/* The same, with the kind's usual rows in their usual order. */
MUST_USE struct error *report_make_arranged(const struct report_kind *kind,
                                            const struct question *question, struct table *table);
/* By function, line and what was waited for. The profile has waits. */
void report_top_waits(const struct view *view, struct table *table);
/* "debug-info", "symbol-table" or "none". */
const char *symbol_level_name(uint32_t level);
