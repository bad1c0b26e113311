#include "unwind/plain_walk.h"

#include "stream/words.h"

/* A table with fewer steps stays in a core's cache, and prefetching only costs time. */
enum { PREFETCHED_TABLE_SIZE = 20000, PREFETCH_WORDS = 48, PREFETCH_LEAD = 16 };

struct plain_walker {
    struct unwinder *unwinder;
    const struct address_space *space;
    const struct snapshot *snapshot;
    uint64_t code_mask, thumb_bit;
    uint8_t mode;
    size_t cursor, prefetched; /* in the snapshot's words */
};

/* False if the address is not mapped, or has no key. Never branches on which mapping it is. */
static inline bool key_of(const struct plain_walker *walker, uint64_t pc, bool follows_call,
                          struct step_key *key)
{
    uint64_t is_thumb = pc & walker->thumb_bit, runtime_addr = (pc & walker->code_mask) - is_thumb;
    const struct mapping *mapping = walker->space->mappings.items;
    for (size_t count = walker->space->mappings.count; count > 1; count -= count / 2) {
        const struct mapping *middle = mapping + count / 2;
        mapping = middle->start <= runtime_addr ? middle : mapping;
    }
    uint64_t offset = runtime_addr - mapping->start;
    return step_key_make(mapping->module, offset + mapping->file_offset,
                         walker->mode | (uint8_t)is_thumb, follows_call, key) &&
           offset < mapping->end - mapping->start;
}

/*
 * A step must be known before the next return address is, so their cache misses would come one
 * after another. But any code address among the words ahead may be one, and those can be fetched
 * together.
 */
static void prefetch_steps(struct plain_walker *walker)
{
    const struct step_table *table = &walker->unwinder->steps;
    const word_list *words = walker->snapshot->words;
    uint64_t candidates[PREFETCH_WORDS], unchanged_from = walker->snapshot->unchanged_from;
    size_t at = MAX(walker->cursor, walker->prefetched), count = 0;
    walker->prefetched = at + PREFETCH_WORDS;
    const struct stack_word *items = words->items;
    for (size_t end = MIN(words->count, walker->prefetched);
         at < end && items[at].address < unchanged_from; at++) {
        candidates[count] = items[at].value;
        count += !is_near_stack(items[at].value, items[at].address);
    }
    for (size_t i = 0; i < count; i++) {
        struct step_key key;
        key_of(walker, candidates[i], true, &key);
        __builtin_prefetch(&table->slots[step_table_home(table, key)]);
    }
}

static struct plain_step learn_step(const struct plain_walker *walker, uint64_t pc,
                                    bool follows_call, struct step_key key)
{
    const struct arch *arch = walker->snapshot->arch;
    bool is_thumb = pc & walker->thumb_bit;
    struct code_site *site =
        unwinder_find_site(walker->unwinder, walker->space, (pc & walker->code_mask) - is_thumb,
                           follows_call, arch, is_thumb);
    unwinder_compile_site(walker->unwinder, site, arch);
    return step_table_add(&walker->unwinder->steps, key, site, arch);
}

/* Fills in the frame's site and shape. */
static inline bool find_step(struct plain_walker *walker, struct plain_frame *frame)
{
    const struct step_table *table = &walker->unwinder->steps;
    struct step_key key;
    if (!key_of(walker, frame->pc, frame->follows_call, &key))
        return false;
    if (table->count > PREFETCHED_TABLE_SIZE &&
        walker->cursor + PREFETCH_LEAD > walker->prefetched) {
        __builtin_prefetch(&table->slots[step_table_home(table, key)]);
        prefetch_steps(walker);
    }
    struct plain_step step = *step_table_find(table, key);
    if (!step.site)
        step = learn_step(walker, frame->pc, frame->follows_call, key);
    frame->site = step.site;
    frame->shape = step_shape(step);
    return frame->shape != NOT_PLAIN;
}

/* As frame_read_word, for slots that lie near the last one. */
__attribute__((always_inline)) static inline bool read_slot(struct plain_walker *walker,
                                                            uint64_t address, uint64_t *out)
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

static inline enum move move_to_caller(struct plain_walker *walker, const struct frame_shape *shape,
                                       struct plain_frame *frame)
{
    uint64_t base = shape->uses_fp ? frame->fp : frame->sp;
    if (shape->uses_fp && (frame->fp_form == FORM_UNKNOWN ||
                           (frame->fp_form == FORM_SLOT && !read_slot(walker, base, &base))))
        return NEEDS_FULL_WALK;
    uint64_t cfa = base + (uint64_t)(int64_t)shape->cfa_offset, size = cfa - frame->sp;
    uint64_t fp_distance = (uint64_t)-shape->fp_offset;
    if (!base || cfa <= frame->sp || size > STACK_REACH || size < (uint64_t)-shape->return_offset ||
        cfa < fp_distance)
        return NEEDS_FULL_WALK;
    /* An x86 epilogue's tables still name a slot after it has been popped. */
    uint64_t saves_fp = -(uint64_t)(fp_distance - 1 < size);
    frame->fp = ((cfa - fp_distance) & saves_fp) | (frame->fp & ~saves_fp);
    frame->fp_form = (uint8_t)((FORM_SLOT & saves_fp) | (frame->fp_form & ~saves_fp));
    frame->sp = cfa;
    frame->follows_call = true;
    return read_slot(walker, cfa + (uint64_t)(int64_t)shape->return_offset, &frame->pc)
               ? MOVED
               : LEFT_SNAPSHOT;
}

/* Plain frames read nothing below their own stack pointer but the frame pointer's slot. */
static inline bool goes_on_as_before(const struct plain_frame *frame, const struct plain_frame *old,
                                     uint64_t unchanged_from)
{
    return frame->sp >= unchanged_from && frame->fp == old->fp && frame->fp_form == old->fp_form &&
           (frame->fp_form != FORM_SLOT || frame->fp >= unchanged_from);
}

/* The memory keeps its `kept` outermost frames, and takes the `added` new ones. */
static struct plain_outcome finish(const struct plain_walker *walker, struct walk_memory *memory,
                                   size_t kept, size_t added, enum unwind_stop stop, site_list *out)
{
    size_t count = kept + added;
    vector_reserve(&memory->frames, count);
    vector_reserve(out, out->count + count);
    struct plain_frame *frames = memory->frames.items;
    const struct plain_frame *new_frames = walker->unwinder->new_frames.items;
    struct code_site **sites = out->items + out->count;
    for (size_t i = 0; i < added; i++)
        frames[count - 1 - i] = new_frames[i];
    for (size_t i = 0; i < count; i++)
        sites[i] = frames[count - 1 - i].site;
    out->count += count;
    memory->frames.count = count;
    memory->stop = stop;
    memory->arch = walker->snapshot->arch;
    memory->end = walker->snapshot->end;
    memory->space_changes = walker->space->changes;
    return (struct plain_outcome){true, .stop = stop};
}

struct plain_outcome plain_walk(struct unwinder *unwinder, const struct address_space *space,
                                const struct snapshot *snapshot, const struct plain_frame *first,
                                size_t frame_limit, struct walk_memory *memory, site_list *out)
{
    struct plain_walker walker = {
        unwinder,
        space,
        snapshot,
        .code_mask = snapshot->arch->signs_pointers ? address_space_mask(space) : UINT64_MAX,
        .thumb_bit = snapshot->arch->id == ARCH_ARMV7,
        .mode = site_mode(snapshot->arch, false)};
    const struct plain_frame *frames = memory->frames.items;
    /* Field by field, here and below, or it would live in memory and stall each copy. */
    struct plain_frame frame = {first->pc, first->sp, first->fp, first->fp_form,
                                .follows_call = first->follows_call};
    size_t kept = memory->frames.count, added = 0;
    if (!unwinder->steps.slots)
        step_table_grow(&unwinder->steps);
    for (; space->mappings.count && added + 1 < frame_limit; added++) {
        while (kept && frames[kept - 1].sp < frame.sp)
            kept--;
        const struct plain_frame *old = kept ? &frames[kept - 1] : NULL;
        if (old && old->sp == frame.sp && old->pc == frame.pc &&
            old->follows_call == frame.follows_call) {
            if (added + kept < frame_limit &&
                goes_on_as_before(&frame, old, snapshot->unchanged_from))
                return finish(&walker, memory, kept, added, memory->stop, out);
            frame.site = old->site;
            frame.shape = old->shape;
        } else if (!find_step(&walker, &frame)) {
            break;
        }
        vector_reserve(&unwinder->new_frames, added + 1);
        unwinder->new_frames.items[added] =
            (struct plain_frame){frame.pc,           frame.sp,    frame.fp,  frame.fp_form,
                                 frame.follows_call, frame.shape, frame.site};
        const struct frame_shape *shape = &unwinder->steps.shapes.items[frame.shape];
        if (shape->is_last)
            return finish(&walker, memory, 0, added + 1, shape->stop, out);
        enum move move = move_to_caller(&walker, shape, &frame);
        if (move == LEFT_SNAPSHOT && snapshot->end != SNAPSHOT_STACK_END)
            return finish(
                &walker, memory, 0, added + 1,
                snapshot->end == SNAPSHOT_FULL ? STOP_SNAPSHOT_FULL : STOP_UNREADABLE_PAGE, out);
        if (move != MOVED)
            break;
    }
    return (struct plain_outcome){.plain_frames = added};
}

enum unwind_stop unwind_next_stack(struct unwinder *unwinder, const struct address_space *space,
                                   const struct snapshot *snapshot, struct walk_memory *memory,
                                   site_list *out)
{
    /* What a runtime has announced changes with time, and any frame may be its interpreter's. */
    if (unwinder->generated.find)
        return unwind_stack(unwinder, space, snapshot, out);
    const struct arch *arch = snapshot->arch;
    if (memory->arch != arch || memory->end != snapshot->end ||
        memory->space_changes != space->changes)
        memory->frames.count = 0;
    /* Only a walk that ends the quick way renews the memory, and sets this again. */
    memory->arch = NULL;
    const struct registers *registers = &snapshot->registers;
    struct plain_frame leaf = {registers->pc, .sp = registers->values[arch->sp_register]};
    int fp = frame_pointer_register(arch);
    if (fp >= 0 && registers->present & REGISTER_BIT(fp)) {
        leaf.fp = registers->values[fp];
        leaf.fp_form = FORM_VALUE;
    }
    /* No stop that it gives is worth a second try. */
    struct plain_outcome outcome =
        plain_walk(unwinder, space, snapshot, &leaf, FRAME_LIMIT, memory, out);
    return outcome.is_done ? outcome.stop
                           : unwinder_walk_with_retries(unwinder, space, snapshot, memory, out);
}
