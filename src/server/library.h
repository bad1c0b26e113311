/* The results that the page has open, and their latest views, kept so that each question is quick.
 */
#pragma once

#include "query/calls.h"
#include "query/metrics.h"
#include "query/timeline_spans.h"
#include "result/result.h"
#include "server/exchange.h"
#include "server/pairing.h"

struct library;

/* One view of one result. */
struct desk {
    char *key;
    const struct result *result;
    struct span_rows *spans; /* shared by the desks of a result */

    struct selection selection;
    char *event;
    struct view view; /* IN_ANY_ORDER */
                      /* These are made on demand. */
    struct call_tree tree;
    struct view by_thread, by_task;
    struct metric_set metrics;
};

typedef struct error *desk_reader(struct exchange *exchange, struct desk *desk);
typedef struct error *pairing_reader(struct exchange *exchange, struct pairing *pairing);

/* The parameters that name the runs, by side. Ends with NULL. */
extern const char *const side_parameters[];

struct library *library_new(void);
void library_free(struct library *library);
/* Calls the reader, alone, with the view that the request's parameters ask for. */
MUST_USE struct error *library_read(struct exchange *exchange, desk_reader *read);
/* The same, with the runs and the selection that they ask to compare. */
MUST_USE struct error *library_compare(struct exchange *exchange, pairing_reader *read);
const struct view *desk_ordered_view(struct desk *desk);
struct call_tree *desk_tree(struct desk *desk);
const struct metric_set *desk_metrics(struct desk *desk);
const struct view *desk_thread_view(struct desk *desk);
/* It tells both stacks and tasks apart. */
const struct view *desk_task_view(struct desk *desk);
