#include "events/event_codes.h"

#include "base/nearest.h"
#include "events/event_names.h"
#include "events/event_types.h"

enum { SUGGESTION_LIMIT = 3 };

/* Takes each suggestion out of the names. */
static struct error *unknown(const char *what, const char *word, string_list *names)
{
    SCOPED(buffer) struct buffer nearest = {0};
    char *name;
    for (int i = 0; i < SUGGESTION_LIMIT && (name = (char *)choice_nearest(word, names)); i++) {
        buffer_printf(&nearest, i ? ", %s" : " did you mean %s", name);
        *name = 0;
    }
    return error_usage("there is no %s '%s';%s%s --knob 'event-config=?' lists the target's events",
                       what, word, buffer_text(&nearest), nearest.size ? "?" : "");
}

void event_names_list(const struct event_sources *sources, bool with_aliases, string_list *names)
{
    for (size_t index = 0; index < GENERIC_EVENT_COUNT; index++) {
        string_list_add(names, generic_event_at(index).name);
        string_list_split(names, with_aliases ? generic_event_aliases(index) : "", " ");
    }
    FOR_EACH (pmu, &sources->pmus) {
        SCOPED(string_list) string_list own = {0};
        pmu_list(pmu, "events", &own);
        FOR_EACH (name, &own)
            string_list_take(names,
                             with_aliases ? xstrdup(*name) : xasprintf("%s/%s/", pmu->name, *name));
    }
    event_sources_list_tracepoints(sources, names);
}

char *event_name(const struct event_sources *sources, const struct event_spec *spec,
                 const struct pmu *pmu)
{
    size_t index = generic_event_find(spec->name);
    struct generic_event generic = generic_event_at(index % GENERIC_EVENT_COUNT);
    const char *name = index < GENERIC_EVENT_COUNT ? generic.name : spec->name;
    const char *owner = spec->pmu, *mode = "";
    if (spec->label) {
        name = spec->label;
        owner = NULL;
    } else if (spec->wants_user != spec->wants_kernel) {
        mode = spec->wants_user ? ":u" : ":k";
    }
    if (pmu && (pmu->is_core ? sources->core_count > 1 : !spec->label))
        owner = pmu->name;
    return owner ? xasprintf("%s/%s/%s", owner, name, mode + !!*mode)
                 : xasprintf("%s%s", name, mode);
}

/* A format such as "config:0-7,32-35" says which bits take the value, lowest first. */
static bool place_value(struct event_code *code, char *format, uint64_t value)
{
    static const char *const words[] = {"config", "config1", "config2"};
    const char *word = strsep(&format, ":");
    SCOPED(vector) u32_vector bits = {0};
    text_to_number_list(format ? format : "0-63", &bits);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (!text_equal(word, words[i]))
            continue;
        FOR_EACH (bit, &bits) {
            uint64_t mask = UINT64_C(1) << *bit % 64;
            code->config[i] = value & 1 ? code->config[i] | mask : code->config[i] & ~mask;
            value >>= 1;
        }
        return !value;
    }
    return false;
}

/* Arm's manuals write in capitals what /sys has in small letters. */
static char *read_named(const struct pmu *pmu, const char *name, const char *suffix)
{
    SCOPED(heap) char *small = xstrdup(name);
    for (char *letter = small; *letter; letter++)
        *letter = *letter >= 'A' && *letter <= 'Z' ? (char)(*letter - 'A' + 'a') : *letter;
    char *text = pmu_read(pmu, "events", name, suffix);
    return text ? text : pmu_read(pmu, "events", small, suffix);
}

static struct error *apply_term(struct event_code *code, char *term)
{
    const struct pmu *pmu = code->pmu;
    const char *key = strsep(&term, "=");
    SCOPED(heap) char *format = pmu_read(pmu, "format", key, "");
    uint64_t value = 1;
    if (!format && text_starts_with(key, "config"))
        format = xstrdup(key);
    if (!format && !term && event_parse_raw(key, &code->config[0]))
        return NULL;
    if (!format) {
        SCOPED(string_list) string_list names = {0};
        pmu_list(pmu, "format", &names);
        pmu_list(pmu, "events", &names);
        return error_wrap(unknown("event or term", key, &names), "in the PMU %s", pmu->name);
    }
    if ((term && !event_parse_number(term, &value)) || !place_value(code, format, value))
        return error_usage("the term %s of the PMU %s takes a number that fits its bits, not '%s'",
                           key, pmu->name, term ? term : "1");
    return NULL;
}

static struct error *apply_terms(struct event_code *code, const char *text)
{
    SCOPED(string_list) string_list terms = {0};
    string_list_split(&terms, text, ",");
    FOR_EACH (term, &terms) {
        SCOPED(heap) char *meaning = read_named(code->pmu, *term, "");
        SCOPED(string_list) string_list parts = {0};
        string_list_split(&parts, meaning ? meaning : *term, ", ");
        if (meaning && !code->scale)
            code->scale = read_named(code->pmu, *term, ".scale");
        FOR_EACH (part, &parts)
            TRY(apply_term(code, *part));
    }
    return NULL;
}

static struct event_code *add_code(const struct event_sources *sources,
                                   const struct event_spec *spec, const struct pmu *pmu,
                                   event_codes *codes)
{
    vector_push(codes, (struct event_code){.name = event_name(sources, spec, pmu),
                                           .type = pmu ? pmu->type : PERF_TYPE_RAW,
                                           .pmu = pmu});
    return vector_last(codes);
}

/* "cpu" stands for every kind of core, whatever their PMUs are called. */
static bool is_meant(const struct event_spec *spec, const struct pmu *pmu, bool is_for_cores)
{
    if (spec->pmu)
        return text_equal(spec->pmu, pmu->name) || (pmu->is_core && text_equal(spec->pmu, "cpu"));
    if (is_for_cores)
        return pmu->is_core;
    SCOPED(heap) char *meaning = read_named(pmu, spec->name, "");
    return meaning;
}

static struct error *explain_absence(const struct event_sources *sources,
                                     const struct event_spec *spec)
{
    SCOPED(string_list) string_list names = {0};
    if (spec->pmu) {
        FOR_EACH (pmu, &sources->pmus)
            string_list_add(&names, pmu->name);
        return unknown("PMU", spec->pmu, &names);
    }
    if (strchr(spec->name, ':') && !sources->tracing)
        return error_new("the tracepoint %s cannot be looked up, as this user can read no tracefs; "
                         "add --sudo and, before Linux 5.2, run: mount -t tracefs none "
                         "/sys/kernel/tracing",
                         spec->name);
    event_names_list(sources, true, &names);
    return unknown("event", spec->name, &names);
}

struct error *event_codes_find(const struct event_sources *sources, const struct event_spec *spec,
                               event_codes *codes)
{
    size_t index = generic_event_find(spec->name), first = codes->count;
    struct generic_event generic = generic_event_at(index % GENERIC_EVENT_COUNT);
    bool is_generic = index < GENERIC_EVENT_COUNT;
    uint32_t type = generic.type;
    uint64_t config = generic.config;
    bool is_known = !spec->pmu;
    if (!is_generic && event_parse_raw(spec->name, &config))
        type = PERF_TYPE_RAW;
    else if (!is_generic && event_sources_find_tracepoint(sources, spec->name, &config))
        type = PERF_TYPE_TRACEPOINT;
    else if (!is_generic)
        is_known = false;
    bool is_kernels = type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT;
    FOR_EACH (pmu, &sources->pmus) {
        if ((is_known && is_kernels) || !is_meant(spec, pmu, is_known))
            continue;
        struct event_code *code = add_code(sources, spec, pmu, codes);
        if (!is_generic || is_kernels || !pmu->is_core) {
            TRY(apply_terms(code, spec->name));
            continue;
        }
        /* A generic event names its PMU in the upper half, where there is a choice. */
        code->type = type;
        code->config[0] = config | (sources->core_count > 1 ? (uint64_t)pmu->type << 32 : 0);
    }
    if (codes->count > first)
        return NULL;
    if (!is_known)
        return explain_absence(sources, spec);
    struct event_code *code = add_code(sources, spec, NULL, codes);
    code->type = type;
    code->config[0] = config;
    return NULL;
}

void event_codes_cleanup(event_codes *codes)
{
    FOR_EACH (code, codes) {
        free(code->name);
        free(code->scale);
    }
    vector_free(codes);
}
