/* Where the usual rules fail or mislead, a stack is walked again with another for one site. */
#include "unwind/walk.h"

/*
 * The tables of glibc's string functions for i686 lose count of their pushes. These are leaves that
 * save a few registers at most, so the first code address on the stack is where they return to.
 */
static struct code_site *mend_small_leaf(struct unwinder *unwinder,
                                         const struct address_space *space,
                                         const struct snapshot *snapshot,
                                         const struct code_site *site)
{
    enum { WORD_LIMIT = 4 };
    const struct arch *arch = snapshot->arch;
    if (arch->id != ARCH_I686 || site->rule.cfa_expression || site->rule.is_signal_frame ||
        site->rule.cfa_register != arch->sp_register)
        return NULL;
    struct frame_state state = {.snapshot = snapshot};
    uint64_t slot = snapshot->registers.values[arch->sp_register], word = 0;
    for (uint8_t words = 1; words <= WORD_LIMIT; words++, slot += arch->word_size) {
        if (frame_read_word(&state, slot, &word) != READ_OK || !address_space_find(space, word))
            continue;
        static const struct restore pops_return = {SAVED_PC_REGISTER, RESTORE_AT_OFFSET, -4, NULL};
        struct code_site mended = *site;
        mended.variant = words;
        mended.rule = (struct rule){.kind = RULE_STEP,
                                    .is_guess = true,
                                    .cfa_register = arch->sp_register,
                                    .cfa_offset = words * arch->word_size,
                                    .return_register = SAVED_PC_REGISTER,
                                    .restore_count = 1,
                                    .restores = &pops_return};
        return unwinder_intern_site(unwinder, mended);
    }
    return NULL;
}

/* Walks again, as if the innermost function had no frame, and keeps the likelier walk. */
static enum unwind_stop retry_generated_leaf(struct unwinder *unwinder,
                                             const struct address_space *space,
                                             const struct snapshot *snapshot, enum unwind_stop stop,
                                             size_t first, site_list *out)
{
    struct generated_code code = unwinder_find_generated(unwinder, snapshot->registers.pc);
    struct leaf_guess guess = generated_leaf_guess(snapshot, space, &code);
    if (guess.shape == LEAF_FRAMED)
        return stop;
    struct stand_in leaf = {
        out->items[first],
        unwinder_reshape(unwinder, snapshot, out->items[first], guess.shape, &code)};
    size_t second = out->count;
    enum unwind_stop other = unwinder_walk(unwinder, space, snapshot, leaf, NULL, out);
    /* An old return address would not lead on through a frame that is measured from it. */
    bool is_likely = guess.is_likely ||
                     (out->count > second + 2 && !out->items[second + 1]->is_generated &&
                      out->items[second + 1]->rule.cfa_register == snapshot->arch->sp_register);
    bool is_better = other == STOP_WHOLE
                         ? is_likely || stop != STOP_WHOLE
                         : is_likely && other == stop && out->count - second > second - first;
    if (is_better)
        vector_splice(out, first, second - first, 0);
    else
        out->count = second;
    return is_better ? other : stop;
}

/* A runtime's own stubs leave by jumps that no reading can follow, but they keep frame pointers. */
static enum unwind_stop retry_runtime_stub(struct unwinder *unwinder,
                                           const struct address_space *space,
                                           const struct snapshot *snapshot, size_t first,
                                           site_list *out)
{
    const struct code_site *last = *vector_last(out);
    size_t second = out->count;
    if (last->is_generated || last->module == NO_MODULE)
        return STOP_NO_RULE;
    struct stand_in stub = {last, unwinder_reshape(unwinder, snapshot, last, LEAF_FRAMED, NULL)};
    if (unwinder_walk(unwinder, space, snapshot, stub, NULL, out) != STOP_WHOLE) {
        out->count = second;
        return STOP_NO_RULE;
    }
    vector_splice(out, first, second - first, 0);
    return STOP_WHOLE;
}

enum unwind_stop unwinder_walk_with_retries(struct unwinder *unwinder,
                                            const struct address_space *space,
                                            const struct snapshot *snapshot,
                                            struct walk_memory *memory, site_list *out)
{
    size_t first = out->count;
    enum unwind_stop stop =
        unwinder_walk(unwinder, space, snapshot, (struct stand_in){0}, memory, out);
    if (out->items[first]->is_generated)
        return retry_generated_leaf(unwinder, space, snapshot, stop, first, out);
    if (stop == STOP_NO_RULE && unwinder->generated.find)
        return retry_runtime_stub(unwinder, space, snapshot, first, out);
    if ((stop != STOP_BAD_RETURN && stop != STOP_FILTERED_REGISTER) || out->count != first + 1)
        return stop;
    struct code_site *site = out->items[first],
                     *mended = mend_small_leaf(unwinder, space, snapshot, site);
    out->count = first;
    if (mended && unwinder_walk(unwinder, space, snapshot, (struct stand_in){site, mended}, NULL,
                                out) == STOP_WHOLE)
        return STOP_WHOLE;
    out->count = first;
    vector_push(out, site);
    return stop;
}

enum unwind_stop unwind_stack(struct unwinder *unwinder, const struct address_space *space,
                              const struct snapshot *snapshot, site_list *out)
{
    return unwinder_walk_with_retries(unwinder, space, snapshot, NULL, out);
}
