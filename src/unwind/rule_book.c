#include "unwind/rule_book.h"

#include "unwind/cfi.h"
#include "unwind/code_walk.h"
#include "unwind/exidx.h"

/* The start-up code of a program or loader, when nothing gives its bounds. */
enum { ENTRY_CODE_SIZE = 96 };

static const struct unwind_arch *const methods_by_arch[ARCH_COUNT] = {
    [ARCH_X86_64] = &unwind_x86_64,   [ARCH_I686] = &unwind_i686,
    [ARCH_AARCH64] = &unwind_aarch64, [ARCH_ARMV7] = &unwind_armv7,
    [ARCH_RISCV64] = &unwind_riscv64,
};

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
        methods_by_arch[book->arch->id]->release_tool(book->tool);
    cfi_cleanup(&book->cfi);
    free(book);
}

int frame_pointer_register(const struct arch *arch)
{
    return methods_by_arch[arch->id]->frame_register;
}

static struct rule keep_rule(const struct rule_draft *draft, struct arena *arena)
{
    struct rule rule = draft->rule;
    size_t size = rule.restore_count * sizeof *rule.restores;
    rule.restores = memcpy(arena_alloc(arena, size), draft->restores, size);
    return rule;
}

struct rule frame_pointer_rule(const struct arch *arch, struct arena *arena)
{
    const struct unwind_arch *methods = methods_by_arch[arch->id];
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
    return keep_rule(&draft, arena);
}

/* Most trampolines have no tables, and some kernels give theirs tables that restore nothing. */
static bool signal_frame_rule(const struct rule_book *book, uint64_t elf_addr,
                              struct rule_draft *draft)
{
    const struct unwind_arch *methods = methods_by_arch[book->arch->id];
    struct bytes code = tables_code_at(book->tables, elf_addr);
    for (size_t row = 0; row < methods->signal_frame_count; row++) {
        const struct signal_frame *frame = &methods->signal_frames[row];
        if (code.size < frame->code_size || memcmp(code.data, frame->code, frame->code_size) != 0)
            continue;
        draft->rule = (struct rule){.kind = RULE_STEP,
                                    .is_signal_frame = true,
                                    .cfa_register = book->arch->sp_register,
                                    .cfa_offset = frame->offset,
                                    .return_register = SAVED_PC_REGISTER};
        for (size_t slot = 0; slot < frame->count; slot++)
            if (frame->numbers[slot] != NO_REGISTER)
                rule_draft_saved_at(draft, (unsigned)frame->numbers[slot],
                                    (int32_t)slot * book->arch->word_size);
        return true;
    }
    return false;
}

static bool has_name_among(const struct function_symbol *function, const char *const *names,
                           size_t count)
{
    for (size_t i = 0; function && i < count; i++)
        if (text_equal(function->name, names[i]))
            return true;
    return false;
}

/* Where a thread or a coroutine begins, whatever the tables say. Only a callee can be above these.
 */
static bool starts_thread(const struct function_symbol *function)
{
    static const char *const names[] = {
        "clone",           "__clone",        "clone3",
        "__clone3",        "thread_start",   "__thread_start",
        "__start_context", "__startcontext", "libc_start_main_stage2",
        "_start_c",        "runtime.goexit", "runtime.goexit.abi0"};
    return has_name_among(function, names, COUNT_OF(names));
}

static bool starts_program(const struct rule_book *book, const struct function_symbol *function,
                           uint64_t elf_addr)
{
    static const char *const names[] = {"_start", "_dl_start_user", "_dlstart"};
    uint64_t entry_addr = book->tables->image->entry_addr & ~UINT64_C(1);
    if (has_name_among(function, names, COUNT_OF(names)))
        return true;
    return entry_addr &&
           (function ? function->start == entry_addr : elf_addr - entry_addr < ENTRY_CODE_SIZE);
}

/* musl calls main, and each thread's function, from code that never returns and has no tables. */
static bool may_be_musl_entry(const struct rule_book *book, const struct function_symbol *function)
{
    static const char *const names[] = {"start", "start_c11", "__libc_start_main"};
    return has_name_among(function, names, COUNT_OF(names)) || (book->is_musl && !function);
}

static enum walk_outcome read_code(struct rule_book *book, struct frame_place place,
                                   const struct function_symbol *function, struct rule_draft *draft)
{
    struct code_walk walk = {book->tables,      book->arch,     methods_by_arch[book->arch->id],
                             &book->tool,       place.elf_addr, place.is_thumb,
                             place.follows_call};
    if (book->arch->id == ARCH_ARMV7 && !place.follows_call)
        walk.is_thumb =
            code_is_thumb(function, place.elf_addr, tables_code_at(book->tables, place.elf_addr));
    return code_walk_rule(&walk, draft);
}

struct rule rule_book_find(struct rule_book *book, struct frame_place place, struct arena *arena)
{
    /* A call can be the last instruction of its function. */
    uint64_t inside = place.elf_addr - place.follows_call;
    const struct function_symbol *function = functions_find(&book->tables->functions, inside);
    struct rule_draft draft, from_exidx;
    if (!book->arch)
        return (struct rule){.kind = RULE_NONE};
    if (signal_frame_rule(book, place.elf_addr, &draft))
        return keep_rule(&draft, arena);
    /* makecontext plants the very first address of its trampoline as a return address. */
    if (place.follows_call &&
        (starts_thread(function) ||
         (!function && starts_thread(functions_find(&book->tables->functions, place.elf_addr)))))
        return (struct rule){.kind = RULE_OUTERMOST};
    if (cfi_rule(&book->cfi, inside, arena, &draft))
        return keep_rule(&draft, arena);
    if (starts_program(book, function, inside))
        return (struct rule){.kind = RULE_OUTERMOST};

    bool has_exidx = exidx_rule(&book->exidx, inside, &from_exidx);
    if (has_exidx && place.follows_call)
        return keep_rule(&from_exidx, arena);
    enum walk_outcome outcome = read_code(book, place, function, &draft);
    if (outcome == WALK_RETURNS) {
        /* A stub leaves no room for doubt, and EXIDX has only been refined. */
        bool is_stub = function && text_ends_with(function->name, "@plt");
        draft.rule.is_guess = !has_exidx && !is_stub;
        return keep_rule(&draft, arena);
    }
    if (has_exidx)
        return keep_rule(&from_exidx, arena);
    if (outcome == WALK_NEVER_RETURNS && place.follows_call && may_be_musl_entry(book, function))
        return (struct rule){.kind = RULE_OUTERMOST};
    return frame_pointer_rule(book->arch, arena);
}
