#include "server/analysis_forms.h"

#include "events/analysis.h"

static bool can_use_timer(const struct analysis *analysis)
{
    return analysis->counters == COUNTERS_OPTIONAL || analysis->counters == COUNTERS_WANTED;
}

static bool takes_events(const struct analysis *analysis)
{
    return analysis->counters == COUNTERS_AS_LISTED;
}

static const char *usual_stacks(const struct analysis *analysis)
{
    return analysis->omits_stacks ? "false" : "true";
}

static const char *usual_mode(const struct analysis *analysis)
{
    return analysis->counters == COUNTERS_WANTED ? "" : "sw";
}

/* A knob without a row is a text, for every analysis. */
static const struct field {
    const char *knob, *kind, *choices, *usual;
    const char *(*usual_for)(const struct analysis *analysis);
    bool (*applies)(const struct analysis *analysis);
} fields[] = {
    {"sampling-interval", "text", .usual = "1"},
    {"enable-stack-collection", "flag", .usual_for = usual_stacks},
    {"stack-size", "text", .usual = "0"},
    {"stack-filter", "flag", .usual = "true"},
    {"sampling-mode", "choice", "sw hw", .usual_for = usual_mode, can_use_timer},
    {"event-config", "events", .applies = takes_events},
    {"sampler", "choice", "auto perf ptrace", "auto", .applies = can_use_timer},
    {"link-timeout", "text", .usual = "30"},
};

static struct field field_of(const struct knob *knob)
{
    FOR_EACH_IN_ARRAY (field, fields)
        if (text_equal(field->knob, knob->name))
            return *field;
    return (struct field){knob->name, .kind = "text"};
}

static json_t *json_fields(const struct analysis *analysis)
{
    json_t *array = json_array();
    for (const struct knob *knob = knobs; knob->name; knob++) {
        struct field field = field_of(knob);
        if (field.applies && !field.applies(analysis))
            continue;
        SCOPED(string_list) string_list words = {0};
        string_list_split(&words, field.choices ? field.choices : "", " ");
        json_t *choices = json_array();
        FOR_EACH (word, &words)
            json_array_append_new(choices, json_string(*word));
        const char *usual = field.usual_for ? field.usual_for(analysis) : field.usual;
        json_array_append_new(array, json_pack("{s:s, s:s, s:o, s:s}", "name", knob->name, "kind",
                                               field.kind, "choices", choices, "default",
                                               usual ? usual : ""));
    }
    return array;
}

/* The earlier row that asks for the same collection, if there is one. */
static const char *original_of(const struct analysis *analysis)
{
    for (const struct analysis *other = analyses; other < analysis; other++)
        if (other->counters == analysis->counters &&
            other->omits_stacks == analysis->omits_stacks &&
            other->watches_switches == analysis->watches_switches)
            return other->name;
    return NULL;
}

json_t *json_analyses(void)
{
    json_t *array = json_array();
    for (const struct analysis *analysis = analyses; analysis->name; analysis++)
        json_array_append_new(array, json_pack("{s:s, s:s?, s:s, s:s, s:s?, s:o}", "name",
                                               analysis->name, "alias", analysis->alias,
                                               "abbreviation", analysis->abbreviation, "summary",
                                               analysis->summary, "same_as", original_of(analysis),
                                               "fields", json_fields(analysis)));
    return array;
}

json_t *json_knobs(void)
{
    json_t *array = json_array();
    for (const struct knob *knob = knobs; knob->name; knob++)
        json_array_append_new(array, json_pack("{s:s, s:s, s:s}", "name", knob->name, "values",
                                               knob->values, "summary", knob->summary));
    return array;
}
