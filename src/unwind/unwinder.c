#include "unwind/walk.h"

#include "stream/words.h"
#include "unwind/frame_state.h"
#include "unwind/plain_walk.h"

enum { SIGNAL_FRAME_SIZE_LIMIT = 64 << 10 };

struct unwinder *unwinder_new(unwind_module_source *source, void *context)
{
    struct unwinder *unwinder = xcalloc(1, sizeof *unwinder);
    unwinder->source = source;
    unwinder->context = context;
    return unwinder;
}

void unwinder_set_generated(struct unwinder *unwinder, struct generated_source source)
{
    unwinder->generated = source;
}

void unwinder_set_rule_finder(struct unwinder *unwinder, rule_finder *find)
{
    unwinder->find_rule = find;
}

void walk_memory_cleanup(struct walk_memory *memory)
{
    vector_free(&memory->frames);
}

void unwinder_free(struct unwinder *unwinder)
{
    arena_cleanup(&unwinder->arena);
    hash_index_cleanup(&unwinder->by_key);
    vector_free(&unwinder->sites);
    step_table_cleanup(&unwinder->steps);
    vector_free(&unwinder->new_frames);
    free(unwinder);
}

struct code_site *unwinder_intern_site(struct unwinder *unwinder, struct code_site key)
{
    uint64_t hash = hash_pair((uint64_t)key.generated << 32 | key.module,
                              key.file_offset << 1 | key.follows_call);
    FOR_EACH_MATCH (match, &unwinder->by_key, hash) {
        struct code_site *site = unwinder->sites.items[match.id];
        if (site->file_offset == key.file_offset && site->module == key.module &&
            site->follows_call == key.follows_call && site->mode == key.mode &&
            site->variant == key.variant && site->generated == key.generated &&
            site->generated_offset == key.generated_offset)
            return site;
    }
    key.is_generated =
        key.module != NO_MODULE && unwinder->source(unwinder->context, key.module).is_generated;
    hash_index_add(&unwinder->by_key, hash, unwinder->sites.count);
    vector_push(&unwinder->sites,
                memcpy(arena_alloc(&unwinder->arena, sizeof key), &key, sizeof key));
    return *vector_last(&unwinder->sites);
}

struct generated_code unwinder_find_generated(const struct unwinder *unwinder,
                                              uint64_t runtime_addr)
{
    const struct generated_source *source = &unwinder->generated;
    return source->find ? source->find(source->context, runtime_addr) : (struct generated_code){0};
}

struct code_site *unwinder_find_site(struct unwinder *unwinder, const struct address_space *space,
                                     uint64_t runtime_addr, bool follows_call,
                                     const struct arch *arch, bool is_thumb)
{
    const struct mapping *mapping = address_space_find(space, runtime_addr);
    struct code_site key = {.module = mapping ? mapping->module : NO_MODULE,
                            .follows_call = follows_call,
                            .mode = site_mode(arch, is_thumb)};
    key.file_offset = mapping ? runtime_addr - mapping->start + mapping->file_offset : 0;
    struct code_site *site = unwinder_intern_site(unwinder, key);
    if (!site->is_generated)
        return site;
    struct generated_code code = unwinder_find_generated(unwinder, runtime_addr - follows_call);
    key.generated = code.handle;
    key.generated_offset = (uint32_t)(runtime_addr - code.start);
    return code.handle ? unwinder_intern_site(unwinder, key) : site;
}

void unwind_chain(struct unwinder *unwinder, const struct address_space *space, struct chain chain,
                  site_list *out)
{
    for (size_t i = 0; i < chain.count; i++)
        vector_push(out,
                    unwinder_find_site(unwinder, space, chain.addresses[i], i > 0, NULL, false));
}

void unwinder_compile_site(struct unwinder *unwinder, struct code_site *site,
                           const struct arch *arch)
{
    if (site->has_rule)
        return;
    struct unwind_module module = unwinder->source(unwinder->context, site->module);
    struct frame_place place = {.follows_call = site->follows_call, .is_thumb = site->mode & 1};
    site->has_rule = true;
    if (module.is_generated)
        site->rule = frame_pointer_rule(arch, &unwinder->arena);
    else if (!module.rules)
        site->rule.kind = RULE_NO_BINARY;
    else if (segments_translate(module.segments, site->file_offset - site->follows_call,
                                &place.elf_addr)) {
        place.elf_addr += site->follows_call;
        site->rule = unwinder->find_rule
                         ? unwinder->find_rule(unwinder->context, module.rules, place)
                         : rule_book_find(module.rules, place, &unwinder->arena);
    }
}

static enum read_outcome find_cfa(struct frame_state *state, const struct rule *rule,
                                  bool sp_is_too_low, uint64_t *cfa)
{
    if (rule->cfa_expression)
        return frame_evaluate(state, rule->cfa_expression, 0, cfa);
    const struct arch *arch = state->snapshot->arch;
    uint64_t base = rule->cfa_register;
    int64_t offset = rule->cfa_offset;
    /* The frame pointer still points at this frame's record, and the rule says where that lies. */
    for (size_t i = 0; sp_is_too_low && i < rule->restore_count; i++) {
        if (rule->restores[i].number == frame_pointer_register(arch) &&
            rule->restores[i].kind == RESTORE_AT_OFFSET) {
            base = rule->restores[i].number;
            offset = -(int64_t)rule->restores[i].operand;
        }
    }
    enum read_outcome outcome = frame_read_register(state, base, cfa);
    if (outcome == READ_OK && !*cfa) /* filtered out of its slot */
        return READ_UNKNOWN_REGISTER;
    *cfa += (uint64_t)offset;
    return outcome;
}

struct restored {
    uint64_t value;
    enum { IS_UNCHANGED, IS_UNKNOWN, IS_VALUE, IS_SLOT } form;
};

static struct restored restore_one(struct frame_state *state, const struct restore *restore,
                                   uint64_t cfa, uint64_t sp)
{
    struct restored out = {cfa + (uint64_t)restore->operand, IS_VALUE};
    enum read_outcome outcome = READ_OK;
    if (restore->kind == RESTORE_FROM_REGISTER)
        outcome = frame_read_register(state, (uint64_t)restore->operand, &out.value);
    else if (restore->expression)
        outcome = frame_evaluate(state, restore->expression, cfa, &out.value);
    if (outcome != READ_OK)
        out.form = IS_UNKNOWN;
    else if (restore->kind == RESTORE_AT_OFFSET || restore->kind == RESTORE_AT_EXPRESSION)
        /* An x86 epilogue's tables still name a slot after it has been popped. */
        out.form = out.value < sp ? IS_UNCHANGED : IS_SLOT;
    return out;
}

static void set_register(struct frame_registers *registers, unsigned number,
                         struct restored restored)
{
    if (restored.form == IS_UNCHANGED)
        return;
    uint64_t bit = REGISTER_BIT(number);
    registers->values[number] = restored.value;
    registers->known =
        restored.form == IS_UNKNOWN ? registers->known & ~bit : registers->known | bit;
    registers->saved = restored.form == IS_SLOT ? registers->saved | bit : registers->saved & ~bit;
}

static enum unwind_stop stop_for(const struct frame_state *state, enum read_outcome outcome,
                                 const struct rule *rule)
{
    if (outcome == READ_OUTSIDE_SNAPSHOT && state->snapshot->end == SNAPSHOT_FULL)
        return STOP_SNAPSHOT_FULL;
    if (outcome == READ_OUTSIDE_SNAPSHOT && state->snapshot->end == SNAPSHOT_UNREADABLE)
        return STOP_UNREADABLE_PAGE;
    if (rule->is_guess || outcome == READ_BAD_EXPRESSION)
        return STOP_NO_RULE;
    if (outcome == READ_UNKNOWN_REGISTER)
        return state->snapshot->is_filtered ? STOP_FILTERED_REGISTER : STOP_BAD_RETURN;
    return STOP_BAD_RETURN;
}

struct walk {
    struct frame_state state;
    uint64_t sp;
    bool sp_is_too_low, is_on_other_stack;
};

/* Moves to the caller. STOP_WHOLE here means that the step was made. */
static enum unwind_stop step(struct walk *walk, const struct rule *rule, bool follows_call)
{
    struct frame_state *state = &walk->state;
    const struct arch *arch = state->snapshot->arch;
    uint64_t cfa = 0, sp = 0;
    enum read_outcome outcome = find_cfa(state, rule, walk->sp_is_too_low, &cfa);
    if (outcome != READ_OK && !rule->is_signal_frame)
        return stop_for(state, outcome, rule);
    /* Callers lie further up the stack; only a leaf can have a frame of no size. */
    if (!rule->is_signal_frame && (cfa < walk->sp + follows_call || cfa - walk->sp > STACK_REACH))
        return rule->is_guess ? STOP_NO_RULE : STOP_BAD_RETURN;

    struct restored restored[UNWIND_REGISTER_COUNT];
    for (size_t i = 0; i < rule->restore_count; i++)
        restored[i] = restore_one(state, &rule->restores[i], cfa, walk->sp);
    set_register(&state->registers, arch->sp_register, (struct restored){cfa, IS_VALUE});
    for (size_t i = 0; i < rule->restore_count; i++)
        set_register(&state->registers, rule->restores[i].number, restored[i]);
    if ((outcome = frame_read_register(state, rule->return_register, &state->pc)) != READ_OK ||
        (outcome = frame_read_register(state, arch->sp_register, &sp)) != READ_OK)
        return stop_for(state, outcome, rule);
    /* The call overwrote the link register, so the caller cannot use its value again. */
    state->registers.known &= ~REGISTER_BIT(rule->return_register);
    walk->is_on_other_stack =
        rule->is_signal_frame && (sp <= walk->sp || sp - walk->sp > SIGNAL_FRAME_SIZE_LIMIT);
    walk->sp = sp;
    walk->sp_is_too_low = rule->sp_is_too_low;
    return STOP_WHOLE;
}

static bool is_new_thread(const struct snapshot *snapshot, const struct rule *rule)
{
    unsigned result = snapshot->arch->result_register;
    return rule->splits_thread && snapshot->registers.present & REGISTER_BIT(result) &&
           !snapshot->registers.values[result];
}

/* All functions that V8 interprets run the same code, and only their frames tell them apart. */
static void name_interpreted(struct unwinder *unwinder, struct walk *walk, uint64_t pc,
                             uint64_t frame_addr, site_list *out)
{
    const struct generated_source *source = &unwinder->generated;
    bool is_trampoline = false, owns_frame = walk->sp > frame_addr;
    uint64_t array_addr = owns_frame ? interpreter_frame_array(&walk->state, frame_addr) : 0;
    struct generated_code code =
        array_addr ? source->find_bytecode(source->context, pc, array_addr, &is_trampoline)
                   : (struct generated_code){0};
    if (!code.handle)
        return;
    out->count -= is_trampoline;
    vector_push(out, unwinder_intern_site(unwinder, (struct code_site){.module = NO_MODULE,
                                                                       .generated = code.handle}));
}

struct code_site *unwinder_reshape(struct unwinder *unwinder, const struct snapshot *snapshot,
                                   const struct code_site *site, enum leaf_shape shape,
                                   const struct generated_code *code)
{
    struct code_site key = *site;
    key.variant = (uint8_t)(UINT8_MAX - shape);
    key.has_rule = false;
    key.handle = 0;
    struct code_site *other = unwinder_intern_site(unwinder, key);
    if (!other->has_rule)
        other->rule = generated_leaf_rule(snapshot, shape, code, &unwinder->arena);
    other->has_rule = true;
    return other;
}

/* V8's baseline code begins by calling a builtin that makes its frame for it. */
static bool awaits_its_frame(struct walk *walk, const struct address_space *space,
                             const struct code_site *site, const struct code_site *callee)
{
    uint64_t top = 0;
    return site->generated && site->generated_offset <= GENERATED_PROLOGUE_SIZE &&
           callee->rule.is_guess && !callee->is_generated &&
           walk->state.snapshot->arch->id == ARCH_X86_64 &&
           frame_read_word(&walk->state, walk->sp, &top) == READ_OK &&
           address_space_find(space, top);
}

/* False if the walk is in a state that only a full step can go on from. */
static bool make_plain(const struct walk *walk, const struct rule *last, struct plain_frame *plain)
{
    const struct arch *arch = walk->state.snapshot->arch;
    const struct frame_registers *registers = &walk->state.registers;
    int fp = frame_pointer_register(arch);
    *plain = (struct plain_frame){.pc = walk->state.pc, .sp = walk->sp, .follows_call = true};
    if (fp >= 0 && registers->known & REGISTER_BIT(fp)) {
        plain->fp = registers->values[fp];
        plain->fp_form = registers->saved & REGISTER_BIT(fp) ? FORM_SLOT : FORM_VALUE;
    }
    return !last->is_signal_frame && !walk->sp_is_too_low &&
           registers->known & REGISTER_BIT(arch->sp_register);
}

enum unwind_stop unwinder_walk(struct unwinder *unwinder, const struct address_space *space,
                               const struct snapshot *snapshot, struct stand_in stand_in,
                               struct walk_memory *memory, site_list *out)
{
    const struct arch *arch = snapshot->arch;
    uint64_t code_mask = arch->signs_pointers ? address_space_mask(space) : UINT64_MAX;
    struct walk walk = {.state = {.snapshot = snapshot, .pc = snapshot->registers.pc},
                        .sp = snapshot->registers.values[arch->sp_register]};
    walk.state.registers.known = (uint32_t)snapshot->registers.present;
    memcpy(walk.state.registers.values, snapshot->registers.values,
           sizeof walk.state.registers.values);
    const struct rule *last = NULL;
    size_t plain_depth = 1; /* from which the quick way is worth a try */
    for (size_t depth = 0; depth < FRAME_LIMIT; depth++) {
        struct plain_frame plain;
        if (memory && depth >= plain_depth && make_plain(&walk, last, &plain)) {
            struct plain_outcome outcome =
                plain_walk(unwinder, space, snapshot, &plain, FRAME_LIMIT - depth, memory, out);
            if (outcome.is_done)
                return outcome.stop;
            plain_depth = depth + outcome.plain_frames + 1;
        }
        bool is_thumb = arch->id == ARCH_ARMV7 && walk.state.pc & 1;
        walk.state.pc = (walk.state.pc & code_mask) - is_thumb;
        struct code_site *site = unwinder_find_site(unwinder, space, walk.state.pc,
                                                    last && !last->is_signal_frame, arch, is_thumb);
        if (site == stand_in.usual)
            site = stand_in.other;
        else if (depth == 1 && awaits_its_frame(&walk, space, site, *vector_last(out)))
            site = unwinder_reshape(unwinder, snapshot, site, LEAF_FRAMELESS, NULL);
        if (site->module == NO_MODULE && last)
            return last->is_guess ? STOP_NO_RULE : STOP_BAD_RETURN;
        vector_push(out, site);
        if (site->module == NO_MODULE)
            return STOP_UNKNOWN_CODE;
        unwinder_compile_site(unwinder, site, arch);
        if (!last && is_new_thread(snapshot, &site->rule))
            return STOP_WHOLE;
        last = &site->rule;
        if (last->kind != RULE_STEP)
            return stop_at_rule(last);
        uint64_t pc = walk.state.pc - site->follows_call, frame_addr = 0;
        if (unwinder->generated.find)
            frame_read_register(&walk.state, (uint64_t)frame_pointer_register(arch), &frame_addr);
        enum unwind_stop stop =
            walk.is_on_other_stack ? STOP_OTHER_STACK : step(&walk, last, site->follows_call);
        if (stop != STOP_WHOLE)
            return stop;
        if (frame_addr)
            name_interpreted(unwinder, &walk, pc, frame_addr, out);
    }
    return STOP_BAD_RETURN;
}
