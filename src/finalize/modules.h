/* The modules of one finalization. Each is looked for, and its tables made, when a stack first
 * reaches it. */
#pragma once

#include "finalize/jit_naming.h"
#include "image/locate.h"
#include "os/backlog.h"
#include "profile/builder.h"
#include "symbols/debug_info.h"
#include "unwind/unwinder.h"

struct module_work {
    struct module_info info;
    struct identity kernel_symbols; /* the list that was current when it was first stated */
    uint32_t row;                   /* in the profile; 0 until it is reached */
    struct binary binary;
    struct module_tables *tables; /* may be NULL */
    struct module_files *files;   /* the search for those two; NULL without an identity */
    struct rule_book *rules;
    struct function_table recorded; /* the names in the capture, by file offset */

    /* Its debug information is opened beside the replay. */
    struct chore opening;
    struct search_path *search;
    struct debug_info *debug_info;
    struct error *debug_error;
};

struct module_set {
    struct builder *builder;
    struct locator *locator;
    const char *directory; /* the result's modules/ */
    bool may_write;
    const struct profile *known; /* of the last finalization; may be NULL */

    struct map by_stream_id;
    VECTOR(struct module_work *) all;
    VECTOR(struct module_work *) by_row;
    struct map by_key; /* of those reached: one file may have several ids in a stream */
    struct identity kernel_symbols;
    string_list guessed;
    struct backlog *backlog; /* NULL until a module with an identity is stated */
    struct map forecasts;    /* by identity: the files that are being found ahead */
    struct map last_reached; /* by identity: the files of the last such module */
    VECTOR(struct module_files *) files;

    struct jit_index jit;
    struct jit_naming jit_naming;
};

/* A later statement of the same id replaces the earlier. */
void module_set_state(struct module_set *set, uint32_t stream_id, const struct module_info *info);
void module_set_add_name(struct module_set *set, const struct module_name *name);
/* NO_MODULE gives the module of code that no mapping explains. */
struct module_work *module_set_reach(struct module_set *set, uint32_t stream_id);
struct unwind_module module_set_for_unwinding(void *set, uint32_t stream_id);
/* Equal for the statements of one file. */
uint64_t module_key_of(const struct module_info *info);
/* For one of the module's images that has DWARF, once. Threads may ask about different modules. */
MUST_USE struct error *module_debug_info(struct module_set *set, struct module_work *module,
                                         struct image *image, struct debug_info **out);
const segment_list *module_segments(const struct module_work *module);
bool module_is_kernel(const struct module_work *module);
void module_set_cleanup(struct module_set *set);
