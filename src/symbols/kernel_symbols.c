#include "symbols/kernel_symbols.h"

#include <ctype.h>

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

/* "address type name\t[owner]" */
static struct listed_symbol parse_line(struct reader line)
{
    struct listed_symbol symbol = {0};
    for (uint8_t digit; isxdigit(digit = reader_u8(&line));)
        symbol.runtime_addr = symbol.runtime_addr << 4 | ((digit & 15U) + (digit > '9' ? 9 : 0));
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

/* Section marks such as "__irqentry_text_start" share an address with a real function. */
static uint8_t rank_of(const char *name, char type)
{
    bool is_mark = strstr(name, "_text_start") || strstr(name, "_text_end") ||
                   text_equal(name, "_stext") || text_equal(name, "_text");
    return (uint8_t)((is_mark ? 64U : 0U) + (type == 'T' ? 0U : 16U) + MIN(strspn(name, "_"), 7));
}

void kernel_symbols_functions(struct bytes list, const struct module_info *module,
                              struct function_table *out)
{
    if (!module->anchors.count)
        return;
    uint64_t base = module->anchors.items[0].runtime_addr, text_end = UINT64_MAX;
    SCOPED(heap)
    char *owner = module->kind == MODULE_DRIVER
                      ? xasprintf("[%.*s]", (int)strcspn(module->path, "."), module->path)
                      : xstrdup("");
    struct bytes wanted = bytes_of_text(owner);
    for (struct reader lines = reader_of(list); lines.left;) {
        struct listed_symbol symbol = parse_line(reader_of(take_until(&lines, '\n')));
        if (!bytes_equal(symbol.owner, wanted) || symbol.runtime_addr < base || !symbol.name.size)
            continue;
        uint64_t offset = symbol.runtime_addr - base;
        if (bytes_equal(symbol.name, bytes_of_text("_etext")))
            text_end = offset;
        else if (symbol.type && strchr("tTwW", symbol.type) &&
                 !name_starts_with(symbol.name, "$") && !name_starts_with(symbol.name, ".L") &&
                 !name_starts_with(symbol.name, "__pfx_")) {
            const char *name = arena_copy(&out->names, symbol.name);
            vector_push(&out->symbols,
                        (struct function_symbol){offset, offset, name, false,
                                                 rank_of(name, symbol.type), UINT64_MAX});
        }
    }
    /* Past _etext lies code that was freed after boot, and whose memory others have since taken. */
    FOR_EACH (symbol, &out->symbols)
        symbol->reach_end = text_end;
    functions_finish(out, &(range_list){0});
    if (out->symbols.count && text_end == UINT64_MAX)
        vector_last(&out->symbols)->end =
            (vector_last(&out->symbols)->start | (PAGE_SIZE_AT_LEAST - 1)) + 1;
}
