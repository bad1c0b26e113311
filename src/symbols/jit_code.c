#include "symbols/jit_code.h"

void jit_code_add(struct jit_code *code, struct jit_entry entry)
{
    entry.order = (uint32_t)code->entries.count;
    vector_push(&code->entries, entry);
}

static int entry_compare(const void *left, const void *right)
{
    const struct jit_entry *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->order, b->order);
}

static void sort_entries(struct jit_code *code)
{
    vector_sort(&code->entries, entry_compare);
    uint64_t reach = 0;
    FOR_EACH (entry, &code->entries)
        entry->reach = reach = MAX(reach, entry->start + entry->size);
    code->is_sorted = true;
}

static bool is_later(const struct jit_entry *a, const struct jit_entry *b)
{
    return a->time_ns != b->time_ns ? a->time_ns > b->time_ns : a->order > b->order;
}

/* The entries that cover one address, as seen from one time. */
struct rivals {
    struct jit_entry *timed, *listed; /* the last of each kind that was announced by then */
    struct jit_entry *next;           /* the first of a perf map's that came later */
};

static void weigh(struct rivals *rivals, struct jit_entry *entry, uint64_t time_ns)
{
    struct jit_entry **last = entry->is_timed ? &rivals->timed : &rivals->listed;
    if (entry->time_ns <= time_ns && (!*last || is_later(entry, *last)))
        *last = entry;
    if (entry->time_ns > time_ns && !entry->is_timed &&
        (!rivals->next || is_later(rivals->next, entry)))
        rivals->next = entry;
}

static void choose(struct jit_answer *answer, struct rivals rivals, uint64_t time_ns)
{
    struct jit_entry *timed = rivals.timed, *listed = rivals.listed, *next = rivals.next;
    /* A runtime that writes both files may hold the jitdump's end back in a buffer. */
    if (timed && (!listed || listed->since_ns <= timed->time_ns ||
                  (listed->start == timed->start && listed->size == timed->size))) {
        answer->entry = time_ns < timed->end_ns ? timed : NULL;
        return;
    }
    answer->entry = listed ? listed : next;
    answer->is_doubtful =
        next && (listed ? next->since_ns <= time_ns && !bytes_equal(next->name, listed->name)
                        : next->since_ns > time_ns);
}

static struct jit_answer search(struct jit_code *code, uint64_t runtime_addr, uint64_t time_ns)
{
    struct jit_answer answer = {.to_ns = JIT_FOREVER};
    struct rivals rivals = {0};
    for (size_t i = vector_count_up_to(&code->entries, start, runtime_addr);
         i-- && code->entries.items[i].reach > runtime_addr;) {
        struct jit_entry *entry = &code->entries.items[i];
        if (runtime_addr - entry->start >= entry->size)
            continue;
        weigh(&rivals, entry, time_ns);
        const uint64_t changes[] = {entry->since_ns, entry->time_ns, entry->end_ns};
        FOR_EACH_IN_ARRAY (change, changes) {
            if (*change <= time_ns)
                answer.from_ns = MAX(answer.from_ns, *change);
            else
                answer.to_ns = MIN(answer.to_ns, *change);
        }
    }
    choose(&answer, rivals, time_ns);
    return answer;
}

struct jit_answer jit_code_find(struct jit_code *code, uint64_t runtime_addr, uint64_t time_ns)
{
    if (!code->is_sorted)
        sort_entries(code);
    uint64_t row = map_get(&code->by_address, runtime_addr);
    if (!row) {
        vector_push(&code->answers, (struct jit_answer){0});
        map_put(&code->by_address, runtime_addr, row = code->answers.count);
    }
    struct jit_answer *answer = &code->answers.items[row - 1];
    if (time_ns < answer->from_ns || time_ns >= answer->to_ns)
        *answer = search(code, runtime_addr, time_ns);
    return *answer;
}

void jit_code_cleanup(struct jit_code *code)
{
    vector_free(&code->entries);
    vector_free(&code->answers);
    map_cleanup(&code->by_address);
}
