/*
 * When switches are very frequent, the collector takes their stacks in bursts and adds up the brief
 * ones in between. Each sum is shared out here as its thread's latest bursts were.
 */
#include "base/io.h"
#include "finalize/waits.h"

enum { MODELS_MIN = 8, MODELS_MAX = 512 };

#define MODEL_AGE_NS (200 * NS_PER_MS)

/* An exact brief row, and the one before it of its thread and kind. */
struct model {
    size_t row, previous; /* the second is a model, plus one */
};

typedef VECTOR(struct model) model_list;
typedef VECTOR(struct profile_interval) row_list;

static uint64_t series_key(const struct profile_interval *row)
{
    return (uint64_t)row->thread << 32 | row->kind;
}

static void add_to_shares(row_list *shares, const struct profile_interval *model)
{
    struct profile_interval *same = NULL;
    FOR_EACH (share, shares)
        if (share->stack == model->stack && share->object == model->object &&
            share->name == model->name && share->object_name == model->object_name)
            same = share;
    if (!same) {
        vector_push(shares, *model);
        same = vector_last(shares);
    }
    if (same->waker != model->waker || same->waker_stack != model->waker_stack)
        same->waker = same->waker_stack = 0;
    same->merged_count++;
    same->merged_ns += model->duration_ns + 1;
}

static void gather_shares(const struct profile *profile, const model_list *models, size_t latest,
                          uint64_t since_ns, row_list *shares)
{
    for (size_t taken = 0; latest && latest <= models->count && taken < MODELS_MAX; taken++) {
        const struct profile_interval *model =
            &profile->intervals.items[models->items[latest - 1].row];
        if (taken >= MODELS_MIN && model->start_ns + MODEL_AGE_NS < since_ns)
            break;
        add_to_shares(shares, model);
        latest = models->items[latest - 1].previous;
    }
}

static uint64_t portion(uint64_t whole, uint64_t part, uint64_t parts)
{
    return part >= parts ? whole : (uint64_t)((double)whole * ((double)part / (double)parts));
}

/* Both totals stay exact. A share too small for one whole wait falls to those after it. */
static void share_out(struct profile *profile, size_t index, const row_list *shares)
{
    struct profile_interval rest = profile->intervals.items[index];
    uint64_t count = 0, time_ns = 0;
    FOR_EACH (share, shares) {
        count += share->merged_count;
        time_ns += share->merged_ns;
    }
    FOR_EACH (share, shares) {
        struct profile_interval row = *share;
        row.start_ns = rest.start_ns;
        row.duration_ns = rest.duration_ns;
        row.merged_count = portion(rest.merged_count, share->merged_count, count);
        row.merged_ns = portion(rest.merged_ns, share->merged_ns, time_ns);
        count -= share->merged_count;
        time_ns -= share->merged_ns;
        if (!count) {
            profile->intervals.items[index] = row;
        } else if (row.merged_count && row.merged_count < rest.merged_count) {
            rest.merged_count -= row.merged_count;
            rest.merged_ns -= MIN(row.merged_ns, rest.merged_ns);
            vector_push(&profile->intervals, row);
        }
    }
}

/* The shares that round to nothing must fall to the usual stack, and not to a rare one. */
static int share_compare(const void *left, const void *right)
{
    const struct profile_interval *a = left, *b = right;
    return a->merged_ns != b->merged_ns ? COMPARE(a->merged_ns, b->merged_ns)
                                        : COMPARE(a->start_ns, b->start_ns);
}

void waits_share_thinned(struct waits *waits)
{
    struct profile *profile = waits->profile;
    SCOPED(vector) model_list models = {0};
    SCOPED(vector) row_list shares = {0};
    SCOPED(map) struct map latest = {0};
    size_t next = 0;
    FOR_EACH (index, &waits->thinned_rows) {
        for (; next < waits->placed.count && waits->placed.items[next].row < *index; next++) {
            const struct placed_row *placed = &waits->placed.items[next];
            const struct profile_interval *row = &profile->intervals.items[placed->row];
            if (placed->point.call.flags & CALL_WAS_POLLED || row->duration_ns >= BRIEF_WAIT_NS)
                continue;
            vector_push(&models, (struct model){placed->row, map_get(&latest, series_key(row))});
            map_put(&latest, series_key(row), models.count);
        }
        const struct profile_interval *merged = &profile->intervals.items[*index];
        shares.count = 0;
        gather_shares(profile, &models, map_get(&latest, series_key(merged)), merged->start_ns,
                      &shares);
        vector_sort(&shares, share_compare);
        share_out(profile, *index, &shares);
    }
}
