#include "symbols/kernel_symbols.h"

/* Nothing says where a driver's last function ends, except that code is mapped in whole pages. */
enum { PAGE_SIZE_AT_LEAST = 4096 };

struct listed_symbol {
    uint64_t runtime_addr;
    char type;
    struct bytes name, owner; /* the owner is "[driver]", or empty for the kernel itself */
};

static struct bytes take_until(struct reader *reader, char separator)
{
    const uint8_t *end = reader->left ? memchr(reader->next, separator, reader->left) : NULL;
    struct bytes taken = reader_bytes(reader, end ? (size_t)(end - reader->next) : reader->left);
    reader_bytes(reader, end ? 1 : 0);
    return taken;
}

/* Eight hex digits at once: there are a hundred thousand lines, and this is most of the work. */
static uint32_t read_hex_word(struct reader *reader)
{
    uint64_t digits = __builtin_bswap64(reader_u64(reader));
    uint64_t value = (digits & 0x0f0f0f0f0f0f0f0fU) + (digits >> 6 & 0x0101010101010101U) * 9;
    value = (value | value >> 4) & 0x00ff00ff00ff00ffU;
    value = (value | value >> 8) & 0x0000ffff0000ffffU;
    return (uint32_t)(value | value >> 16);
}

/* Of 8 or 16 digits. */
static inline uint64_t read_address(struct reader *line)
{
    uint64_t address = read_hex_word(line);
    return line->left && *line->next != ' ' ? address << 32 | read_hex_word(line) : address;
}

/* "address type name\t[owner]" */
static struct listed_symbol parse_line(struct bytes text)
{
    struct reader line = reader_of(text);
    struct listed_symbol symbol = {.runtime_addr = read_address(&line)};
    if (reader_u8(&line) != ' ')
        reader_fail(&line);
    symbol.type = (char)reader_u8(&line);
    reader_u8(&line);
    symbol.name = take_until(&line, '\t');
    symbol.owner = reader_bytes(&line, line.left);
    return symbol;
}

static bool name_starts_with(struct bytes name, const char *prefix)
{
    return name.size >= strlen(prefix) && memcmp(name.data, prefix, strlen(prefix)) == 0;
}

static uint8_t rank_of(const char *name, char type)
{
    return (uint8_t)((type == 'T' ? 0U : 16U) + MIN(strspn(name, "_"), 7));
}

static bool is_function(const struct listed_symbol *symbol)
{
    int type = symbol->type | ('a' - 'A');
    return (type == 't' || type == 'w') && symbol->name.size &&
           !name_starts_with(symbol->name, "$") && !name_starts_with(symbol->name, ".L") &&
           !name_starts_with(symbol->name, "__pfx_");
}

/* The aliases at the highest address so far, in the stretch that leads up to one wanted offset. */
typedef VECTOR(struct listed_symbol) alias_list;

static void offer(alias_list *best, const struct listed_symbol *symbol)
{
    if (best->count && symbol->runtime_addr > best->items[0].runtime_addr)
        best->count = 0;
    if (!best->count || symbol->runtime_addr == best->items[0].runtime_addr)
        vector_push(best, *symbol);
}

/* How many of the offsets lie below this one. The list is mostly sorted, so `last` is near. */
static size_t stretch_of(const u64_vector *offsets, uint64_t offset, size_t last)
{
    while (last < offsets->count && offsets->items[last] < offset)
        last++;
    while (last && offsets->items[last - 1] >= offset)
        last--;
    return last;
}

static struct bytes take_last_line(struct bytes *text)
{
    /* A little at a time, because the sanitizers check all the bytes that memrchr is given. */
    enum { WINDOW_SIZE = 128 };
    const uint8_t *newline = NULL;
    for (size_t left = text->size, size; left && !newline; left -= size) {
        size = MIN(left, WINDOW_SIZE);
        newline = memrchr(text->data + left - size, '\n', size);
    }
    const uint8_t *start = newline ? newline + 1 : text->data;
    struct bytes line = {start, text->size - (size_t)(start - text->data)};
    text->size -= line.size + (newline != NULL);
    return line;
}

static bool may_end_text(struct bytes line)
{
    /* Its name follows the address and the type. */
    enum { SHORT_LEAD = 8 + 3, LONG_LEAD = 16 + 3 };
    return (line.size > SHORT_LEAD + 1 && !memcmp(line.data + SHORT_LEAD, "_e", 2)) ||
           (line.size > LONG_LEAD + 1 && !memcmp(line.data + LONG_LEAD, "_e", 2));
}

/*
 * Fills one list for each offset and one for all beyond. Returns the offset of _etext, if any. From
 * the end, because a stretch's best then comes first, and its address alone rules out each other.
 */
static uint64_t scan(struct bytes list, const struct module_info *module, const u64_vector *offsets,
                     alias_list *stretches)
{
    uint64_t base = module->anchors.items[0].runtime_addr, text_end = UINT64_MAX;
    SCOPED(heap)
    char *owner_text = module->kind == MODULE_DRIVER
                           ? xasprintf("[%.*s]", (int)strcspn(module->path, "."), module->path)
                           : xstrdup("");
    struct bytes owner = bytes_of_text(owner_text);
    size_t stretch = 0;
    while (list.size) {
        struct bytes line = take_last_line(&list);
        struct reader lead = reader_of(line);
        uint64_t runtime_addr = read_address(&lead);
        if (runtime_addr < base)
            continue;
        stretch = stretch_of(offsets, runtime_addr - base, stretch);
        alias_list *best = &stretches[stretch];
        if (best->count && runtime_addr < best->items[0].runtime_addr && !may_end_text(line))
            continue;
        struct listed_symbol symbol = parse_line(line);
        if (!bytes_equal(symbol.owner, owner))
            continue;
        if (bytes_equal(symbol.name, bytes_of_text("_etext")))
            text_end = runtime_addr - base;
        else if (is_function(&symbol))
            offer(best, &symbol);
    }
    return text_end;
}

/* A function ends with its section. The next may have no symbols, like a driver's veneers. */
static uint64_t reach_of(const struct module_info *module, uint64_t runtime_addr, uint64_t limit)
{
    FOR_EACH (anchor, &module->anchors)
        if (*anchor->name == '.' && anchor->runtime_addr > runtime_addr)
            limit = MIN(limit, anchor->runtime_addr - module->anchors.items[0].runtime_addr);
    return limit;
}

static void read_functions(struct bytes list, const struct module_info *module,
                           const u64_vector *offsets, struct function_table *out)
{
    SCOPED(heap) alias_list *stretches = xcalloc(offsets->count + 1, sizeof *stretches);
    /* Past _etext lies code that was freed after boot, and whose memory others have since taken. */
    uint64_t text_end = scan(list, module, offsets, stretches);
    for (size_t stretch = 0; stretch <= offsets->count; stretch++) {
        FOR_EACH (symbol, &stretches[stretch]) {
            uint64_t offset = symbol->runtime_addr - module->anchors.items[0].runtime_addr;
            const char *name = arena_copy(&out->names, symbol->name);
            vector_push(&out->symbols,
                        (struct function_symbol){
                            offset, offset, name, false, rank_of(name, symbol->type),
                            .reach_end = reach_of(module, symbol->runtime_addr, text_end)});
        }
        vector_free(&stretches[stretch]);
    }
    functions_finish(out, &(range_list){0});
    if (out->symbols.count && vector_last(&out->symbols)->end == UINT64_MAX)
        vector_last(&out->symbols)->end =
            (vector_last(&out->symbols)->start | (PAGE_SIZE_AT_LEAST - 1)) + 1;
}

/*
 * A return address is looked up one byte back. But 32-bit Arm's system calls return to the very
 * start of ret_fast_syscall, where no call precedes, only the padding after a section's end.
 */
static void claim_planted_returns(const u64_vector *offsets, struct function_table *table)
{
    FOR_EACH (offset, offsets) {
        size_t count = vector_count_up_to(&table->symbols, start, *offset + 1);
        if (count && table->symbols.items[count - 1].start == *offset + 1 &&
            !functions_find(table, *offset))
            table->symbols.items[count - 1].start = *offset;
    }
}

void kernel_symbols_functions(struct bytes list, const struct module_info *module,
                              const u64_vector *offsets, struct function_table *out)
{
    if (!module->anchors.count)
        return;
    SCOPED(vector) u64_vector with_next = {0};
    FOR_EACH (offset, offsets) {
        if (!with_next.count || *offset > *vector_last(&with_next))
            vector_push(&with_next, *offset);
        if (*offset + 1 > *vector_last(&with_next))
            vector_push(&with_next, *offset + 1);
    }
    read_functions(list, module, &with_next, out);
    if (module->kind == MODULE_KERNEL)
        claim_planted_returns(offsets, out);
}
