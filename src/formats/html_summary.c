/* What the page says first: the run, how far to trust it, and what stands out. */
#include "formats/html_parts.h"
#include "formats/markup.h"
#include "formats/viewer.h"
#include "profile/lacks.h"
#include "query/findings.h"
#include "query/hw_intake.h"
#include "query/waits.h"

/* An empty value is one that the result does not have. */
static void write_fact(FILE *out, const char *name, const char *value)
{
    if (!*value)
        return;
    fputs("<div>", out);
    markup_element(out, "dt", "%s", name);
    markup_element(out, "dd", "%s", value);
    fputs("</div>\n", out);
}

static void write_list(FILE *out, const char *name, const string_list *values)
{
    SCOPED(heap) char *text = string_list_join(values, ", ");
    write_fact(out, name, text);
}

static void write_setting(FILE *out, const struct view *view)
{
    static const char *const target_keys[] = {"hostname", "arch", "kernel"};
    const struct profile *profile = view->profile;
    SCOPED(string_list) string_list target = {0}, lacks = {0};
    FOR_EACH_IN_ARRAY (key, target_keys)
        if (*profile_property(profile, *key))
            string_list_add(&target, profile_property(profile, *key));
    for (enum lack lack = 0; lack < LACK_COUNT; lack++)
        if (profile_lacks(profile, lack))
            string_list_add(&lacks, lack_text(lack));
    SCOPED(heap) char *end = spell_run_end(&profile->run), *options = viewer_options(view);
    fputs("<dl class=\"setting\">\n", out);
    write_fact(out, "Command", profile_property(profile, "command"));
    write_list(out, "Target", &target);
    write_fact(out, "Imported from", profile_property(profile, "imported_format"));
    if (!profile_is_made(profile)) {
        write_fact(out, "Analysis", profile_property(profile, "analysis"));
        write_fact(out, "End", end);
    }
    if (profile->run.start_ns && !profile_is_made(profile))
        write_fact(out, "Kept from", figure_seconds(profile->run.start_ns).text);
    write_fact(out, "Weighed by", viewer_event_name(view));
    write_fact(out, "Filters", *options ? options : "none");
    write_list(out, "Not in the file", &lacks);
    fputs("</dl>\n", out);
}

/* A figure that no filter narrows. */
static void write_run_fact(FILE *out, const struct view *view, const char *name,
                           struct figure value)
{
    SCOPED(heap)
    char *label =
        xasprintf("%s%s", name, selection_is_narrowed(view->selection) ? " (whole run)" : "");
    write_fact(out, label, value.text);
}

static void write_figures(FILE *out, const struct view *view, const struct summary *summary)
{
    fputs("<dl class=\"figures\">\n", out);
    if (!summary->lacks_elapsed)
        write_run_fact(out, view, "Elapsed", figure_seconds(summary->elapsed_ns));
    if (summary->paused_ns)
        write_run_fact(out, view, "Paused", figure_seconds(summary->paused_ns));
    if (view->time)
        write_fact(out, "CPU time", figure_seconds(summary->cpu_time_ns).text);
    if (view->stalls) {
        struct thread_time time = thread_time_of(view);
        write_fact(out, "Waiting", figure_seconds(time.waiting_ns).text);
        write_fact(out, "Preempted", figure_seconds(time.preempted_ns).text);
    }
    if (!summary->lacks_samples)
        write_fact(out, "Samples", figure_count(summary->samples).text);
    if (!summary->lacks_threads)
        write_run_fact(out, view, "Threads", figure_count(summary->thread_count));
    if (!summary->lacks_health && summary->samples) {
        /* Rounded down, so that only all of them is 100%. */
        uint64_t tenths = 1000 * summary->whole_stacks / summary->samples;
        write_fact(out, "Whole stacks", viewer_share(tenths, 1000).text);
    }
    if (!summary->lacks_health)
        write_run_fact(out, view, "Lost samples", figure_count(summary->lost_samples));
    if (!summary->lacks_health && view->time)
        write_run_fact(out, view, "Unsampled time", figure_seconds(summary->unsampled_ns));
    fputs("</dl>\n", out);
}

void html_write_warnings(FILE *out, const warning_list *warnings)
{
    FOR_EACH (warning, warnings) {
        fprintf(out, "<div class=\"%s\">", warning->is_minor ? "remark" : "warning");
        FOR_EACH (line, &warning->lines)
            if (line == warning->lines.items)
                markup_element(out, "p", "%s: %s", warning->is_minor ? "Note" : "Warning", *line);
            else
                markup_element(out, "p class=\"muted\"", "%s", *line);
        fputs("</div>\n", out);
    }
}

/* Names stand between backquotes, unless one holds a backquote itself. */
static void write_finding(FILE *out, const char *text)
{
    size_t quotes = 0;
    for (const char *at = text; *at; at++)
        quotes += *at == '`';
    SCOPED(heap) char *copy = xstrdup(text);
    char *rest = copy;
    fputs("<li>", out);
    for (bool is_name = false; rest; is_name = !is_name)
        markup_element(out, is_name ? "code" : "span", "%s", strsep(&rest, quotes % 2 ? "" : "`"));
    fputs("</li>\n", out);
}

static void write_findings(FILE *out, const struct view *view)
{
    SCOPED(finding_list) finding_list findings = findings_of(view);
    if (!findings.count)
        return;
    fputs("<h3>Findings</h3>\n<ol class=\"findings\">", out);
    FOR_EACH (finding, &findings)
        write_finding(out, finding->text);
    fputs("</ol>\n", out);
}

static void write_metrics(FILE *out, const struct view *view)
{
    SCOPED(metric_set) struct metric_set set = metric_set_of(view);
    if (!set.metrics.count)
        return;
    fputs("<h3>Metrics</h3>\n<table class=\"metrics\"><tbody>\n", out);
    FOR_EACH (metric, &set.metrics) {
        struct metric_value value = metric_of_view(&set, metric);
        SCOPED(heap) char *text = metric_spell(metric->kind, value);
        fputs("<tr>", out);
        markup_element(out, "td", "%s", metric->title);
        markup_element(out,
                       value.is_flagged ? "td class=\"number flagged\"" : "td class=\"number\"",
                       "%s", text);
        markup_element(out, "td class=\"muted\"", "%s",
                       value.is_flagged     ? metric->kind->advice
                       : value.is_uncertain ? "Rests on too few samples."
                                            : "");
        fputs("</tr>\n", out);
    }
    fputs("</tbody></table>\n", out);
}

static void write_events(FILE *out, const struct view *view, const struct summary *summary)
{
    if (view_has_only_a_clock(view) || !summary->events.list.count)
        return;
    fputs("<h3>Events of the whole run</h3>\n<table class=\"events\"><thead><tr><th>Event</th>"
          "<th class=\"number\">Count</th><th class=\"number\">Samples</th><th></th></tr></thead>"
          "<tbody>\n",
          out);
    FOR_EACH (event, &summary->events.list) {
        struct figure count =
            (event->unit == UNIT_NANOSECONDS ? figure_seconds : figure_count)(event->count);
        bool has_samples = event->is_sampled && !summary->lacks_samples;
        fputs("<tr>", out);
        markup_element(out, "td", "%s", event->name);
        markup_element(out, "td class=\"number\"", "%s", event->is_absent ? "-" : count.text);
        markup_element(out, "td class=\"number\"", "%s",
                       has_samples ? figure_count(event->samples).text : "-");
        if (!event->is_absent && event->running_share < 1 && !event->is_total)
            markup_element(out, "td class=\"muted\"", "Scaled: ran %.1f%% of the time",
                           (double)(int)(1000 * event->running_share) / 10);
        else
            markup_element(out, "td class=\"muted\"", "%s", event->is_absent ? "Not counted" : "");
        fputs("</tr>\n", out);
    }
    fputs("</tbody></table>\n", out);
}

void html_write_summary(FILE *out, const struct export_source *source)
{
    const struct view *view = source->view;
    SCOPED(summary) struct summary summary = summary_of(view);
    write_figures(out, view, &summary);
    write_setting(out, view);
    write_findings(out, view);
    write_metrics(out, view);
    write_events(out, view, &summary);
    html_write_warnings(out, source->warnings);
}
