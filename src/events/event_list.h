/* The text of --knob event-config, taken apart. What the names mean is for the target to say. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum { EVENT_LIST_LIMIT = 64, PRECISION_HIGHEST = 3 };

#define PERIOD_DEFAULT UINT64_MAX

struct event_spec {
    char *pmu;       /* NULL unless it was written pmu/terms/ */
    char *name;      /* or those terms */
    char *label;     /* from name=, or NULL */
    uint64_t period; /* 0 to count without sampling */
    uint32_t group;  /* 0 for none */
    uint32_t precision;
    bool takes_any_precision, wants_user, wants_kernel;
};

typedef VECTOR(struct event_spec) event_list;

MUST_USE struct error *event_list_parse(const char *text, event_list *list);
void event_list_cleanup(event_list *list);
/* Decimal, or hexadecimal after 0x. */
bool event_parse_number(const char *text, uint64_t *out);
/* rNNN, in hexadecimal. */
bool event_parse_raw(const char *text, uint64_t *out);
