#include "formats/finding_data.h"

#include "query/findings.h"
#include "result/result.h"

static json_t *json_evidence(const struct profile *profile, const struct evidence *evidence)
{
    uint32_t function = evidence->function;
    return json_pack("{s:s, s:o*, s:o*, s:o*, s:[o*]}", "report", evidence->report, "function",
                     function ? json_text(profile->functions.items[function].name) : NULL,
                     "function_id", function ? json_integer(function) : NULL, "event",
                     evidence->event ? json_text(evidence->event) : NULL, "filter",
                     evidence->filter ? json_text(evidence->filter) : NULL);
}

json_t *findings_json(const struct view *view, const char *result_directory)
{
    SCOPED(finding_list) finding_list findings = findings_of(view);
    json_t *array = json_array();
    FOR_EACH (finding, &findings) {
        SCOPED(heap) char *command = finding_command(finding, view, result_directory);
        json_array_append_new(array,
                              json_pack("{s:s, s:o, s:f, s:o, s:o}", "kind", finding->kind, "text",
                                        json_text(finding->text), "percent", finding->percent,
                                        "command", json_text(command), "evidence",
                                        json_evidence(view->profile, &finding->evidence)));
    }
    return array;
}
