/* A metric's formula, with its names resolved to a result's events. */
#pragma once

#include "query/hw_readings.h"

struct metric_step {
    char action; /* an operator, 'n' for a number or 'e' for an event */
    double number;
    size_t event; /* among the readings */
};

/* In postfix order; empty if there is no way to the metric. */
typedef VECTOR(struct metric_step) metric_program;

/* What a program may use of a result's events. */
enum event_need { NEED_STATED, NEED_COUNTED, NEED_SAMPLED };

struct metric_scope {
    const struct event_readings *events;
    const char *pmu;  /* NULL for the events that name none */
    const char *core; /* its row of the CPU table, or "" */
    enum event_need need;
};

metric_program metric_program_for(const struct metric_scope *scope, const char *key);
/* `counts` are by event. Not finite if a divisor is zero, or the program empty. */
double metric_program_run(const metric_program *program, const double *counts);
