/* One page that needs nothing else. Only zooming and searching its flame graphs takes a script. */
#include "base/digest.h"
#include "base/version.h"
#include "formats/flame_picture.h"
#include "formats/html_parts.h"
#include "formats/markup.h"
#include "formats/viewer.h"
#include "query/arrange.h"
#include "query/carried.h"
#include "query/reports.h"

enum { HOTSPOT_ROWS = 50, OTHER_ROWS = 10 };

/* What a hotspot needs for a row beyond the first few. */
#define LEAST_PERCENT 0.5

struct page {
    const struct export_source *source;
    struct table hotspots, modules, threads, waits, tasks;
    struct hot_source hot;
    struct view thread_view;
    /* A result with waits has a second flame graph, unless the first is already of them. */
    struct selection wait_selection;
    struct view wait_view;
};

static void page_cleanup(struct page *page)
{
    struct table *tables[] = {&page->hotspots, &page->modules, &page->threads, &page->waits,
                              &page->tasks};
    FOR_EACH_IN_ARRAY (table, tables)
        table_cleanup(*table);
    hot_source_cleanup(&page->hot);
    view_cleanup(&page->thread_view);
    view_cleanup(&page->wait_view);
}

static struct error *ask(const struct view *view, report_maker *make, enum group_key key,
                         size_t limit, struct table *table)
{
    /* They would say why a table is empty, and the page leaves such a table out. */
    SCOPED(warning_list) warning_list unheard = {0};
    TRY(make(&(struct question){view, {&key, 1, 0}, .warnings = &unheard}, table));
    return table_arrange(table, &(struct arrangement){.limit = limit});
}

static void drop_slight_rows(struct table *table, const struct view *view)
{
    while (table->order.count > OTHER_ROWS &&
           percent_of(table->rows.items[*vector_last(&table->order)].weight,
                      view->total[view->weight]) < LEAST_PERCENT) {
        table->order.count--;
        table->omitted_rows++;
    }
}

static struct error *gather(struct page *page)
{
    const struct view *view = page->source->view;
    TRY(ask(view, report_top_functions, KEY_FUNCTION, HOTSPOT_ROWS, &page->hotspots));
    drop_slight_rows(&page->hotspots, view);
    TRY(ask(view, report_hotspots, KEY_MODULE, OTHER_ROWS, &page->modules));
    TRY(view_open(&page->thread_view, view->profile, view->selection, BY_THREAD));
    TRY(ask(&page->thread_view, report_hotspots, KEY_THREAD, OTHER_ROWS, &page->threads));
    TRY(ask(view, report_tasks, KEY_TASK, OTHER_ROWS, &page->tasks));
    page->hot = hot_source_of(page->source, &page->hotspots);
    if (!view->stalls)
        return NULL;
    report_top_waits(view, &page->waits);
    TRY(table_arrange(&page->waits, &(struct arrangement){.limit = OTHER_ROWS}));
    if (view_is_stall_event(view, view->weight) || !page->waits.order.count)
        return NULL;
    page->wait_selection = *view->selection;
    page->wait_selection.event = view_event(view, view->stalls + WAIT_TIME)->name;
    return view_open(&page->wait_view, view->profile, &page->wait_selection, BY_STACK);
}

/* In base 64, as a content security policy names a script. */
static void write_digest(FILE *out, struct bytes script)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint8_t digest[SHA256_SIZE + 1] = {0};
    struct sha256 sha = sha256_start();
    sha256_add(&sha, script);
    sha256_finish(&sha, digest);
    for (size_t bit = 0; bit / 8 < SHA256_SIZE; bit += 6)
        putc(digits[(digest[bit / 8] << 8 | digest[bit / 8 + 1]) >> (10 - bit % 8) & 63], out);
    putc('=', out);
}

static void write_file(FILE *out, const char *tag, struct bytes text)
{
    fprintf(out, "<%s>%.*s</%s>\n", tag, (int)text.size, (const char *)text.data, tag);
}

static void write_head(FILE *out, const struct export_source *source, struct bytes script)
{
    fputs("<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; base-uri "
          "'none'; form-action 'none'; style-src 'unsafe-inline'; script-src 'sha256-",
          out);
    write_digest(out, script);
    fputs("'\">\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n", out);
    SCOPED(heap) char *title = viewer_title(source);
    markup_element(out, "title", "%s", title);
    write_file(out, "style", markup_file("page.css"));
    write_file(out, "style", markup_file("flame.css"));
    fputs("</head>\n", out);
}

static void write_flame(FILE *out, const struct view *view, warning_list *told)
{
    SCOPED(flame_cut) struct flame_cut cut;
    flame_cut_open(&cut, view);
    markup_element(out, "p class=\"muted\"",
                   "Callers stand above their callees, each as wide as its share of %s: %s in all.",
                   viewer_event_name(view), viewer_figure(view, view->total[view->weight]).text);
    size_t first = told->count;
    carried_warn_of_stacks(view->profile, told);
    flame_cut_warn(&cut, told);
    if (told->count > first)
        html_write_warnings(out, &(warning_list){told->items + first, told->count - first, 0});
    fputs("<figure>", out);
    flame_picture_write(out, &cut, "width=\"100%\"");
    fputs("</figure>\n", out);
}

static void write_summary(FILE *out, const struct page *page)
{
    html_write_summary(out, page->source);
}

static void write_hotspots(FILE *out, const struct page *page)
{
    const struct view *view = page->source->view;
    if (!page->hotspots.order.count)
        markup_element(out, "p", "No samples%s.",
                       selection_is_narrowed(view->selection) ? " pass the filters" : "");
    html_write_table(out, (struct html_table){&page->hotspots, view, &page->hot});
    const struct {
        const char *title;
        const struct table *table;
    } groupings[] = {{"By module", &page->modules}, {"By thread", &page->threads}};
    FOR_EACH_IN_ARRAY (grouping, groupings)
        if (grouping->table->rows.count > 1) {
            markup_element(out, "h3", "%s", grouping->title);
            html_write_table(out, (struct html_table){grouping->table, .summed = view});
        }
}

static void write_calls(FILE *out, const struct page *page)
{
    write_flame(out, page->source->view, page->source->warnings);
}

static void write_waits(FILE *out, const struct page *page)
{
    html_write_table(out, (struct html_table){.table = &page->waits});
    if (page->wait_view.profile)
        write_flame(out, &page->wait_view, page->source->warnings);
}

static void write_tasks(FILE *out, const struct page *page)
{
    html_write_table(out, (struct html_table){.table = &page->tasks});
}

static void write_source(FILE *out, const struct page *page)
{
    html_write_source(out, page->source->view, &page->hot);
}

static void write_body(FILE *out, const struct page *page)
{
    const struct view *view = page->source->view;
    bool has_weight = view->total[view->weight];
    const struct {
        const char *id, *title;
        void (*write)(FILE *out, const struct page *page);
        bool is_shown;
    } sections[] = {
        {"summary", "Summary", write_summary, true},
        {"hotspots", "Hotspots", write_hotspots, true},
        {"flame", "Flame graph", write_calls, has_weight},
        {"waits", "Waits", write_waits, page->waits.order.count},
        {"tasks", "Tasks and frames", write_tasks, page->tasks.order.count},
        {"source", "Hot source", write_source, has_weight},
    };
    fputs("<body>\n<header>", out);
    markup_element(out, "h1", "%s%s%s", path_base_name(page->source->result_directory),
                   selection_is_narrowed(view->selection) ? " (filtered)" : "",
                   profile_is_complete(view->profile) ? "" : " (partial)");
    fputs("<nav>", out);
    FOR_EACH_IN_ARRAY (section, sections)
        if (section->is_shown)
            fprintf(out, "<a href=\"#%s\">%s</a>", section->id, section->title);
    fputs("</nav></header>\n<main>\n", out);
    FOR_EACH_IN_ARRAY (section, sections)
        if (section->is_shown) {
            fprintf(out, "<section id=\"%s\"><h2>%s</h2>\n", section->id, section->title);
            section->write(out, page);
            fputs("</section>\n", out);
        }
    fputs("</main>\n<footer class=\"muted\">Made by Sonde " SONDE_VERSION "</footer>\n", out);
}

struct error *html_write(FILE *out, const struct export_source *source)
{
    SCOPED(page) struct page page = {.source = source};
    TRY(gather(&page));
    SCOPED(buffer) struct buffer script = flame_picture_script();
    write_head(out, source, buffer_bytes(&script));
    write_body(out, &page);
    write_file(out, "script", buffer_bytes(&script));
    fputs("</body>\n</html>\n", out);
    return NULL;
}
