#include "unwind/landmarks.h"

/* The start-up code of a program or loader, when nothing gives its bounds. */
enum { ENTRY_CODE_SIZE = 96 };
/* From clone's system call to its end, and to where the new thread's function returns. */
enum { CLONE_TAIL_SIZE = 40 };

static const struct function_symbol *function_of(const struct code_walk *place)
{
    return functions_find(&place->tables->functions, place->elf_addr - place->follows_call);
}

static bool is_named(const struct function_symbol *function, const char *const *names)
{
    for (; function && *names; names++)
        if (text_equal(function->name, *names))
            return true;
    return false;
}

#define IS_NAMED(function, ...) is_named(function, (const char *const[]){__VA_ARGS__, NULL})

static bool has_code(const struct code_walk *place, uint64_t elf_addr, struct code_pattern pattern)
{
    struct bytes code = tables_code_at(place->tables, elf_addr);
    return code.size >= pattern.size && memcmp(code.data, pattern.bytes, pattern.size) == 0;
}

static bool has_code_among(const struct code_walk *place, uint64_t elf_addr,
                           const struct code_pattern *patterns)
{
    for (; patterns && patterns->size; patterns++)
        if (has_code(place, elf_addr, *patterns))
            return true;
    return false;
}

/* Most trampolines have no tables, and some kernels give theirs tables that restore nothing. */
bool signal_frame_rule(const struct code_walk *place, struct rule_draft *draft)
{
    for (size_t row = 0; row < place->methods->signal_frame_count; row++) {
        const struct signal_frame *frame = &place->methods->signal_frames[row];
        if (!has_code(place, place->elf_addr, frame->code))
            continue;
        draft->rule = (struct rule){.kind = RULE_STEP,
                                    .is_signal_frame = true,
                                    .cfa_register = place->arch->sp_register,
                                    .cfa_offset = frame->offset,
                                    .return_register = SAVED_PC_REGISTER};
        for (size_t slot = 0; slot < frame->count; slot++)
            if (frame->numbers[slot] != NO_REGISTER)
                rule_draft_saved_at(draft, (unsigned)frame->numbers[slot],
                                    (int32_t)slot * place->arch->word_size);
        return true;
    }
    return false;
}

static uint64_t entry_of(const struct code_walk *place)
{
    return place->tables->image->entry_addr & ~UINT64_C(1);
}

bool starts_program(const struct code_walk *place)
{
    const struct function_symbol *function = function_of(place);
    if (IS_NAMED(function, "_start", "_dl_start_user", "_dlstart"))
        return true;
    if (!entry_of(place) || function)
        return function && function->start == entry_of(place);
    /* Without bounds, the entry code ends with its first jump or trap. */
    struct code_walk walk = *place;
    walk.is_thumb = place->tables->image->entry_addr & 1;
    struct machine machine = code_walk_start(&walk, entry_of(place));
    while (machine.pc < place->elf_addr && place->elf_addr - entry_of(place) < ENTRY_CODE_SIZE) {
        struct instruction step = code_walk_step(&walk, &machine);
        machine.pc += step.size;
        if (step.flow != FLOW_NEXT && step.flow != FLOW_CALL && !step.is_conditional)
            return false;
    }
    return machine.pc == place->elf_addr;
}

static bool has_no_caller(const struct code_walk *place, uint64_t elf_addr)
{
    return elf_addr - entry_of(place) >= ENTRY_CODE_SIZE && cfi_is_outermost(place->cfi, elf_addr);
}

bool starts_thread(const struct code_walk *place)
{
    if (IS_NAMED(function_of(place), "thread_start", "__thread_start", "__start_context",
                 "__startcontext", "libc_start_main_stage2", "runtime.goexit",
                 "runtime.goexit.abi0") ||
        has_code_among(place, place->elf_addr, place->methods->thread_ends))
        return true;
    /* makecontext plants a return address that no call precedes. */
    struct instruction call;
    const struct function_symbol *next = functions_find(&place->tables->functions, place->elf_addr);
    return (has_code_among(place, place->elf_addr, place->methods->coroutine_ends) ||
            (!function_of(place) && next &&
             (IS_NAMED(next, "__start_context", "__startcontext") ||
              has_no_caller(place, place->elf_addr)))) &&
           !code_walk_find_call(place, &call);
}

static bool follows_system_call(const struct code_walk *place)
{
    for (unsigned back = 1; back <= CLONE_TAIL_SIZE; back++)
        if (has_code_among(place, place->elf_addr - back, place->methods->system_calls))
            return true;
    return false;
}

bool splits_thread(const struct code_walk *place)
{
    const struct function_table *functions = &place->tables->functions;
    const struct function_symbol *function = function_of(place);
    if (!tables_code_at(place->tables, place->elf_addr).size)
        return function && function < vector_last(&functions->symbols) &&
               function->end - place->elf_addr <= CLONE_TAIL_SIZE / 2 &&
               (!*function->name || strstr(function->name, "clone")) &&
               has_no_caller(place, function[1].start);
    if (!follows_system_call(place))
        return false;
    for (unsigned ahead = 0; ahead <= CLONE_TAIL_SIZE; ahead += place->methods->code_alignment)
        if (has_code_among(place, place->elf_addr + ahead, place->methods->thread_ends) ||
            has_no_caller(place, place->elf_addr + ahead))
            return true;
    return false;
}

bool may_start_musl(const struct code_walk *place, bool is_musl)
{
    struct instruction call;
    return is_musl && !function_of(place) && code_walk_find_call(place, &call) && !call.target;
}
