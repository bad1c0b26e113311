#include "cli/wait_text.h"

#include "cli/table_text.h"
#include "query/arrange.h"
#include "query/reports.h"
#include "query/waits.h"

enum { WAIT_ROWS = 5, HISTOGRAM_ROWS = 8, BAR_WIDTH = 30 };

static void print_thread_time(const struct console *console, struct thread_time time)
{
    const struct {
        const char *name;
        uint64_t time_ns;
    } parts[] = {{"running", time.running_ns},
                 {"preempted", time.preempted_ns},
                 {"waiting", time.waiting_ns}};
    uint64_t whole_ns = time.running_ns + time.preempted_ns + time.waiting_ns;
    console_print(console, TONE_PLAIN, "Thread time: ");
    FOR_EACH_IN_ARRAY (part, parts)
        console_print(console, TONE_PLAIN, "%s%s %s (%.0f%%)", part > parts ? ", " : "",
                      figure_seconds(part->time_ns).text, part->name,
                      percent_of(part->time_ns, whole_ns));
    putc('\n', console->file);
}

/* One thread and none keep rows of their own; more share rows where there would be too many. */
static void print_concurrency(const struct console *console, const u64_vector *histogram)
{
    uint64_t whole_ns = 0;
    FOR_EACH (time_ns, histogram)
        whole_ns += *time_ns;
    if (!whole_ns)
        return;
    size_t step =
        histogram->count <= HISTOGRAM_ROWS ? 1 : (histogram->count - 3) / (HISTOGRAM_ROWS - 2) + 1;
    console_line(console, TONE_STRONG, "%9s  %5s  Threads running or ready", "Elapsed", "Share");
    for (size_t first = 0, end; first < histogram->count; first = end) {
        end = MIN(first + (first < 2 ? 1 : step), histogram->count);
        uint64_t time_ns = 0;
        for (size_t threads = first; threads < end; threads++)
            time_ns += histogram->items[threads];
        SCOPED(heap)
        char *label =
            end - first > 1 ? xasprintf("%zu-%zu", first, end - 1) : xasprintf("%zu", first);
        char bar[BAR_WIDTH + 1] = {0};
        double percent = percent_of(time_ns, whole_ns);
        memset(bar, '#', (size_t)(percent * BAR_WIDTH / 100 + 0.5));
        console_line(console, TONE_PLAIN, "%9s %5.1f%%  %-*s%s", figure_seconds(time_ns).text,
                     percent, *bar ? (step > 1 ? 10 : 3) : 0, label, bar);
    }
    putc('\n', console->file);
}

void waits_print(const struct console *console, const struct view *view)
{
    if (!view->stalls)
        return;
    print_thread_time(console, thread_time_of(view));
    putc('\n', console->file);
    SCOPED(table) struct table table = {0};
    report_top_waits(view, &table);
    if (succeeded(table_arrange(&table, &(struct arrangement){.limit = WAIT_ROWS})) &&
        table.order.count) {
        table_print(console, &table);
        putc('\n', console->file);
    }
    SCOPED(vector) u64_vector histogram = concurrency_histogram(view);
    print_concurrency(console, &histogram);
}
