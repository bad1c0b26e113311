#include "events/event_list.h"

#include "events/event_names.h"

static bool parse_hex(const char *text, uint64_t *out)
{
    size_t length = strspn(text, "0123456789abcdefABCDEF");
    *out = strtoull(text, NULL, 16);
    return length && length <= 16 && !text[length];
}

bool event_parse_number(const char *text, uint64_t *out)
{
    return text_starts_with(text, "0x") ? parse_hex(text + 2, out) : text_to_u64(text, out);
}

bool event_parse_raw(const char *text, uint64_t *out)
{
    return *text == 'r' && parse_hex(text + (text_starts_with(text, "r0x") ? 3 : 1), out);
}

/* These may stand among the modifiers or among a PMU's terms. */
static bool take_setting(struct event_spec *spec, const char *text)
{
    const char *value = strchr(text, '=');
    if (!value || !*++value)
        return false;
    if (text_starts_with(text, "name=")) {
        text_replace(&spec->label, value);
        return true;
    }
    return (text_starts_with(text, "sa=") || text_starts_with(text, "period=")) &&
           event_parse_number(value, &spec->period) && spec->period <= INT64_MAX;
}

static bool take_letters(struct event_spec *spec, const char *text)
{
    if (text[strspn(text, "ukpP")])
        return false;
    for (; *text; text++) {
        spec->wants_user |= *text == 'u';
        spec->wants_kernel |= *text == 'k';
        spec->takes_any_precision |= *text == 'P';
        spec->precision += *text == 'p' && spec->precision < PRECISION_HIGHEST;
    }
    return true;
}

static struct error *take_modifiers(struct event_spec *spec, const char *text)
{
    SCOPED(string_list) string_list pieces = {0};
    string_list_split(&pieces, text, ":");
    FOR_EACH (piece, &pieces)
        if (!take_setting(spec, *piece) && !take_letters(spec, *piece))
            return error_usage("'%s' is none of u, k, p, P, sa=PERIOD and name=NAME", *piece);
    return NULL;
}

static void take_terms(struct event_spec *spec, const char *text)
{
    SCOPED(string_list) string_list terms = {0}, own = {0};
    string_list_split(&terms, text, ", ");
    FOR_EACH (term, &terms)
        if (!take_setting(spec, *term))
            string_list_add(&own, *term);
    spec->name = string_list_join(&own, ",");
}

static struct error *parse_event(struct event_spec *spec, char *text)
{
    char *rest = text;
    if (strchr(text, '/')) {
        spec->pmu = xstrdup(strsep(&rest, "/"));
        take_terms(spec, strsep(&rest, "/"));
        if (!rest || !*spec->name)
            return error_usage("a PMU's event is written pmu/term=VALUE,.../");
        return take_modifiers(spec, rest);
    }
    size_t length = strcspn(text, ":");
    uint64_t config;
    spec->name = xstrndup(text, length);
    if (!length)
        return error_usage("an event's name is missing");
    /* What follows the first colon may be the second half of a tracepoint's name. */
    size_t half = text[length] ? strcspn(text + length + 1, ":") : 0;
    if (strspn(text + length, ":ukpP") <= half && half && strcspn(text + length, "=") > half &&
        !event_parse_raw(spec->name, &config) &&
        generic_event_find(spec->name) == GENERIC_EVENT_COUNT) {
        free(spec->name);
        spec->name = xstrndup(text, length += 1 + half);
    }
    return take_modifiers(spec, text + length);
}

/* Up to the next comma or brace that is not between a PMU's slashes. */
static char *next_word(const char **text)
{
    const char *start = *text;
    for (bool is_inside = false; **text && (is_inside || !strchr(",{}", **text)); ++*text)
        is_inside ^= **text == '/';
    return xstrndup(start, (size_t)(*text - start));
}

static struct error *parse_list(const char *text, event_list *list)
{
    for (uint32_t group = 0;; text++) {
        text += strspn(text, " ");
        if (*text == '{' && !group) {
            group = (uint32_t)list->count + 1;
            text++;
        }
        if (list->count == EVENT_LIST_LIMIT)
            return error_usage("it takes at most %d events", EVENT_LIST_LIMIT);
        SCOPED(heap) char *word = next_word(&text);
        vector_push(list, (struct event_spec){.period = PERIOD_DEFAULT, .group = group});
        TRY(parse_event(vector_last(list), text_trim(word)));
        if (*text == '}' && group) {
            text++;
            SCOPED(heap) char *shared = next_word(&text);
            for (size_t i = group - 1; i < list->count; i++)
                TRY(take_modifiers(&list->items[i], text_trim(shared)));
            group = 0;
        }
        if (*text != ',')
            return *text || group ? error_usage("a group is written {a,b}, with none inside it")
                                  : NULL;
    }
}

struct error *event_list_parse(const char *text, event_list *list)
{
    TRY_WHILE(parse_list(text, list), "--knob event-config=%s", text);
    return NULL;
}

void event_list_cleanup(event_list *list)
{
    FOR_EACH (spec, list) {
        free(spec->pmu);
        free(spec->name);
        free(spec->label);
    }
    vector_free(list);
}
