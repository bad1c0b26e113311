#include "unwind/generated.h"

#include "stream/snapshot.h"
#include "unwind/code_walk.h"
#include "unwind/rule_book.h"

/* A function no longer than this is likely to make no frame. */
enum { STUB_SIZE = 64 };

static uint64_t word_at(const struct snapshot *snapshot, uint64_t address)
{
    struct frame_state state = {.snapshot = snapshot};
    uint64_t word = 0;
    return frame_read_word(&state, address, &word) == READ_OK ? word : 0;
}

/* A function that has made a call finds an address of its own in the link register. */
static struct leaf_guess guess_from_link(const struct snapshot *snapshot,
                                         const struct address_space *space,
                                         const struct generated_code *code)
{
    const struct unwind_arch *methods = unwind_arch_of(snapshot->arch);
    const uint64_t *values = snapshot->registers.values;
    uint64_t mask = address_space_mask(space), link = values[methods->link_register] & mask;
    if (!address_space_find(space, link) || link - code->start <= code->size)
        return (struct leaf_guess){0};
    int64_t slot = methods->record_offset + snapshot->arch->word_size;
    bool is_saved =
        methods->frame_register != NO_REGISTER &&
        link == (word_at(snapshot, values[methods->frame_register] + (uint64_t)slot) & mask);
    return (struct leaf_guess){LEAF_FRAMELESS, code->handle && !is_saved};
}

/* A frame's unused slots keep old return addresses, so one on top is no proof. */
static struct leaf_guess guess_from_stack(const struct snapshot *snapshot,
                                          const struct address_space *space,
                                          const struct generated_code *code)
{
    const struct arch *arch = snapshot->arch;
    uint64_t sp = snapshot->registers.values[arch->sp_register], top = word_at(snapshot, sp);
    bool is_early = code->handle && snapshot->registers.pc - code->start <= GENERATED_PROLOGUE_SIZE;
    if (address_space_find(space, top))
        return (struct leaf_guess){LEAF_FRAMELESS,
                                   is_early || (code->handle && code->size <= STUB_SIZE)};
    if (top == snapshot->registers.values[frame_pointer_register(arch)] &&
        address_space_find(space, word_at(snapshot, sp + arch->word_size)))
        return (struct leaf_guess){LEAF_HALF_FRAMED, is_early};
    return (struct leaf_guess){0};
}

struct leaf_guess generated_leaf_guess(const struct snapshot *snapshot,
                                       const struct address_space *space,
                                       const struct generated_code *code)
{
    /* Nothing says whether ARMv7 code is Thumb. */
    if (code->bytes.size && snapshot->arch->id != ARCH_ARMV7)
        return (struct leaf_guess){LEAF_AS_CODE_SAYS, true};
    return unwind_arch_of(snapshot->arch)->link_register == NO_REGISTER
               ? guess_from_stack(snapshot, space, code)
               : guess_from_link(snapshot, space, code);
}

static bool read_code(const struct snapshot *snapshot, const struct generated_code *code,
                      struct arena *arena, struct rule_draft *draft)
{
    static const struct module_tables no_tables;
    void *tool = NULL;
    struct code_walk walk = {.tables = &no_tables,
                             .arch = snapshot->arch,
                             .methods = unwind_arch_of(snapshot->arch),
                             .tool = &tool,
                             .elf_addr = snapshot->registers.pc,
                             .generated = code->bytes,
                             .generated_addr = code->start};
    bool returns = epilogue_rule(&walk, arena, draft) == WALK_RETURNS;
    if (tool)
        walk.methods->release_tool(tool);
    return returns;
}

struct rule generated_leaf_rule(const struct snapshot *snapshot, enum leaf_shape shape,
                                const struct generated_code *code, struct arena *arena)
{
    const struct arch *arch = snapshot->arch;
    int link = unwind_arch_of(arch)->link_register;
    struct rule_draft draft = {.rule = {.kind = RULE_STEP, .cfa_register = arch->sp_register}};
    if (shape == LEAF_FRAMED)
        return frame_pointer_rule(arch, arena);
    if (shape == LEAF_AS_CODE_SAYS) {
        if (!read_code(snapshot, code, arena, &draft))
            return (struct rule){.kind = RULE_NONE};
    } else if (link != NO_REGISTER) {
        draft.rule.return_register = (uint8_t)link;
    } else {
        draft.rule.cfa_offset = arch->word_size * (shape == LEAF_HALF_FRAMED ? 2 : 1);
        draft.rule.return_register = SAVED_PC_REGISTER;
        rule_draft_saved_at(&draft, SAVED_PC_REGISTER, -arch->word_size);
    }
    draft.rule.is_guess = true;
    return rule_keep(&draft, arena);
}

/* Below the frame pointer lie the context, the function, the count of arguments, and the array. */
uint64_t interpreter_frame_array(struct frame_state *state, uint64_t frame_addr)
{
    uint64_t array = 0;
    return state->snapshot->arch->word_size == 8 &&
                   frame_read_word(state, frame_addr - 32, &array) == READ_OK && is_v8_object(array)
               ? array
               : 0;
}
