#include "query/selection.h"

#include "base/io.h"
#include "events/analysis.h"
#include "query/choice.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const key_names[KEY_COUNT + 1] = {
    "function",    "module",  "process", "thread",    "cpuid",       "source-file",
    "source-line", "address", "task",    "wait-kind", "wait-object", "waker",
};

static const char *const stack_modes[] = {"all", "user-only", "user-plus-one", NULL};
static const char *const inline_modes[] = {"on", "off", NULL};
static const char *const wait_sides[] = {"waiter", "waker", NULL};

struct error *selection_add_filter(struct selection *selection, const char *text)
{
    const char *equals = strchr(text, '=');
    if (!equals)
        return error_usage("'%s' is no filter; write KEY=VALUE or KEY!=VALUE, as in function=%s",
                           text, text);
    bool is_negated = equals > text && equals[-1] == '!';
    SCOPED(heap) char *name = xstrndup(text, (size_t)(equals - text) - is_negated);
    size_t key;
    TRY(CHOOSE("filter key", text_trim(name), key_names, &key));
    char *value = xstrdup(equals + 1);
    const char *trimmed = text_trim(value);
    memmove(value, trimmed, strlen(trimmed) + 1);
    vector_push(&selection->filters, (struct filter){(enum group_key)key, is_negated, value});
    return NULL;
}

struct error *selection_set_time_filter(struct selection *selection, const char *text)
{
    SCOPED(heap) char *from = xstrdup(text);
    char *to = strchr(from, ':');
    if (to)
        *to++ = 0;
    selection->has_time_range = true;
    selection->from_ns = 0;
    selection->to_ns = UINT64_MAX;
    if (!to || (*from && !parse_duration(from, NS_PER_SECOND, &selection->from_ns)) ||
        (*to && !parse_duration(to, NS_PER_SECOND, &selection->to_ns)))
        return error_usage("'%s' is no time range; write FROM:TO in seconds, as in 1.5:4", text);
    if (selection->from_ns >= selection->to_ns)
        return error_usage("the time range '%s' is empty; FROM must come before TO", text);
    return NULL;
}

struct error *selection_set_inline_mode(struct selection *selection, const char *text)
{
    size_t mode;
    TRY(CHOOSE("inline mode", text, inline_modes, &mode));
    selection->hides_inlines = mode;
    return NULL;
}

struct error *selection_set_stack_mode(struct selection *selection, const char *text)
{
    size_t mode;
    TRY(CHOOSE("call stack mode", text, stack_modes, &mode));
    selection->stack_mode = (enum stack_mode)mode;
    return NULL;
}

struct error *selection_set_wait_stack(struct selection *selection, const char *text)
{
    size_t side;
    TRY(CHOOSE("wait stack", text, wait_sides, &side));
    selection->shows_wakers = side;
    if (selection->shows_wakers)
        selection->preferred_event = "wait-time";
    return NULL;
}

const struct selection_part selection_parts[] = {
    {"filter", selection_add_filter, key_names},
    {"time-filter", selection_set_time_filter, NULL},
    {"inline-mode", selection_set_inline_mode, inline_modes},
    {"call-stack-mode", selection_set_stack_mode, stack_modes},
    {"wait-stack", selection_set_wait_stack, wait_sides},
    {0},
};

struct seconds_text seconds_text_of(uint64_t time_ns)
{
    struct seconds_text out;
    int length = snprintf(out.text, sizeof out.text, "%" PRIu64 ".%09" PRIu64,
                          time_ns / NS_PER_SECOND, time_ns % NS_PER_SECOND);
    while (out.text[length - 1] == '0' && out.text[length - 2] != '.')
        out.text[--length] = 0;
    return out;
}

void selection_add_options(const struct selection *selection, string_list *words)
{
    FOR_EACH (filter, &selection->filters) {
        string_list_add(words, "--filter");
        string_list_take(words, xasprintf("%s%s=%s", key_names[filter->key],
                                          filter->is_negated ? "!" : "", filter->value));
    }
    if (selection->has_time_range) {
        struct seconds_text from = seconds_text_of(selection->from_ns),
                            to = seconds_text_of(selection->to_ns);
        string_list_add(words, "--time-filter");
        string_list_take(
            words, xasprintf("%s:%s", from.text, selection->to_ns == UINT64_MAX ? "" : to.text));
    }
    if (selection->hides_inlines)
        string_list_add(words, "--inline-mode=off");
    if (selection->stack_mode)
        string_list_take(words,
                         xasprintf("--call-stack-mode=%s", stack_modes[selection->stack_mode]));
}

bool selection_is_narrowed(const struct selection *selection)
{
    return selection->filters.count || selection->has_time_range;
}

bool selection_takes_whole_threads(const struct selection *selection)
{
    FOR_EACH (filter, &selection->filters)
        if (!(KEYS_OF_THREADS >> filter->key & 1))
            return false;
    return true;
}

void selection_cleanup(struct selection *selection)
{
    FOR_EACH (filter, &selection->filters)
        free(filter->value);
    vector_free(&selection->filters);
}

bool key_list_has(const key_list *keys, enum group_key key)
{
    FOR_EACH (item, keys)
        if (*item == key)
            return true;
    return false;
}

struct error *key_list_parse(key_list *keys, const char *text)
{
    SCOPED(string_list) string_list names = {0};
    string_list_split(&names, text, ", ");
    FOR_EACH (name, &names) {
        size_t key;
        TRY(CHOOSE("grouping key", *name, key_names, &key));
        if (!key_list_has(keys, (enum group_key)key))
            vector_push(keys, (enum group_key)key);
    }
    return NULL;
}
