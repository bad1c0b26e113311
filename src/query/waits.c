#include "query/waits.h"

#include "query/keys.h"
#include "symbols/demangle.h"

static int row_compare(const void *left, const void *right)
{
    const struct wait_row *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(b->time_ns, a->time_ns) : COMPARE(a->tally, b->tally);
}

static uint64_t wait_time_of(const struct view *view, const struct tally *tally)
{
    return view_cost(view, tally)[view->stalls + WAIT_TIME];
}

static void add_to_row(const struct view *view, struct wait_row *row, const struct tally *tally,
                       uint64_t waker_ns)
{
    const struct profile *profile = view->profile;
    const struct tally *other = row->tally ? row->tally : tally;
    row->group.mixes_modules |=
        key_id(profile, other, KEY_MODULE) != key_id(profile, tally, KEY_MODULE);
    row->group.mixes_functions |=
        key_id(profile, other, KEY_FUNCTION) != key_id(profile, tally, KEY_FUNCTION);
    row->time_ns += wait_time_of(view, tally);
    row->count += view_cost(view, tally)[view->stalls + WAIT_COUNT];
    if (!row->tally || wait_time_of(view, tally) > wait_time_of(view, row->tally))
        row->group.tally = row->tally = tally;
    if (tally->waker_frame && waker_ns >= row->waker_ns) {
        row->waker = profile->frames.items[tally->waker_frame].function;
        row->waker_ns = waker_ns;
    }
    row->kind = row->tally->site->kind;
    row->object = row->tally->site->object;
    row->function = profile->frames.items[row->tally->frame].function;
}

wait_rows wait_rows_by(const struct view *view, const enum group_key *keys, size_t key_count)
{
    wait_rows rows = {0};
    SCOPED(grouping) struct grouping grouping = grouping_of_all(view, keys, key_count);
    SCOPED(map) struct map waker_times = {0}; /* by group and function */
    vector_resize(&rows, grouping.groups.count);
    FOR_EACH (tally, &view->tallies) {
        if (!tally_is_wait(tally))
            continue;
        uint32_t group = grouping.group_of_tally.items[tally - view->tallies.items];
        uint64_t waker = (uint64_t)(group + 1) << 32 | key_id(view->profile, tally, KEY_WAKER);
        map_put(&waker_times, waker, map_get(&waker_times, waker) + wait_time_of(view, tally));
        add_to_row(view, &rows.items[group], tally, map_get(&waker_times, waker));
    }
    size_t kept = 0;
    FOR_EACH (row, &rows)
        if (row->tally)
            rows.items[kept++] = *row;
    rows.count = kept;
    vector_sort(&rows, row_compare);
    return rows;
}

wait_rows wait_rows_of(const struct view *view)
{
    static const enum group_key keys[] = {KEY_FUNCTION, KEY_SOURCE_LINE, KEY_WAIT_KIND,
                                          KEY_WAIT_OBJECT};
    return wait_rows_by(view, keys, COUNT_OF(keys));
}

char *wait_describe(const struct profile *profile, const struct tally *tally)
{
    struct key_facts facts = key_facts_of(profile, tally);
    SCOPED(buffer) struct buffer text = {0};
    SCOPED(heap) char *function = name_without_parameters(facts.function->name);
    buffer_printf(&text, "%s%s%s", facts.wait_kind, facts.wait_object ? " " : "",
                  facts.wait_object ? facts.wait_object : "");
    if (facts.function->kind != FUNCTION_MARKER)
        buffer_printf(&text, " in %s", function);
    if (facts.source_path && facts.frame->line)
        buffer_printf(&text, " (%s:%u)", path_base_name(facts.source_path), facts.frame->line);
    return xstrdup(buffer_text(&text));
}
