/* Takes apart the names that runtimes give their code, such as `JS:*hot /app/x.js:3:1`. */
#pragma once

#include "base/buffer.h"

/* Each is a module of the profile, so that a function's tiers have one name but a row each. */
enum jit_tier {
    JIT_PLAIN,
    JIT_JS_INTERPRETED,
    JIT_JS_BASELINE,
    JIT_JS_MAGLEV,
    JIT_JS_OPTIMIZED,
    JIT_PYTHON,
    JIT_TIER_COUNT
};

struct jit_name {
    enum jit_tier tier;
    char *function, *path; /* the path may be NULL */
    uint32_t line;
};

struct jit_name jit_name_parse(struct bytes name);
void jit_name_cleanup(struct jit_name *name);
const char *jit_tier_module(enum jit_tier tier);
