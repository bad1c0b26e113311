/* Which samples a question is about, and how their stacks are seen. A zeroed one takes all. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum group_key {
    KEY_FUNCTION,
    KEY_MODULE,
    KEY_PROCESS,
    KEY_THREAD,
    KEY_CPU,
    KEY_SOURCE_FILE,
    KEY_SOURCE_LINE,
    KEY_ADDRESS,
    KEY_TASK,
    KEY_WAIT_KIND,
    KEY_WAIT_OBJECT,
    KEY_WAKER,
    KEY_COUNT
};

/* What each key is a property of. */
enum {
    KEYS_OF_THREADS = 1 << KEY_PROCESS | 1 << KEY_THREAD,
    KEYS_OF_SAMPLES = 1 << KEY_CPU | 1 << KEY_TASK,
    KEYS_OF_STACKS = ((1 << KEY_COUNT) - 1) & ~KEYS_OF_THREADS & ~KEYS_OF_SAMPLES,
};

typedef VECTOR(enum group_key) key_list;

enum stack_mode { STACKS_ALL, STACKS_USER_ONLY, STACKS_USER_PLUS_ONE };

struct filter {
    enum group_key key;
    bool is_negated;
    char *value;
};

struct selection {
    VECTOR(struct filter) filters;
    const bool *only_threads; /* by thread, besides the filters; may be NULL */
    bool has_time_range;
    uint64_t from_ns, to_ns; /* the end is left out */
    bool hides_inlines;
    enum stack_mode stack_mode;
    const char *event; /* the weight; NULL for the preferred one if there is such, else the first */
    const char *preferred_event;
    bool shows_wakers; /* a wait that the filters take has the stack of the thread that ended it */
};

/* Each takes the text of the option of that name. */
MUST_USE struct error *selection_add_filter(struct selection *selection, const char *text);
MUST_USE struct error *selection_set_time_filter(struct selection *selection, const char *text);
MUST_USE struct error *selection_set_inline_mode(struct selection *selection, const char *text);
MUST_USE struct error *selection_set_stack_mode(struct selection *selection, const char *text);

MUST_USE struct error *selection_set_wait_stack(struct selection *selection, const char *text);

struct selection_part {
    const char *name;
    struct error *(*apply)(struct selection *selection, const char *text);
    const char *const *choices; /* its values or, for a filter, the keys; NULL ends them */
};

/* Those, by their options' names. Ends with a row whose name is NULL. */
extern const struct selection_part selection_parts[];

struct seconds_text {
    char text[40];
};

/* Exactly, and as --time-filter reads it. */
struct seconds_text seconds_text_of(uint64_t time_ns);
/* Adds the words of the options that select the same, whatever the weight. */
void selection_add_options(const struct selection *selection, string_list *words);
bool selection_is_narrowed(const struct selection *selection);
/* Whether it has no filters but on threads, processes and time. */
bool selection_takes_whole_threads(const struct selection *selection);
void selection_cleanup(struct selection *selection);

/* Adds the keys of a list such as "thread,function". */
MUST_USE struct error *key_list_parse(key_list *keys, const char *text);
bool key_list_has(const key_list *keys, enum group_key key);
