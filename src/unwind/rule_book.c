#include "unwind/rule_book.h"

#include "unwind/exidx.h"
#include "unwind/landmarks.h"

struct rule_book {
    const struct module_tables *tables;
    const struct arch *arch;
    struct cfi cfi;
    struct exidx exidx;
    bool is_musl;
    void *tool;
};

struct rule_book *rule_book_open(const struct module_tables *tables, bool is_musl)
{
    struct rule_book *book = xcalloc(1, sizeof *book);
    book->tables = tables;
    book->arch = tables->image->arch;
    book->is_musl = is_musl;
    cfi_open(&book->cfi, tables->image);
    book->exidx = (struct exidx){image_exidx(tables->image), image_extab(tables->image)};
    return book;
}

void rule_book_close(struct rule_book *book)
{
    if (book->tool)
        unwind_arch_of(book->arch)->release_tool(book->tool);
    cfi_cleanup(&book->cfi);
    free(book);
}

int frame_pointer_register(const struct arch *arch)
{
    return unwind_arch_of(arch)->frame_register;
}

struct rule rule_keep(const struct rule_draft *draft, struct arena *arena)
{
    struct rule rule = draft->rule;
    size_t size = rule.restore_count * sizeof *rule.restores;
    rule.restores = memcpy(arena_alloc(arena, size), draft->restores, size);
    return rule;
}

struct rule frame_pointer_rule(const struct arch *arch, struct arena *arena)
{
    const struct unwind_arch *methods = unwind_arch_of(arch);
    if (methods->frame_register == NO_REGISTER)
        return (struct rule){.kind = RULE_NONE};
    struct rule_draft draft = {{.kind = RULE_STEP,
                                .is_guess = true,
                                .sp_is_too_low = !methods->record_ends_frame,
                                .cfa_register = (uint8_t)methods->frame_register,
                                .cfa_offset = methods->record_offset + 2 * arch->word_size,
                                .return_register = SAVED_PC_REGISTER},
                               {{0}}};
    rule_draft_saved_at(&draft, (unsigned)methods->frame_register, -2 * arch->word_size);
    rule_draft_saved_at(&draft, SAVED_PC_REGISTER, -arch->word_size);
    return rule_keep(&draft, arena);
}

static const struct restore *restore_of_return(const struct rule_draft *draft)
{
    for (size_t i = 0; i < draft->rule.restore_count; i++)
        if (draft->restores[i].number == draft->rule.return_register)
            return &draft->restores[i];
    return NULL;
}

/* Two things that glibc's assembly says in its tables, but does not mean. */
static void correct_table(const struct code_walk *place, struct rule_draft *draft)
{
    struct rule *rule = &draft->rule;
    const struct restore *restore = restore_of_return(draft);
    if (!restore || rule->is_signal_frame || rule->cfa_expression ||
        rule->cfa_register != place->arch->sp_register)
        return;
    /* riscv64's coroutines take their return address from a register that holds 0. */
    if (restore->kind == RESTORE_FROM_REGISTER && place->follows_call && !rule->cfa_offset)
        rule->kind = RULE_OUTERMOST;
    /* arm64's lazy binding leaves out the two words that the PLT pushed. */
    if (restore->kind == RESTORE_AT_OFFSET && place->arch->id == ARCH_AARCH64 &&
        restore->operand == place->arch->word_size) {
        int32_t missing = 2 * place->arch->word_size;
        rule->cfa_offset += missing;
        for (size_t i = 0; i < rule->restore_count; i++)
            if (draft->restores[i].kind == RESTORE_AT_OFFSET)
                draft->restores[i].operand -= missing;
    }
}

/* arm64's lazy binding starts with the PLT's frame, but says so only one instruction later. */
static void correct_lazy_binding_entry(const struct code_walk *place, struct arena *arena,
                                       struct rule_draft *draft)
{
    struct rule_draft later;
    if (place->arch->id == ARCH_AARCH64 && !place->follows_call &&
        is_frameless(place, &draft->rule) && !draft->rule.restore_count &&
        cfi_rule(place->cfi, place->elf_addr + 4, arena, &later) &&
        is_frameless(place, &later.rule) && restore_of_return(&later) &&
        restore_of_return(&later)->kind == RESTORE_AT_OFFSET &&
        restore_of_return(&later)->operand == place->arch->word_size)
        *draft = later;
}

/* Assembly often has an entry that says nothing, whatever the code then does to the stack. */
static void check_empty_table(const struct code_walk *place, struct arena *arena,
                              struct rule_draft *draft)
{
    struct rule_draft read;
    if (is_frameless(place, &draft->rule) &&
        tables_code_at(place->tables, place->elf_addr - place->follows_call).size &&
        epilogue_rule(place, arena, &read) == WALK_RETURNS &&
        read.rule.cfa_register == place->arch->sp_register && !is_frameless(place, &read.rule) &&
        !read.rule.cfa_expression) {
        *draft = read;
        draft->rule.is_guess = true;
    }
}

static void infer_rule(const struct rule_book *book, const struct code_walk *place,
                       const struct function_symbol *function, struct arena *arena,
                       struct rule_draft *draft)
{
    struct rule_draft from_exidx;
    bool has_exidx = exidx_rule(&book->exidx, place->elf_addr - place->follows_call, &from_exidx);
    if (has_exidx && (place->follows_call || from_exidx.rule.is_signal_frame)) {
        *draft = from_exidx;
        return;
    }
    struct instruction call;
    enum walk_outcome outcome = epilogue_rule(place, arena, draft);
    /* What follows no call is no return address: an earlier step went astray. */
    bool is_plausible = !place->follows_call || code_walk_find_call(place, &call);
    if (outcome == WALK_NEVER_RETURNS && place->follows_call &&
        may_start_musl(place, book->is_musl))
        draft->rule = (struct rule){.kind = RULE_OUTERMOST};
    else if (outcome == WALK_RETURNS || (is_plausible && prologue_rule(place, draft)))
        /* A stub leaves no room for doubt, and EXIDX has only been refined. */
        draft->rule.is_guess = !has_exidx && !(function && text_ends_with(function->name, "@plt"));
    else if (has_exidx)
        *draft = from_exidx;
    else
        draft->rule = (struct rule){.kind = RULE_NONE};
}

struct rule rule_book_find(struct rule_book *book, struct frame_place where, struct arena *arena)
{
    if (!book->arch)
        return (struct rule){.kind = RULE_NONE};
    /* A call can be the last instruction of its function. */
    uint64_t inside = where.elf_addr - where.follows_call;
    /* Each of these lookups waits for memory, so they overlap. */
    tables_prefetch(book->tables, inside);
    struct rule_draft draft;
    bool has_table = cfi_rule(&book->cfi, inside, arena, &draft);
    const struct function_symbol *function = functions_find(&book->tables->functions, inside);
    struct code_walk place = {
        book->tables, &book->cfi,     book->arch,     unwind_arch_of(book->arch),
        &book->tool,  where.elf_addr, where.is_thumb, .follows_call = where.follows_call};
    if (book->arch->id == ARCH_ARMV7 && !where.follows_call)
        place.is_thumb = code_is_thumb(function, inside, tables_code_at(book->tables, inside));

    if (signal_frame_rule(&place, &draft))
        return rule_keep(&draft, arena);
    if (where.follows_call && starts_thread(&place))
        return (struct rule){.kind = RULE_OUTERMOST};
    if ((!has_table || is_frameless(&place, &draft.rule)) && starts_program(&place))
        return (struct rule){.kind = RULE_OUTERMOST};
    if (has_table) {
        correct_lazy_binding_entry(&place, arena, &draft);
        correct_table(&place, &draft);
        check_empty_table(&place, arena, &draft);
    } else {
        infer_rule(book, &place, function, arena, &draft);
    }
    draft.rule.splits_thread = !where.follows_call && splits_thread(&place);
    return rule_keep(&draft, arena);
}
