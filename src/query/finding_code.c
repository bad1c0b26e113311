/* Findings in the samples: hot functions, and what the runtime and the kernel do for them. */
#include "base/sort.h"
#include "profile/lacks.h"
#include "query/finding_parts.h"
#include "query/tally_order.h"
#include "query/wait_caller.h"

#include <fnmatch.h>

enum { AHEAD = 16 }; /* how many tallies early their stacks are fetched */

struct activity {
    const char *kind, *words;
    const char *patterns; /* of the functions that do it, between spaces */
};

/* Where a stack has several, the first row holds: a fault within memset is a fault. */
static const struct activity activities[] = {
    {"interrupts", "handling interrupts",
     "*sysvec_* *common_interrupt el?_interrupt gic_handle_irq __irq_* *riscv_irq do_irq "
     "*do_softirq"},
    {"page-faults", "taking page faults",
     "*exc_page_fault do_page_fault do_user_addr_fault do_translation_fault handle_mm_fault"},
    {"allocation", "allocating and freeing memory",
     "malloc calloc realloc free cfree aligned_alloc posix_memalign *_libc_malloc *_libc_calloc "
     "*_libc_realloc *_libc_free _int_malloc _int_free operator?new* operator?delete*"},
    {"locking", "taking and releasing locks",
     "*pthread_mutex_* *pthread_spin_* *pthread_rwlock_* *lll_lock_*"},
    {"copying", "copying and filling memory",
     "memcpy memmove memset __memcpy* __memmove* __mempcpy* __memset*"},
};

/* What a sample's cost is blamed on: the program's own code, an activity, or else one callee. */
enum {
    BLAME_SELF,
    BLAME_ACTIVITY,
    BLAME_INTERRUPT = BLAME_ACTIVITY,
    BLAME_CALLEE = BLAME_ACTIVITY + COUNT_OF(activities)
};

struct charge {
    uint32_t blame, frame; /* the frame is the program's */
    uint64_t cost;
};

typedef VECTOR(struct charge) charge_list;

struct blaming {
    const struct profile *profile;
    struct caller_finder finder;
    uint8_t *activity_of; /* by function: its row plus one; 0 until it is looked up */
    string_list patterns[COUNT_OF(activities)];
};

static void blaming_cleanup(struct blaming *blaming)
{
    caller_finder_cleanup(&blaming->finder);
    free(blaming->activity_of);
    FOR_EACH_IN_ARRAY (patterns, blaming->patterns)
        string_list_cleanup(patterns);
}

static size_t match_activity(const struct blaming *blaming, const char *name)
{
    for (size_t row = 0; row < COUNT_OF(activities); row++)
        FOR_EACH (pattern, &blaming->patterns[row])
            if (fnmatch(*pattern, name, 0) == 0)
                return row;
    return COUNT_OF(activities);
}

static struct charge charge_of(struct blaming *blaming, uint32_t stack)
{
    const struct profile *profile = blaming->profile;
    struct tally caller = caller_find(&blaming->finder, stack);
    size_t activity = COUNT_OF(activities);
    uint32_t callee = 0;
    for (; stack && profile->stacks.items[stack].location != caller.location;
         stack = profile->stacks.items[stack].caller) {
        uint32_t frame = profile->locations.items[profile->stacks.items[stack].location].frame;
        callee = profile->frames.items[profile_outer_frame(profile, frame)].function;
        if (!blaming->activity_of[callee])
            blaming->activity_of[callee] =
                (uint8_t)(1 + match_activity(blaming, profile->functions.items[callee].name));
        activity = MIN(activity, blaming->activity_of[callee] - 1U);
    }
    size_t blame = activity < COUNT_OF(activities) ? BLAME_ACTIVITY + activity
                   : callee                        ? BLAME_CALLEE + callee
                                                   : BLAME_SELF;
    return (struct charge){(uint32_t)blame, .frame = caller.frame};
}

/* Charges, added up by a key. Each sum keeps the frame of its heaviest part. */
struct ledger {
    charge_list sums;
    u64_vector heaviest;
    struct map rows;
};

static void ledger_cleanup(struct ledger *ledger)
{
    vector_free(&ledger->sums);
    vector_free(&ledger->heaviest);
    map_cleanup(&ledger->rows);
}

/* Returns its row, plus one. */
static size_t ledger_add(struct ledger *ledger, uint32_t detail, struct charge charge)
{
    uint64_t key = (uint64_t)charge.blame << 32 | detail, row = map_get(&ledger->rows, key);
    if (!row || !ledger->sums.items) {
        vector_push(&ledger->sums, (struct charge){.blame = charge.blame, charge.frame});
        vector_push(&ledger->heaviest, 0);
        map_put(&ledger->rows, key, row = ledger->sums.count);
    }
    ledger->sums.items[row - 1].cost += charge.cost;
    if (charge.cost > ledger->heaviest.items[row - 1]) {
        ledger->heaviest.items[row - 1] = charge.cost;
        ledger->sums.items[row - 1].frame = charge.frame;
    }
    return row;
}

/* What each stack is charged to, as far as it has been looked up. */
struct known_charges {
    struct ledger kinds; /* without costs */
    uint32_t *of_stack;  /* a row of those, plus one */
};

static void known_charges_free(void *value)
{
    struct known_charges *known = value;
    ledger_cleanup(&known->kinds);
    free(known->of_stack);
    free(known);
}

static struct known_charges *known_charges_of(const struct view *view)
{
    struct keepsake *kept = &view->ground->charges;
    if (!kept->value) {
        struct known_charges known = {
            .of_stack = xcalloc(view->profile->stacks.count + 1, sizeof(uint32_t))};
        *kept = (struct keepsake){xmemcopy(&known, sizeof known), known_charges_free};
    }
    return kept->value;
}

/* What a view charges to one kind. */
struct kind_sum {
    uint64_t rank; /* of its first tally */
    uint64_t cost;
    uint32_t kind;
};

static void charge_lines(const struct view *view, size_t event, struct ledger *lines)
{
    const struct profile *profile = view->profile;
    SCOPED(blaming)
    struct blaming blaming = {profile, caller_finder_of(view),
                              .activity_of = xcalloc(profile->functions.count, sizeof(uint8_t))};
    for (size_t row = 0; row < COUNT_OF(activities); row++)
        string_list_split(&blaming.patterns[row], activities[row].patterns, " ");
    struct known_charges *known = known_charges_of(view);
    SCOPED(vector) VECTOR(struct kind_sum) sums = {0};
    vector_resize(&sums, known->kinds.sums.count);
    FOR_EACH (tally, &view->tallies) {
        uint32_t later = tally[MIN(AHEAD, vector_last(&view->tallies) - tally)].stack;
        __builtin_prefetch(&known->of_stack[later]);
        __builtin_prefetch(&profile->stacks.items[later]);
        uint64_t cost = view_cost(view, tally)[event];
        uint32_t *kind = &known->of_stack[tally->stack];
        if (!cost)
            continue;
        if (!*kind) {
            struct charge charge = charge_of(&blaming, tally->stack);
            *kind = (uint32_t)ledger_add(&known->kinds, charge.frame, charge);
            vector_resize(&sums, known->kinds.sums.count);
        }
        struct kind_sum *sum = &sums.items[*kind - 1];
        uint32_t rank = view_tally_rank(view, (size_t)(tally - view->tallies.items));
        if (!sum->cost || rank < sum->rank)
            *sum = (struct kind_sum){rank, sum->cost, *kind - 1};
        sum->cost += cost;
    }
    vector_sort_by(&sums, rank);
    FOR_EACH (sum, &sums) {
        struct charge charge = known->kinds.sums.items[sum->kind];
        charge.cost = sum->cost;
        if (charge.cost && charge.frame)
            ledger_add(lines, charge.frame, charge);
    }
}

static struct evidence evidence_for(const struct view *view, size_t event, const struct charge *sum)
{
    const struct profile_frame *frame = &view->profile->frames.items[sum->frame];
    bool has_line = frame->file && frame->line;
    struct evidence evidence = {
        has_line     ? "source"
        : sum->blame ? "top-down"
                     : "callstacks",
        frame->function, .event = event > COST_FIRST_EVENT ? view_event(view, event)->name : NULL};
    if (!has_line && sum->blame == BLAME_SELF)
        evidence.filter =
            xasprintf("function=%s", view->profile->functions.items[frame->function].name);
    return evidence;
}

static const char *caller_words(uint64_t part, uint64_t whole)
{
    return part >= whole - whole / 20 ? " for" : part > whole / 2 ? ", mostly for" : ", partly for";
}

static void describe(const struct inquiry *inquiry, size_t event, const struct charge *sum,
                     uint64_t callers_part)
{
    const struct view *view = inquiry->view;
    double share = (double)sum->cost / (double)view->total[event];
    struct finding finding = {"hot-function", .percent = 100 * share,
                              share * (double)inquiry->busy_ns, evidence_for(view, event, sum)};
    bool is_time = event == view->time;
    SCOPED(heap)
    char *opening = is_time ? xstrdup("of CPU time is spent")
                            : xasprintf("of all %s come from", view_event(view, event)->name);
    SCOPED(heap) char *place = finding_place(view->profile, sum->frame);
    const char *in = is_time ? "in " : "", *whose = caller_words(callers_part, sum->cost);
    if (sum->blame == BLAME_SELF) {
        finding_add(inquiry, finding, "%s %s%s.", opening, in, place);
    } else if (sum->blame == BLAME_INTERRUPT) {
        /* The code that they land in did not ask for them. */
        finding.kind = activities[0].kind;
        finding.evidence = (struct evidence){"callstacks", .event = finding.evidence.event};
        finding_add(inquiry, finding, "%s %s.", opening, activities[0].words);
    } else if (sum->blame < BLAME_CALLEE) {
        const struct activity *activity = &activities[sum->blame - BLAME_ACTIVITY];
        finding.kind = activity->kind;
        finding_add(inquiry, finding, "%s %s%s %s.", opening, activity->words, whose, place);
    } else {
        SCOPED(heap) char *callee = finding_name(view->profile, sum->blame - BLAME_CALLEE);
        finding.kind = "library-call";
        finding_add(inquiry, finding, "%s %s%s%s %s.", opening, in, callee, whose, place);
    }
}

void find_in_code(const struct inquiry *inquiry)
{
    const struct view *view = inquiry->view;
    size_t event = view_is_stall_event(view, view->weight) ? view->time : view->weight;
    if (!event || !view->total[event] ||
        (view->sample_count < FINDING_MIN_SAMPLES &&
         !profile_lacks(view->profile, LACKS_SAMPLE_COUNTS)))
        return;
    SCOPED(ledger) struct ledger lines = {0}, functions = {0}, causes = {0};
    charge_lines(view, event, &lines);
    const struct profile_frame *frames = view->profile->frames.items;
    FOR_EACH (line, &lines.sums)
        ledger_add(&functions, frames[line->frame].function, *line);
    FOR_EACH (function, &functions.sums)
        ledger_add(&causes, function->blame ? 0 : frames[function->frame].function, *function);
    uint64_t greatest = 0;
    FOR_EACH (cause, &causes.sums)
        greatest = MAX(greatest, cause->cost);
    /* Even a flat profile has a hottest function, and its small share says that it is flat. */
    uint64_t least = MIN(greatest, view->total[event] / 100 * FINDING_MIN_PERCENT);
    for (size_t row = 0; row < causes.sums.count; row++)
        if (causes.sums.items[row].cost >= least)
            describe(inquiry, event, &causes.sums.items[row], causes.heaviest.items[row]);
}
