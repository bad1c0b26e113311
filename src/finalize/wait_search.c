#include "finalize/wait_search.h"

enum { CANDIDATE_LIMIT = 256, CALL_SIZE_MAX = 5 };

static uint64_t sign_extend(uint64_t value, unsigned bits)
{
    uint64_t sign = UINT64_C(1) << (bits - 1);
    return ((value & (2 * sign - 1)) ^ sign) - sign;
}

/* Each reads the bytes before a return address, and gives how far the callee lies from it. */
static bool read_x86_call(struct reader code, uint64_t *distance)
{
    bool is_call = reader_u8(&code) == 0xe8;
    *distance = sign_extend(reader_u32(&code), 32);
    return is_call;
}

static bool read_aarch64_call(struct reader code, uint64_t *distance)
{
    reader_u8(&code);
    uint32_t word = reader_u32(&code);
    *distance = sign_extend(word, 26) * 4 - 4;
    return word >> 26 == 0x25;
}

/* BL in ARM code, and in Thumb code as far as it reaches with both of its J bits set. */
static bool read_armv7_call(struct reader code, uint64_t *distance)
{
    reader_u8(&code);
    uint32_t word = reader_u32(&code);
    bool is_thumb = (word & 0xf800f800) == 0xf800f000;
    *distance = is_thumb ? sign_extend((word & 0x7ff) << 11 | (word >> 16 & 0x7ff), 22) * 2
                         : sign_extend(word, 24) * 4 + 4;
    return is_thumb || word >> 24 == 0xeb;
}

static bool (*const call_readers[ARCH_COUNT])(struct reader, uint64_t *) = {
    [ARCH_X86_64] = read_x86_call,
    [ARCH_I686] = read_x86_call,
    [ARCH_AARCH64] = read_aarch64_call,
    [ARCH_ARMV7] = read_armv7_call,
};

static const struct function_symbol *function_at(const struct module_work *module,
                                                 uint64_t elf_addr)
{
    const struct function_symbol *function =
        module->tables ? functions_find(&module->tables->functions, elf_addr) : NULL;
    return function && !text_ends_with(function->name, "@plt") ? function : NULL;
}

static bool place_site(const struct caller_search *search, const struct code_site *site,
                       struct module_work **module, uint64_t *elf_addr)
{
    *module = module_set_reach(search->modules, site->module);
    return segments_translate(module_segments(*module), site->file_offset - site->follows_call,
                              elf_addr);
}

/* What the call before a return address leads to. NULL if the code does not say. */
static const struct function_symbol *callee_of(const struct caller_search *search,
                                               const struct code_site *site, uint64_t *distance)
{
    bool (*read_call)(struct reader, uint64_t *) = call_readers[search->snapshot->arch->id];
    struct module_work *module;
    uint64_t elf_addr;
    if (!read_call || !place_site(search, site, &module, &elf_addr))
        return NULL;
    elf_addr += site->follows_call;
    const struct image *image = images_find(&module->binary.images, HAS_CODE);
    struct bytes code = image ? image_bytes_at(image, elf_addr - CALL_SIZE_MAX) : (struct bytes){0};
    return code.size >= CALL_SIZE_MAX && read_call(reader_of(code), distance)
               ? function_at(module, elf_addr + *distance)
               : NULL;
}

static const struct restore *return_slot(const struct rule *rule)
{
    for (size_t i = 0; i < rule->restore_count; i++)
        if (rule->restores[i].number == rule->return_register)
            return &rule->restores[i];
    return NULL;
}

static bool walks_whole(const struct caller_search *search, const struct snapshot *snapshot,
                        site_list *out)
{
    out->count = 0;
    return unwind_stack(search->unwinder, search->space, snapshot, out) == STOP_WHOLE;
}

static uint64_t code_address(const struct caller_search *search, uint64_t word)
{
    uint64_t address =
        search->snapshot->arch->signs_pointers ? word & address_space_mask(search->space) : word;
    return address_space_find(search->space, address) ? address : 0;
}

static void append_sites(site_list *sites, const site_list *more, size_t first)
{
    for (size_t i = first; i < more->count; i++)
        vector_push(sites, more->items[i]);
}

/*
 * Each code address on the stack may be the one that the stuck frame returns to. Unused locals keep
 * old ones, so a call that visibly leads to the stuck function is preferred. Without one, only the
 * lowest candidate can be trusted, and only if its call does not visibly lead elsewhere.
 */
static bool find_frame_register(const struct caller_search *search, const struct code_site *stuck,
                                const struct restore *slot)
{
    struct module_work *module;
    uint64_t elf_addr, distance;
    const struct function_symbol *function =
        place_site(search, stuck, &module, &elf_addr) ? function_at(module, elf_addr) : NULL;
    struct snapshot trial = *search->snapshot;
    size_t depth = search->sites->count, tried = 0;
    bool is_lowest = true;
    SCOPED(vector) site_list walk = {0};
    FOR_EACH (word, trial.words) {
        if (!code_address(search, word->value) || tried++ >= CANDIDATE_LIMIT)
            continue;
        registers_set(&trial.registers, stuck->rule.cfa_register,
                      word->address - (uint64_t)(int64_t)(slot->operand + stuck->rule.cfa_offset));
        if (!walks_whole(search, &trial, &walk) || walk.count <= depth)
            continue;
        const struct function_symbol *callee = callee_of(search, walk.items[depth], &distance);
        if (callee ? callee == function : is_lowest) {
            search->sites->count = depth;
            append_sites(search->sites, &walk, depth);
            if (callee)
                break;
        }
        is_lowest = false;
    }
    return search->sites->count > depth;
}

/*
 * An arm64 leaf keeps its return address in a register. Its caller's frame record is the first on
 * the stack, and gives the caller's caller, whose call may show which function lies between.
 */
static bool skip_link_register(const struct caller_search *search)
{
    enum { FRAME_REGISTER = 29, RECORD_REACH = 512 };
    const struct snapshot *snapshot = search->snapshot;
    const word_list *words = snapshot->words;
    SCOPED(vector) site_list walk = {0}, caller = {0};
    for (size_t i = 1; i < words->count; i++) {
        struct stack_word frame = words->items[i - 1], link = words->items[i];
        uint64_t return_addr = code_address(search, link.value), distance;
        if (frame.address - snapshot->start > RECORD_REACH)
            break;
        if (link.address != frame.address + 8 || !return_addr || frame.value <= link.address)
            continue;
        struct snapshot trial = *snapshot;
        trial.registers.pc = return_addr - 1;
        registers_set(&trial.registers, FRAME_REGISTER, frame.value);
        registers_set(&trial.registers, snapshot->arch->sp_register, frame.value);
        if (!walks_whole(search, &trial, &walk))
            return false;
        unwind_chain(search->unwinder, search->space,
                     (struct chain){(uint64_t[]){return_addr, return_addr}, 2}, &caller);
        if (callee_of(search, caller.items[1], &distance))
            unwind_chain(search->unwinder, search->space,
                         (struct chain){(uint64_t[]){return_addr + distance}, 1}, search->sites);
        append_sites(search->sites, &walk, 0);
        return true;
    }
    return false;
}

bool search_for_callers(const struct caller_search *search)
{
    if (!search->sites->count)
        return false;
    const struct code_site *stuck = *vector_last(search->sites);
    const struct rule *rule = &stuck->rule;
    const struct arch *arch = search->snapshot->arch;
    if (rule->kind != RULE_STEP || rule->cfa_expression || rule->cfa_register >= REGISTER_LIMIT)
        return false;
    const struct restore *slot = return_slot(rule);
    if (!slot)
        return arch->id == ARCH_AARCH64 && search->sites->count == 1 && skip_link_register(search);
    return slot->kind == RESTORE_AT_OFFSET && rule->cfa_register != arch->sp_register &&
           find_frame_register(search, stuck, slot);
}
