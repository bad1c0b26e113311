#include "cli/summary_text.h"

#include "cli/findings_text.h"
#include "cli/metric_text.h"
#include "cli/table_text.h"
#include "cli/wait_text.h"
#include "profile/lacks.h"
#include "query/hw_intake.h"
#include "query/keys.h"
#include "query/summary.h"
#include "symbols/demangle.h"
#include "unwind/unwinder.h"

enum {
    LABEL_WIDTH = 16,
    LISTED_MODULES_LIMIT = 6,
    LISTED_MARKS_LIMIT = 10,
    COMMAND_WIDTH = 200,
    SUGGESTED_NAME_LIMIT = 40
};

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void print_run(const struct console *console, const struct view *view,
                      const struct summary *summary, const char *result_directory)
{
    const struct profile *profile = view->profile;
    SCOPED(heap) char *end = spell_run_end(&profile->run);
    const char *command = profile_property(profile, "command");
    console_print(console, TONE_STRONG, "%s", result_directory);
    console_line(console, TONE_PLAIN, ": %s of %.*s%s (%s)", profile_property(profile, "analysis"),
                 COMMAND_WIDTH, command, strlen(command) > COMMAND_WIDTH ? "..." : "", end);
    console_line(console, TONE_PLAIN, "%s, %s, kernel %s", profile_property(profile, "hostname"),
                 profile_property(profile, "arch"), profile_property(profile, "kernel"));
    console_print(console, TONE_PLAIN, "%s elapsed, ", figure_seconds(summary->elapsed_ns).text);
    if (summary->paused_ns)
        console_print(console, TONE_PLAIN, "%s of it paused, ",
                      figure_seconds(summary->paused_ns).text);
    if (view->time)
        console_print(console, TONE_PLAIN, "%s of CPU time%s ",
                      figure_seconds(summary->cpu_time_ns).text,
                      profile->events.count > 1 ? "," : " in");
    console_line(console, TONE_PLAIN, "%s sample%s%s, %s thread%s",
                 figure_count(summary->samples).text, plural(summary->samples),
                 selection_is_narrowed(view->selection) ? " (filtered)" : "",
                 figure_count(summary->thread_count).text, plural(summary->thread_count));
    if (profile->run.start_ns)
        console_line(console, TONE_PLAIN, "This is the end of a longer run, from %s on",
                     figure_seconds(profile->run.start_ns).text);
}

static void print_list(const struct console *console, const char *opening, const string_list *parts)
{
    SCOPED(heap) char *list = string_list_join(parts, ", ");
    if (parts->count)
        console_line(console, TONE_PLAIN, "%s%s", opening, list);
}

/* Only what the file said. */
static void print_made_run(const struct console *console, const struct view *view,
                           const struct summary *summary, const char *result_directory)
{
    static const char *const keys[] = {"hostname", "arch", "kernel"};
    const struct profile *profile = view->profile;
    const char *command = profile_property(profile, "command");
    console_print(console, TONE_STRONG, "%s", result_directory);
    console_line(console, TONE_PLAIN, ": imported from %s%s%.*s",
                 profile_property(profile, "imported_format"), *command ? ", of " : "",
                 COMMAND_WIDTH, command);
    SCOPED(string_list) string_list target = {0}, figures = {0};
    FOR_EACH_IN_ARRAY (key, keys)
        if (*profile_property(profile, *key))
            string_list_add(&target, profile_property(profile, *key));
    print_list(console, "", &target);
    if (!summary->lacks_elapsed)
        string_list_take(&figures,
                         xasprintf("%s elapsed", figure_seconds(summary->elapsed_ns).text));
    if (view->time)
        string_list_take(&figures,
                         xasprintf("%s of CPU time", figure_seconds(summary->cpu_time_ns).text));
    if (!summary->lacks_samples)
        string_list_take(&figures, xasprintf("%s sample%s", figure_count(summary->samples).text,
                                             plural(summary->samples)));
    if (!summary->lacks_threads)
        string_list_take(&figures,
                         xasprintf("%s thread%s", figure_count(summary->thread_count).text,
                                   plural(summary->thread_count)));
    print_list(console, selection_is_narrowed(view->selection) ? "Filtered: " : "", &figures);
}

static void print_lacks(const struct console *console, const struct profile *profile)
{
    SCOPED(string_list) string_list lacks = {0};
    for (enum lack lack = 0; lack < LACK_COUNT; lack++)
        if (profile_lacks(profile, lack))
            string_list_add(&lacks, lack_text(lack));
    print_list(console, "Not in the file: ", &lacks);
}

static void print_marks(const struct console *console, const struct profile *profile)
{
    size_t count = 0;
    FOR_EACH (mark, &profile->intervals)
        if (mark->kind == INTERVAL_MARK && count++ < LISTED_MARKS_LIMIT)
            console_line(console, TONE_PLAIN, "Mark at %s%s%s", figure_seconds(mark->start_ns).text,
                         *mark->name ? ": " : "", mark->name);
    if (count > LISTED_MARKS_LIMIT)
        console_line(console, TONE_PLAIN, "... and %zu more marks, which --format json lists",
                     count - LISTED_MARKS_LIMIT);
}

static void print_label(const struct console *console, const char *label)
{
    console_print(console, TONE_FAINT, "%-*s", LABEL_WIDTH, label);
}

static void print_stacks(const struct console *console, const struct view *view,
                         const struct summary *summary)
{
    /* Rounded down, so that only all of them is 100%. */
    uint64_t tenths = 1000 * summary->whole_stacks / summary->samples;
    print_label(console, "Whole stacks");
    console_print(console, TONE_PLAIN, "%.1f%%", (double)tenths / 10);
    uint64_t by_reason[STOP_COUNT + 1] = {0};
    FOR_EACH (stop, &view->profile->stops)
        by_reason[MIN(stop->reason, STOP_COUNT)] += stop->samples;
    for (uint32_t reason = STOP_WHOLE + 1; reason <= STOP_COUNT; reason++)
        if (by_reason[reason] && !selection_is_narrowed(view->selection))
            console_print(console, TONE_PLAIN, "; %s %s", figure_count(by_reason[reason]).text,
                          stop_reason_text(reason));
    putc('\n', console->file);
}

static void print_modules_without_symbols(const struct console *console, const struct view *view)
{
    const struct profile *profile = view->profile;
    /* A stripped library still names the functions that it exports. */
    SCOPED(heap) bool *lacks_names = xcalloc(profile->modules.count, sizeof *lacks_names);
    FOR_EACH (tally, &view->tallies) {
        struct key_facts facts = key_facts_of(profile, tally);
        lacks_names[facts.location->module] |= facts.function->kind == FUNCTION_UNNAMED &&
                                               facts.module->kind == MODULE_FILE &&
                                               facts.module->symbols < SYMBOLS_DEBUG_INFO;
    }
    size_t count = 0;
    print_label(console, "Without symbols");
    for (size_t id = 1; id < profile->modules.count; id++)
        if ((lacks_names[id] || profile->modules.items[id].symbols == SYMBOLS_NONE) &&
            count++ < LISTED_MODULES_LIMIT)
            console_print(console, TONE_PLAIN, "%s%s", count > 1 ? ", " : "",
                          profile->modules.items[id].name);
    if (count > LISTED_MODULES_LIMIT)
        console_print(console, TONE_PLAIN, " and %zu more", count - LISTED_MODULES_LIMIT);
    console_line(console, TONE_PLAIN, "%s", count ? "" : "no module");
}

static void print_unsampled(const struct console *console, const struct view *view,
                            const struct summary *summary)
{
    size_t id = (view->time ? view->time : view->weight) - COST_FIRST_EVENT;
    if (id >= summary->events.list.count || !summary->events.list.items[id].is_sampled)
        return;
    const struct event_reading *event = &summary->events.list.items[id];
    uint64_t rest = event->count - event->sampled;
    print_label(console, view->time ? "Unsampled time" : "Unsampled");
    console_line(console, TONE_PLAIN, "%s (%.1f%% of the %s)",
                 (view->time ? figure_seconds(rest) : figure_count(rest)).text,
                 100 * (1 - event_coverage(event)), view->time ? "CPU time" : event->name);
}

static void print_trust(const struct console *console, const struct view *view,
                        const struct summary *summary)
{
    if (summary->samples)
        print_stacks(console, view, summary);
    print_label(console, "Lost samples");
    console_line(console, summary->lost_samples ? TONE_WARNING : TONE_PLAIN, "%s",
                 figure_count(summary->lost_samples).text);
    if (!summary->lacks_unsampled)
        print_unsampled(console, view, summary);
    if (summary->samples)
        print_modules_without_symbols(console, view);
}

static const char *hottest_text(const struct table *hotspots, const char *key)
{
    for (size_t index = 0; index < hotspots->columns.count; index++) {
        const struct cell *cell = table_cell(hotspots, hotspots->order.items[0], index);
        if (text_equal(hotspots->columns.items[index].key, key) && cell->is_set)
            return cell->text;
    }
    return NULL;
}

static void print_next_command(const struct console *console, const struct table *hotspots,
                               const char *result_directory)
{
    bool has_lines = hottest_text(hotspots, "source_file");
    SCOPED(heap)
    char *command =
        command_for_result(has_lines ? "report source" : "report callstacks", result_directory);
    const char *function = hottest_text(hotspots, "function");
    SCOPED(heap) char *name = name_without_parameters(function ? function : "");
    SCOPED(buffer) struct buffer option = {0};
    /* The program's hottest function is the default, so a long name need not be spelled out. */
    if (has_lines && *name && strlen(name) <= SUGGESTED_NAME_LIMIT) {
        buffer_print(&option, " --function ");
        text_shell_quote(&option, name);
    }
    putc('\n', console->file);
    console_print(console, TONE_FAINT, "Next: ");
    console_line(console, TONE_STRONG, "%s%s", command, buffer_text(&option));
}

void summary_print(const struct console *console, const struct view *view,
                   const struct table *hotspots, const warning_list *warnings,
                   const char *result_directory)
{
    SCOPED(summary) struct summary summary = summary_of(view);
    (profile_is_made(view->profile) ? print_made_run : print_run)(console, view, &summary,
                                                                  result_directory);
    print_marks(console, view->profile);
    putc('\n', console->file);
    findings_print(console, view, result_directory);
    metric_print_summary(console, view);
    waits_print(console, view);
    if (hotspots->order.count)
        table_print(console, hotspots);
    else if (!summary.run_samples && summary.paused_ns && summary.paused_ns >= summary.elapsed_ns)
        console_line(console, TONE_PLAIN,
                     "No samples: the run was paused throughout. 'sonde command resume' or "
                     "--resume-after starts sampling");
    else if (!view_has_samples_of(view, view->weight))
        console_line(console, TONE_PLAIN, "No samples: the events were only counted");
    else if (!summary.run_samples && !view->time && view->events.count)
        console_line(console, TONE_PLAIN,
                     "No samples: no event came up to its period. NAME:sa=PERIOD in --knob "
                     "event-config sets a shorter one");
    else if (!summary.run_samples)
        console_line(console, TONE_PLAIN,
                     "No samples: the program used too little CPU time. Give it more work, or try "
                     "--knob sampling-interval=0.1");
    putc('\n', console->file);
    metric_print_events(console, view, &summary.events);
    if (!summary.lacks_health)
        print_trust(console, view, &summary);
    print_lacks(console, view->profile);
    if (warnings->count)
        putc('\n', console->file);
    FOR_EACH (warning, warnings)
        console_warning(console, warning->is_minor ? "note:" : "warning:", warning);
    if (hotspots->order.count)
        print_next_command(console, hotspots, result_directory);
}
