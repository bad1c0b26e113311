/* What VTune calls things, and what becomes of each here. Every table ends with a NULL name. */
#pragma once

#include "base/error.h"

struct vtune_name {
    const char *name;
    const char *ours;     /* Sonde's name for it; NULL if it has none */
    const char *harmless; /* values between spaces that change nothing here, or "*" for any */
    const char *advice;   /* the nearest thing, for when it is refused */
    bool is_flag, is_action;
    char letter;
};

extern const struct vtune_name vtune_options[], vtune_types[], vtune_collectors[], vtune_knobs[],
    vtune_report_knobs[], vtune_reports[], vtune_keys[];

/* NULL unless the name is there in full. */
const struct vtune_name *vtune_name_exact(const struct vtune_name *names, const char *word);
/* Also by the starts of its words. *out is NULL if none fits; several that do are an error. */
MUST_USE struct error *vtune_name_find(const struct vtune_name *names, const char *what,
                                       const char *word, const struct vtune_name **out);
bool vtune_name_is_harmless(const struct vtune_name *name, const char *value);
/* `value` may be NULL. */
MUST_USE NEVER_NULL struct error *vtune_name_refusal(const struct vtune_name *name,
                                                     const char *prefix, const char *value);
