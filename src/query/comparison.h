/*
 * The difference between two builds, each profiled once or several times. Rows are matched by name,
 * never by address, line number or pid. A cost is absolute, in the unit of the weight, and a side's
 * is the mean of its runs. docs/comparing.md gives the method.
 */
#pragma once

#include "query/reports.h"

enum side { BASELINE, CANDIDATE, SIDE_COUNT };

struct compared_run {
    const struct profile *profile;
    const char *name; /* its result directory, for messages */
    enum side side;
    /* comparison_open fills the rest. */
    struct view view;
    double scale; /* makes up for lost samples */
    double step;  /* the cost that one sample stands for */
    bool lacks_samples;
};

static inline double compared_run_cost(const struct compared_run *run)
{
    return (double)run->view.total[run->view.weight] * run->scale;
}

struct matching;

struct comparison {
    VECTOR(struct compared_run) runs; /* the baseline's first */
    size_t run_counts[SIDE_COUNT];
    /* Set before opening: a partial result or a failed program is then only a warning. */
    bool allows_incomplete;
    size_t heaviest; /* as in a question; only flat tables make use of it */
    /* comparison_open fills the rest. */
    const char *event; /* the weight's name */
    enum event_unit unit;
    bool is_cpu_time;
    warning_list warnings; /* those of each run, under its name, and of the comparison itself */
    struct map warned;
    struct selection selection; /* as asked, with filters for the names that differ between runs */
    struct matching *matching;
};

/* To a zeroed comparison, in any order. The profile and the name must outlive it. */
void comparison_add(struct comparison *comparison, enum side side, const struct profile *profile,
                    const char *name);
/*
 * Each side needs a run. Fails by comparison_refuse if a difference would mislead. The
 * selection must outlive the comparison, which must not move; clean it up even after an error.
 */
MUST_USE struct error *comparison_open(struct comparison *comparison,
                                       const struct selection *selection, enum view_detail detail);
/* Moves the warnings to the comparison, under the run's name. */
void comparison_take_warnings(struct comparison *comparison, const struct compared_run *run,
                              warning_list *warnings);
void comparison_cleanup(struct comparison *comparison);

struct difference {
    uint64_t costs[SIDE_COUNT], samples[SIDE_COUNT];
    double noise; /* how far the costs may differ by chance */
    bool is_significant;
    bool has_samples; /* an imported format may not count them */
};

/* The candidate less the baseline: above 0 is slower. */
static inline double difference_amount(const struct difference *difference)
{
    return (double)difference->costs[CANDIDATE] - (double)difference->costs[BASELINE];
}

/* Of the baseline; infinite for a cost that is new. */
double difference_percent(const struct difference *difference);

/* The first columns of every table of differences. Their keys are these names in lower case. */
enum { DIFFERENCE_BASELINE, DIFFERENCE_CANDIDATE, DIFFERENCE_DIFFERENCE };

/* A usage error for a kind that has no difference. */
MUST_USE struct error *comparison_check_kind(const struct report_kind *kind);
/*
 * Fills a zeroed table, for table_arrange; the largest change is the heaviest row. `baseline` and
 * `candidate` are numbers and `difference` is real, all in nanoseconds for a time. Then come
 * `change` (percent), `noise`, `significant`, and the naming columns of the kind's own report, less
 * pids and tids. A tree has `depth`, and top-down also `self_baseline`, `self_candidate`,
 * `self_difference` and so on. `keys` may be empty. May add to the comparison's warnings.
 */
MUST_USE struct error *comparison_table(struct comparison *comparison,
                                        const struct report_kind *kind, const key_list *keys,
                                        struct table *table);

struct difference_call {
    uint32_t caller;
    uint32_t function; /* from 1; the same in every comparison of these runs and selection */
    const char *name, *module; /* the comparison's; the module may be NULL */
    struct difference total, self;
};

/* The calls of both sides. Node 0 is the root, and a node comes after its caller. */
struct difference_tree {
    VECTOR(struct difference_call) calls;
    struct map children;
};

/* An inverted tree starts at the innermost functions, and has no `self`. */
void difference_tree_open(struct difference_tree *tree, const struct comparison *comparison,
                          bool is_inverted);
/* NO_CALL (query/calls.h) if there is none. */
uint32_t difference_tree_child(const struct difference_tree *tree, uint32_t caller,
                               uint64_t function);
void difference_tree_cleanup(struct difference_tree *tree);

struct function_change {
    const char *name, *module; /* as in a difference_call */
    struct difference self;
};

typedef VECTOR(struct function_change) function_changes;

struct verdict {
    double threshold_percent;
    struct difference total;
    bool counts_unsampled; /* much has no samples, so the total is the kernel's count */
    bool is_regression;    /* the total or a function has regressed */
    bool total_regressed;
    bool is_inconclusive; /* no regression, but the total is over the threshold, within noise */
    /* The largest first: those that regressed, and if the total did, others that grew most. */
    function_changes regressed, contributors;
};

/* An infinite threshold gives the total alone. */
struct verdict verdict_of(const struct comparison *comparison, double threshold_percent);
void verdict_cleanup(struct verdict *verdict);
