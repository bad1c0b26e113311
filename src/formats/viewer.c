#include "formats/viewer.h"
#include "profile/lacks.h"

#include <inttypes.h>

const char *viewer_event_name(const struct view *view)
{
    return view->weight ? view_event(view, view->weight)->name : "samples";
}

enum event_unit viewer_unit(const struct view *view)
{
    uint32_t unit = view->weight ? view_event(view, view->weight)->unit : UNIT_COUNT;
    return unit <= UNIT_BYTES ? (enum event_unit)unit : UNIT_COUNT;
}

struct figure viewer_figure(const struct view *view, uint64_t weight)
{
    enum { SHORTEST_NS = 500000 };
    if (viewer_unit(view) == UNIT_NANOSECONDS)
        return weight && weight < SHORTEST_NS ? (struct figure){"<0.001s"} : figure_seconds(weight);
    struct figure figure = figure_count(weight);
    size_t length = strlen(figure.text);
    if (viewer_unit(view) == UNIT_BYTES)
        snprintf(figure.text + length, sizeof figure.text - length, " bytes");
    return figure;
}

struct figure viewer_share(uint64_t part, uint64_t whole)
{
    struct figure figure = {"<0.1%"};
    if (!part || percent_of(part, whole) >= 0.05)
        snprintf(figure.text, sizeof figure.text, "%.1f%%", percent_of(part, whole));
    return figure;
}

char *viewer_options(const struct view *view)
{
    SCOPED(string_list) string_list words = {0};
    selection_add_options(view->selection, &words);
    if (view->selection->shows_wakers)
        string_list_add(&words, "--wait-stack=waker");
    return string_list_quote(&words);
}

char *viewer_title(const struct export_source *source)
{
    const struct view *view = source->view;
    const char *command = profile_property(view->profile, "command");
    return xasprintf("%s%s%s (%s%s%s)", path_base_name(source->result_directory),
                     *command ? ": " : "", command, viewer_event_name(view),
                     selection_is_narrowed(view->selection) ? ", filtered" : "",
                     profile_is_complete(view->profile) ? "" : ", partial");
}

char *viewer_thread_title(const struct profile *profile, uint32_t thread)
{
    if (thread == NO_THREAD || profile_lacks(profile, LACKS_THREADS))
        return xstrdup("all threads");
    const struct profile_thread *row = &profile->threads.items[thread];
    const struct profile_process *process = &profile->processes.items[row->process];
    if (row->tid == process->pid && text_equal(row->name, process->name))
        return xasprintf("%s (%" PRIu32 ")", row->name, row->tid);
    return xasprintf("%s (%" PRIu32 ") in %s (%" PRIu32 ")", row->name, row->tid, process->name,
                     process->pid);
}

void viewer_warn_of_order(const struct export_source *source)
{
    if (!profile_lacks(source->view->profile, LACKS_TIME))
        return;
    warning_add(source->warnings, "the order along the viewer's time axis means nothing");
    warning_explain(source->warnings,
                    "The imported file had no times. Use the views that add up stacks.");
}
