/*
 * The few things that a summary says first. Each detector proposes findings and says how much time
 * each accounts for; those that account for most are kept. docs/findings.md has the rules.
 */
#pragma once

#include "query/summary.h"

enum { FINDINGS_LIMIT = 5 };

/* The report that shows what a finding says. */
struct evidence {
    const char *report;
    uint32_t function; /* 0 for none */
    const char *event; /* NULL for the first */
    char *filter;      /* as --filter takes it, besides the view's own; may be NULL */
};

struct finding {
    const char *kind;
    char *text;
    double percent;
    double rank_ns;
    struct evidence evidence;
};

typedef VECTOR(struct finding) finding_list;

/* The weightiest first. The view tells stacks apart. */
finding_list findings_of(const struct view *view);
void finding_list_cleanup(finding_list *findings);
/* The command that prints the evidence, ready for a shell. */
NEVER_NULL char *finding_command(const struct finding *finding, const struct view *view,
                                 const char *result_directory);
