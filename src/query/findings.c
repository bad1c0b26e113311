#include "query/finding_parts.h"
#include "query/warnings.h"
#include "symbols/demangle.h"

enum { NAME_WIDTH = 60 };

void finding_add(const struct inquiry *inquiry, struct finding finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(heap) char *rest = xvasprintf(format, arguments);
    va_end(arguments);
    /* Only all of it is 100%. */
    double shown = finding.percent < 100 ? MIN(finding.percent, 99) : 100;
    finding.text = xasprintf("%.0f%% %s", shown, rest);
    vector_push(inquiry->findings, finding);
}

char *finding_name(const struct profile *profile, uint32_t function)
{
    SCOPED(heap) char *bare = name_without_parameters(profile->functions.items[function].name);
    SCOPED(heap) char *name = name_shorten(bare, NAME_WIDTH);
    return xasprintf("`%s`", name);
}

char *finding_place(const struct profile *profile, uint32_t frame_id)
{
    const struct profile_frame *frame = &profile->frames.items[frame_id];
    SCOPED(heap) char *name = finding_name(profile, frame->function);
    if (frame->file && frame->line)
        return xasprintf("%s (%s:%u)", name, path_base_name(profile->files.items[frame->file].path),
                         frame->line);
    uint32_t module = profile->functions.items[frame->function].module;
    const char *module_name = module ? profile->modules.items[module].name : "";
    if (strstr(name, module_name))
        return TAKE(name);
    return *module_name == '[' ? xasprintf("%s %s", name, module_name)
                               : xasprintf("%s (%s)", name, module_name);
}

static int finding_compare(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    int order = COMPARE(b->rank_ns, a->rank_ns);
    return order ? order : strcmp(a->text, b->text);
}

static void drop_from(finding_list *findings, size_t count)
{
    for (; findings->count > count; findings->count--) {
        free(vector_last(findings)->text);
        free(vector_last(findings)->evidence.filter);
    }
}

finding_list findings_of(const struct view *view)
{
    static finding_detector *const detectors[] = {find_in_code, find_in_metrics, find_in_waits,
                                                  find_in_threads};
    finding_list findings = {0};
    SCOPED(summary) struct summary summary = summary_of(view);
    uint64_t active_ns = summary.elapsed_ns - MIN(summary.elapsed_ns, summary.paused_ns);
    struct inquiry inquiry = {view, &summary, active_ns,
                              view->time ? view->total[view->time] : MAX(active_ns, 1), &findings};
    FOR_EACH_IN_ARRAY (detector, detectors)
        (*detector)(&inquiry);
    vector_sort(&findings, finding_compare);
    drop_from(&findings, FINDINGS_LIMIT);
    return findings;
}

void finding_list_cleanup(finding_list *findings)
{
    drop_from(findings, 0);
    vector_free(findings);
}

static void add_option(string_list *words, const char *name, const char *value)
{
    if (!value)
        return;
    string_list_add(words, name);
    string_list_add(words, value);
}

char *finding_command(const struct finding *finding, const struct view *view,
                      const char *result_directory)
{
    const struct evidence *evidence = &finding->evidence;
    SCOPED(heap) char *action = xasprintf("report %s", evidence->report);
    SCOPED(heap) char *command = command_for_result(action, result_directory);
    SCOPED(string_list) string_list words = {0};
    if (text_equal(evidence->report, "source"))
        add_option(&words, "--function", view->profile->functions.items[evidence->function].name);
    add_option(&words, "--event", evidence->event);
    add_option(&words, "--filter", evidence->filter);
    selection_add_options(view->selection, &words);
    SCOPED(heap) char *options = string_list_quote(&words);
    return xasprintf("%s%s%s", command, *options ? " " : "", options);
}
