/* The source of the hottest functions, with the cost of each line. */
#include "formats/html_parts.h"
#include "formats/markup.h"
#include "formats/viewer.h"
#include "profile/lacks.h"
#include "query/arrange.h"
#include "query/focus.h"
#include "query/groups.h"
#include "query/keys.h"

enum { FUNCTION_LIMIT = 10, WHOLE_LISTING_LIMIT = 80, HOT_LINE_LIMIT = 20, CONTEXT_ROWS = 2 };

#define GAP_HEADING "..."

/* By row: whether it is one of the heaviest, or near one. */
static bool *choose_rows(const struct table *listing)
{
    size_t count = listing->rows.count;
    bool *is_kept = xcalloc(count, sizeof *is_kept);
    SCOPED(heap) bool *is_hot = xcalloc(count, sizeof *is_hot);
    for (size_t round = 0; round < HOT_LINE_LIMIT; round++) {
        size_t best = 0;
        uint64_t most = 0;
        for (size_t row = 0; row < count; row++)
            if (!is_hot[row] && listing->rows.items[row].weight > most) {
                best = row;
                most = listing->rows.items[row].weight;
            }
        is_hot[best] = true;
        for (size_t row = best - MIN(best, CONTEXT_ROWS); row <= best + CONTEXT_ROWS; row++)
            if (row < count)
                is_kept[row] = true;
    }
    return is_kept;
}

static void abridge(struct table *listing, const struct view *view)
{
    if (listing->rows.count <= WHOLE_LISTING_LIMIT)
        return;
    SCOPED(heap) bool *is_kept = choose_rows(listing);
    const char *owed_heading = NULL;
    uint64_t dropped_weight = 0;
    listing->order.count = 0;
    for (uint32_t id = 0; id < listing->rows.count; id++) {
        struct row *row = &listing->rows.items[id];
        if (row->heading && (!owed_heading || !text_equal(row->heading, GAP_HEADING)))
            owed_heading = row->heading;
        if (is_kept[id]) {
            row->heading = TAKE(owed_heading);
            vector_push(&listing->order, id);
        } else {
            owed_heading = owed_heading ? owed_heading : GAP_HEADING;
            dropped_weight += row->weight;
        }
    }
    if (listing->order.count < listing->rows.count)
        listing->footnote =
            arena_printf(&listing->arena, "Lighter lines left out: %s, with %s of the total",
                         figure_count(listing->rows.count - listing->order.count).text,
                         viewer_share(dropped_weight, view->total[view->weight]).text);
}

static void add_new_warnings(warning_list *warnings, warning_list *more)
{
    FOR_EACH (warning, more) {
        bool is_new = true;
        FOR_EACH (known, warnings)
            is_new &= !text_equal(known->lines.items[0], warning->lines.items[0]);
        if (is_new) {
            vector_push(warnings, (struct warning){warning->lines, .is_minor = true});
            warning->lines = (string_list){0};
        }
    }
}

/* Of one function, and not of others that have its name. */
static struct error *list_function(const struct export_source *source, struct hot_function *hot,
                                   warning_list *warnings)
{
    const struct profile *profile = source->view->profile;
    SCOPED(heap) bool *is_chosen = xcalloc(profile->functions.count, sizeof *is_chosen);
    is_chosen[hot->function] = true;
    struct focus focus = {.name = profile->functions.items[hot->function].name, is_chosen};
    SCOPED(warning_list) warning_list own = {0};
    TRY(report_source(&(struct question){source->view, .result_directory = source->result_directory,
                                         &own, &focus},
                      &hot->listing));
    TRY(table_arrange(&hot->listing, &(struct arrangement){0}));
    abridge(&hot->listing, source->view);
    add_new_warnings(warnings, &own);
    return NULL;
}

struct hot_source hot_source_of(const struct export_source *source, const struct table *hotspots)
{
    const struct view *view = source->view;
    struct hot_source hot = {0};
    if (profile_lacks(view->profile, LACKS_LINES)) {
        warning_add(&hot.warnings, "the imported file had no source lines");
        vector_last(&hot.warnings)->is_minor = true;
        return hot;
    }
    /* The table has a row for each of these groups, in their order. */
    SCOPED(grouping)
    struct grouping functions = grouping_of(view, &(enum group_key){KEY_FUNCTION}, 1);
    SCOPED(map) struct map explained_modules = {0};
    FOR_EACH (row, &hotspots->order) {
        const struct tally *tally = functions.groups.items[*row].tally;
        struct key_facts facts = key_facts_of(view->profile, tally);
        struct hot_function next = {facts.frame->function, *row,
                                    .weight = hotspots->rows.items[*row].weight};
        if (hot.functions.count == FUNCTION_LIMIT ||

            !next.weight)
            break;
        SCOPED(error) struct error *error = list_function(source, &next, &hot.warnings);
        if (!error) {
            vector_push(&hot.functions, next);
            continue;
        }
        table_cleanup(&next.listing);
        if (!map_get(&explained_modules, facts.location->module)) {
            warning_add(&hot.warnings, "%s", error->message);
            vector_last(&hot.warnings)->is_minor = true;
        }
        map_put(&explained_modules, facts.location->module, 1);
    }
    return hot;
}

void hot_source_cleanup(struct hot_source *hot)
{
    FOR_EACH (function, &hot->functions)
        table_cleanup(&function->listing);
    vector_free(&hot->functions);
    warning_list_cleanup(&hot->warnings);
}

void html_write_source(FILE *out, const struct view *view, const struct hot_source *hot)
{
    FOR_EACH (function, &hot->functions) {
        fprintf(out, "<article id=\"source-%td\"><h3>", function - hot->functions.items + 1);
        markup_element(out, "code", "%s", view->profile->functions.items[function->function].name);
        markup_element(out, "span class=\"muted\"", " %s, %s",
                       viewer_figure(view, function->weight).text,
                       viewer_share(function->weight, view->total[view->weight]).text);
        fputs("</h3>\n", out);
        html_write_table(out, (struct html_table){.table = &function->listing});
        fputs("</article>\n", out);
    }
    html_write_warnings(out, &hot->warnings);
}
