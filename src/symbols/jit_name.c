#include "symbols/jit_name.h"

#include "base/text.h"
#include "symbols/demangle.h"

static const struct {
    const char *module;
    char v8_mark;
} tiers[JIT_TIER_COUNT] = {
    [JIT_PLAIN] = {"[jit]", 0},
    [JIT_JS_INTERPRETED] = {"[js-interpreted]", '~'},
    [JIT_JS_BASELINE] = {"[js-baseline]", '^'},
    [JIT_JS_MAGLEV] = {"[js-maglev]", '+'},
    [JIT_JS_OPTIMIZED] = {"[js-optimized]", '*'},
    [JIT_PYTHON] = {"[python]", 0},
};

const char *jit_tier_module(enum jit_tier tier)
{
    return tiers[tier].module;
}

/* Cuts ":NUMBER" off the end. */
static bool take_number(char *text, uint64_t *number)
{
    char *colon = strrchr(text, ':');
    if (!colon || !text_to_u64(colon + 1, number))
        return false;
    *colon = 0;
    return true;
}

/* Both the function's name and the path may hold spaces. */
static char *space_before_path(char *text)
{
    static const char *const starts[] = {" file://", " node:", " /"};
    FOR_EACH_IN_ARRAY (start, starts)
        if (strstr(text, *start))
            return strstr(text, *start);
    return strrchr(text, ' ');
}

/* "FUNCTION PATH:LINE:COLUMN" */
static void split_v8_place(char *text, struct jit_name *name)
{
    SCOPED(heap) char *whole = xstrdup(text);
    char *space = space_before_path(text);
    uint64_t line = 0, column = 0;
    if (!space || !take_number(space, &column)) {
        name->function = *whole ? TAKE(whole) : xstrdup("(anonymous)");
        return;
    }
    if (!take_number(space, &line)) /* older versions give no column */
        line = column;
    *space = 0;
    const char *path = space + 1 + (text_starts_with(space + 1, "file://") ? strlen("file://") : 0);
    name->path = *path ? xstrdup(path) : NULL;
    name->line = (uint32_t)MIN(line, UINT32_MAX);
    name->function =
        *text ? xstrdup(text) : xasprintf("(anonymous %s)", path_base_name(whole + (path - text)));
}

static bool parse_v8(char *text, struct jit_name *name)
{
    static const char *const tags[] = {
        "JS:", "LazyCompile:", "Function:", "Script:", "Eval:", "InterpretedFunction:"};
    FOR_EACH_IN_ARRAY (tag, tags) {
        if (!text_starts_with(text, *tag))
            continue;
        text += strlen(*tag);
        for (enum jit_tier tier = 0; tier < JIT_TIER_COUNT; tier++)
            if (*text && *text == tiers[tier].v8_mark)
                name->tier = tier;
        text += name->tier != JIT_PLAIN;
        text += *text == '\''; /* specialized to its context */
        split_v8_place(text, name);
        return true;
    }
    return false;
}

/* "py::FUNCTION:PATH" */
static bool parse_python(char *text, struct jit_name *name)
{
    char *function = text_starts_with(text, "py::") ? text + strlen("py::") : NULL;
    char *colon = function ? strchr(function, ':') : NULL;
    if (!colon || colon == function)
        return false;
    *name = (struct jit_name){JIT_PYTHON, xstrndup(function, (size_t)(colon - function)),
                              colon[1] ? xstrdup(colon + 1) : NULL, 0};
    return true;
}

struct jit_name jit_name_parse(struct bytes name)
{
    SCOPED(heap) char *text = xstrndup((const char *)name.data, name.size);
    struct jit_name parsed = {0};
    if (!parse_v8(text, &parsed) && !parse_python(text, &parsed))
        parsed.function = *text ? demangle(text) : xstrdup("(anonymous)");
    return parsed;
}

void jit_name_cleanup(struct jit_name *name)
{
    free(name->function);
    free(name->path);
}
