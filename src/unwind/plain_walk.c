#include "unwind/plain_walk.h"

#include "stream/words.h"

/* Half a cache line, so that a step costs one miss at most. */
struct known_step {
    uint64_t file_offset;
    struct code_site *site;
    uint32_t module;
    int32_t cfa_offset;
    int16_t return_offset, fp_offset;
    bool uses_fp, is_last;
    uint8_t mode;
};

struct plain_walker {
    struct unwinder *unwinder;
    const struct address_space *space;
    const struct snapshot *snapshot;
    uint64_t code_mask;
    const struct mapping *mapping; /* of the last address */
    size_t cursor;
};

static bool is_slot(const struct restore *restore)
{
    return restore->kind == RESTORE_AT_OFFSET && restore->operand < 0 &&
           restore->operand >= INT16_MIN;
}

static bool compile_step(const struct arch *arch, const struct rule *rule, struct known_step *step)
{
    int fp = frame_pointer_register(arch), sp = arch->sp_register;
    step->is_last = rule->kind != RULE_STEP;
    step->uses_fp = rule->cfa_register == fp;
    step->cfa_offset = rule->cfa_offset;
    if (step->is_last)
        return true;
    if (rule->is_signal_frame || rule->sp_is_too_low || rule->cfa_expression ||
        (rule->cfa_register != sp && !step->uses_fp) || rule->return_register == sp ||
        rule->return_register == fp)
        return false;
    for (size_t i = 0; i < rule->restore_count; i++) {
        const struct restore *restore = &rule->restores[i];
        int16_t *slot = restore->number == rule->return_register ? &step->return_offset
                        : restore->number == fp                  ? &step->fp_offset
                                                                 : NULL;
        if (slot && (*slot || !is_slot(restore)))
            return false;
        if (slot)
            *slot = (int16_t)restore->operand;
        if (restore->number == sp && (restore->kind != RESTORE_IS_OFFSET || restore->operand))
            return false;
    }
    return step->return_offset;
}

static inline struct known_step *slot_of(const struct step_table *table, uint32_t module,
                                         uint64_t file_offset, uint8_t mode)
{
    uint64_t hash = (file_offset + ((uint64_t)module << 24)) * 0x9e3779b97f4a7c15U;
    for (size_t at = (size_t)(hash >> 32);; at++) {
        struct known_step *step = &table->slots[at & table->mask];
        if ((step->file_offset == file_offset && step->module == module && step->mode == mode) ||
            !step->site)
            return step;
    }
}

static void grow_table(struct step_table *table)
{
    enum { FIRST_CAPACITY = 256 };
    SCOPED(heap) struct known_step *old = table->slots;
    size_t capacity = old ? table->mask + 1 : 0;
    table->mask = (old ? 2 * capacity : FIRST_CAPACITY) - 1;
    table->slots = xcalloc(table->mask + 1, sizeof *table->slots);
    for (size_t i = 0; i < capacity; i++)
        if (old[i].site)
            *slot_of(table, old[i].module, old[i].file_offset, old[i].mode) = old[i];
}

/* NULL if the frame is not plain. */
__attribute__((noinline)) static struct known_step *
learn_step(struct unwinder *unwinder, const struct address_space *space, const struct arch *arch,
           uint64_t runtime_addr, bool is_thumb, struct known_step step)
{
    struct step_table *table = &unwinder->steps;
    step.site = unwinder_find_site(unwinder, space, runtime_addr, true, arch, is_thumb);
    unwinder_compile_site(unwinder, step.site, arch);
    if (!compile_step(arch, &step.site->rule, &step))
        return NULL;
    if (++table->count * 2 > table->mask)
        grow_table(table);
    return memcpy(slot_of(table, step.module, step.file_offset, step.mode), &step, sizeof step);
}

static inline bool find_step(struct plain_walker *walker, uint64_t pc, struct plain_step *out)
{
    const struct arch *arch = walker->snapshot->arch;
    bool is_thumb = arch->id == ARCH_ARMV7 && pc & 1;
    uint64_t runtime_addr = (pc & walker->code_mask) - is_thumb;
    const struct mapping *mapping = walker->mapping;
    if (!mapping || runtime_addr - mapping->start >= mapping->end - mapping->start)
        mapping = walker->mapping = address_space_find(walker->space, runtime_addr);
    if (!mapping || mapping->module == NO_MODULE)
        return false;
    uint64_t file_offset = runtime_addr - mapping->start + mapping->file_offset;
    uint8_t mode = site_mode(arch, is_thumb);
    const struct known_step *step =
        slot_of(&walker->unwinder->steps, mapping->module, file_offset, mode);
    if (!step->site)
        step =
            learn_step(walker->unwinder, walker->space, arch, runtime_addr, is_thumb,
                       (struct known_step){file_offset, .module = mapping->module, .mode = mode});
    if (!step)
        return false;
    *out = (struct plain_step){step->site,      step->cfa_offset, step->return_offset,
                               step->fp_offset, step->uses_fp,    step->is_last};
    return true;
}

/* As frame_read_word, for slots that lie near the last one. */
static inline bool read_slot(struct plain_walker *walker, uint64_t address, uint64_t *out)
{
    enum { STRIDE = 8 };
    const struct snapshot *snapshot = walker->snapshot;
    uint64_t offset = address - snapshot->start;
    if (offset >= snapshot->size || snapshot->size - offset < snapshot->arch->word_size)
        return false;
    const struct stack_word *words = snapshot->words->items;
    size_t count = snapshot->words->count, at = walker->cursor;
    while (at && words[at - 1].address >= address)
        at--;
    while (at + STRIDE <= count && words[at + STRIDE - 1].address < address)
        at += STRIDE;
    if (at + STRIDE <= count) { /* without a branch to mispredict */
        at += (size_t)(words[at + 3].address < address) * 4;
        at += (size_t)(words[at + 1].address < address) * 2;
        at += words[at].address < address;
    }
    while (at < count && words[at].address < address)
        at++;
    walker->cursor = at;
    *out = at < count && words[at].address == address ? words[at].value : 0;
    return true;
}

enum move { MOVED, LEFT_SNAPSHOT, NEEDS_FULL_WALK };

static inline enum move move_to_caller(struct plain_walker *walker, const struct plain_step *step,
                                       struct plain_state *state)
{
    uint64_t base = step->uses_fp ? state->fp : state->sp;
    if (step->uses_fp && (state->fp_form == FORM_UNKNOWN ||
                          (state->fp_form == FORM_SLOT && !read_slot(walker, base, &base))))
        return NEEDS_FULL_WALK;
    uint64_t cfa = base + (uint64_t)(int64_t)step->cfa_offset, size = cfa - state->sp;
    if (!base || cfa <= state->sp || size > STACK_REACH || size < (uint64_t)-step->return_offset ||
        size < (uint64_t)-step->fp_offset)
        return NEEDS_FULL_WALK;
    state->sp = cfa;
    state->fp = step->fp_offset ? cfa + (uint64_t)(int64_t)step->fp_offset : state->fp;
    state->fp_form = step->fp_offset ? FORM_SLOT : state->fp_form;
    return read_slot(walker, cfa + (uint64_t)(int64_t)step->return_offset, &state->pc)
               ? MOVED
               : LEFT_SNAPSHOT;
}

/* Plain frames read nothing below their own stack pointer but the frame pointer's slot. */
static inline bool goes_on_as_before(const struct plain_state *state, const struct plain_state *old,
                                     uint64_t unchanged_from)
{
    return state->sp >= unchanged_from && state->fp == old->fp && state->fp_form == old->fp_form &&
           (state->fp_form != FORM_SLOT || state->fp >= unchanged_from);
}

/* The memory keeps its `kept` outermost frames, and takes the new ones. */
static void finish(const struct plain_walker *walker, struct walk_memory *memory, size_t kept,
                   site_list *out)
{
    const struct unwinder *unwinder = walker->unwinder;
    size_t count = kept + unwinder->new_frames.count;
    vector_reserve(&memory->frames, count);
    vector_reserve(out, out->count + count);
    struct plain_frame *frames = memory->frames.items;
    struct code_site **sites = out->items + out->count;
    for (size_t i = 0; i < count - kept; i++)
        frames[count - 1 - i] = unwinder->new_frames.items[i];
    for (size_t i = 0; i < count; i++)
        sites[i] = frames[count - 1 - i].step.site;
    memory->frames.count = count;
    memory->arch = walker->snapshot->arch;
    memory->end = walker->snapshot->end;
    memory->space_changes = walker->space->changes;
    out->count += count;
}

struct plain_outcome plain_walk(struct unwinder *unwinder, const struct address_space *space,
                                const struct snapshot *snapshot, struct plain_state state,
                                size_t frame_limit, struct walk_memory *memory, site_list *out)
{
    struct plain_walker walker = {
        unwinder, space, snapshot,
        .code_mask = snapshot->arch->signs_pointers ? address_space_mask(space) : UINT64_MAX};
    const struct plain_frame *old = memory->frames.items;
    size_t kept = memory->frames.count;
    enum unwind_stop stop;
    if (!unwinder->steps.slots)
        grow_table(&unwinder->steps);
    for (unwinder->new_frames.count = 0;;) {
        size_t count = unwinder->new_frames.count;
        while (kept && old[kept - 1].state.sp < state.sp)
            kept--;
        bool is_familiar =
            kept && old[kept - 1].state.sp == state.sp && old[kept - 1].state.pc == state.pc;
        if (is_familiar && count + kept < frame_limit &&
            goes_on_as_before(&state, &old[kept - 1].state, snapshot->unchanged_from)) {
            finish(&walker, memory, kept, out);
            return (struct plain_outcome){true, .stop = memory->stop};
        }
        vector_reserve(&unwinder->new_frames, count + 1);
        struct plain_frame *frame = &unwinder->new_frames.items[unwinder->new_frames.count++];
        frame->state = state;
        if (is_familiar)
            frame->step = old[kept - 1].step;
        if (count + 1 >= frame_limit ||
            (!is_familiar && !find_step(&walker, state.pc, &frame->step)))
            return (struct plain_outcome){.plain_frames = count};
        if (frame->step.is_last) {
            stop = stop_at_rule(&frame->step.site->rule);
            break;
        }
        enum move move = move_to_caller(&walker, &frame->step, &state);
        if (move == MOVED)
            continue;
        if (move == NEEDS_FULL_WALK || snapshot->end == SNAPSHOT_STACK_END)
            return (struct plain_outcome){.plain_frames = count};
        stop = snapshot->end == SNAPSHOT_FULL ? STOP_SNAPSHOT_FULL : STOP_UNREADABLE_PAGE;
        break;
    }
    finish(&walker, memory, 0, out);
    memory->stop = stop;
    return (struct plain_outcome){true, .stop = stop};
}
