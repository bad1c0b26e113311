#include "image/functions.h"

#include "base/sort.h"
#include "capture/unpack.h"
#include "image/relocations.h"

static bool names_function(const struct elf_symbol *symbol)
{
    if (!symbol->is_defined || !*symbol->name)
        return false;
    if (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC)
        return true;
    /* Assembly often has no types. "$x" and ".L1" only mark places inside a function. */
    return symbol->type == STT_NOTYPE && symbol->is_in_code && symbol->name[0] != '$' &&
           symbol->name[0] != '.';
}

bool is_section_mark(const char *name)
{
    /* Most aliases are C++ constructors, and there are thousands. */
    if (name[0] == '_' && name[1] == 'Z')
        return false;
    static const char *const marks[] = {"_text", "_stext",     "_etext",    "__etext",
                                        "etext", "_sinittext", "_einittext"};
    FOR_EACH_IN_ARRAY (mark, marks)
        if (text_equal(name, *mark))
            return true;
    return text_starts_with(name, "__") &&
           (text_ends_with(name, "_text_start") || text_ends_with(name, "_text_end"));
}

static unsigned leading_underscores(const char *name)
{
    unsigned count = 0;
    while (count < 7 && name[count] == '_')
        count++;
    return count;
}

static void add_table(struct function_table *table, const struct elf_symbols *symbols,
                      bool has_versions)
{
    bool is_arm = symbols->image->arch && symbols->image->arch->id == ARCH_ARMV7;
    vector_reserve(&table->symbols, table->symbols.count + symbols->count);
    struct elf_symbol symbol;
    for (size_t index = 0; elf_symbols_get(symbols, index, &symbol); index++) {
        elf_symbols_prefetch_name(symbols, index + 16);
        if (!names_function(&symbol))
            continue;
        bool is_thumb = is_arm && symbol.elf_addr & 1;
        uint64_t start = symbol.elf_addr - is_thumb;
        /* "memcpy@@GLIBC_2.14" is memcpy, but a stub keeps its suffix. */
        const char *name = symbol.name, *version = has_versions ? strchr(name, '@') : NULL;
        if (version && !text_ends_with(version, "@plt"))
            name = arena_copy(&table->names,
                              (struct bytes){(const uint8_t *)name, (size_t)(version - name)});
        unsigned rank = (symbol.type == STT_NOTYPE ? 64U : 0U) +
                        (symbol.binding == STB_LOCAL ? 32U : 0U) +
                        leading_underscores(symbol.name) * 2 + (symbol.binding == STB_WEAK);
        table->has_locals |= symbol.binding == STB_LOCAL;
        vector_push(&table->symbols,
                    (struct function_symbol){start, start + symbol.size, name, is_thumb,
                                             (uint8_t)rank, .reach_end = symbol.section_end});
    }
}

struct image *image_open_mini_debug(struct image *image)
{
    SCOPED(buffer) struct buffer expanded = {0};
    struct image *inner = NULL;
    if (image->contents & HAS_MINI_DEBUG &&
        unpack_xz(image_section(image, ".gnu_debugdata").bytes, &expanded))
        error_free(image_from_memory(image->path, &expanded, &inner));
    return inner;
}

void functions_add_symbols(struct function_table *table, struct image *image)
{
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *scn = NULL; (scn = image_next_section(image, scn, &header, &name));) {
        if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM) {
            struct elf_symbols symbols = elf_symbols_of(image, scn);
            if (symbols.count) /* .dynsym has its versions in another section */
                add_table(table, &symbols, header.sh_type == SHT_SYMTAB);
        }
    }
}

static int alias_compare(const void *left, const void *right)
{
    const struct function_symbol *a = left, *b = right;
    if ((a->end == a->start) != (b->end == b->start))
        return a->end == a->start ? 1 : -1;
    if (is_section_mark(a->name) != is_section_mark(b->name))
        return is_section_mark(a->name) ? 1 : -1;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    size_t a_length = strlen(a->name), b_length = strlen(b->name);
    return a_length != b_length ? COMPARE(a_length, b_length) : strcmp(a->name, b->name);
}

static void sort_symbols(struct function_table *table)
{
    vector_sort_by(&table->symbols, start);
    struct function_symbol *symbols = table->symbols.items;
    for (size_t first = 0, past = 0; first < table->symbols.count; first = past) {
        while (past < table->symbols.count && symbols[past].start == symbols[first].start)
            past++;
        if (past - first > 1)
            qsort(symbols + first, past - first, sizeof *symbols, alias_compare);
    }
}

/* A symbol without a size ends with the unwind entry that it lies in, or before the next. */
static void guess_end(struct function_symbol *symbol, const range_list *bounds)
{
    size_t before = vector_count_up_to(bounds, start, symbol->start);
    symbol->is_open_ended = !before || symbol->start >= bounds->items[before - 1].end;
    symbol->end = symbol->reach_end;
    if (!symbol->is_open_ended)
        symbol->end = MIN(symbol->end, bounds->items[before - 1].end);
    else if (before < bounds->count)
        symbol->end = MIN(symbol->end, bounds->items[before].start);
}

static void keep_best_symbols(struct function_table *table, const range_list *bounds)
{
    sort_symbols(table);
    size_t kept = 0;
    uint64_t sized_end = 0;
    FOR_EACH (symbol, &table->symbols) {
        struct function_symbol *last = kept ? &table->symbols.items[kept - 1] : NULL;
        bool is_sized = symbol->end > symbol->start;
        bool is_inside_last = symbol->start < sized_end && symbol->end <= sized_end;
        if ((last && last->start == symbol->start) ||
            (is_inside_last && (!is_sized || symbol->end < sized_end)))
            continue;
        if (is_sized)
            sized_end = symbol->end;
        else
            guess_end(symbol, bounds);
        if (symbol->end <= symbol->start)
            continue;
        if (last)
            last->end = MIN(last->end, symbol->start);
        if (is_sized || !is_section_mark(symbol->name))
            table->symbols.items[kept++] = *symbol;
    }
    table->symbols.count = kept;
}

void functions_finish(struct function_table *table, const range_list *bounds)
{
    keep_best_symbols(table, bounds);
    __typeof__(table->symbols) merged = {0};
    vector_reserve(&merged, table->symbols.count + bounds->count);
    size_t next = 0;
    uint64_t covered = 0;
    FOR_EACH (range, bounds) {
        for (; next < table->symbols.count && table->symbols.items[next].start <= range->start;
             next++) {
            vector_push(&merged, table->symbols.items[next]);
            covered = vector_last(&merged)->end;
        }
        uint64_t end = next < table->symbols.count
                           ? MIN(range->end, table->symbols.items[next].start)
                           : range->end;
        if (range->start >= covered) {
            vector_push(&merged,
                        (struct function_symbol){.start = range->start, .end = end, .name = ""});
            covered = end;
        }
    }
    for (; next < table->symbols.count; next++)
        vector_push(&merged, table->symbols.items[next]);
    free(table->symbols.items);
    table->symbols = merged;
}

const struct function_symbol *functions_find(const struct function_table *table, uint64_t elf_addr)
{
    size_t count = guide_count_up_to(&table->guide, &table->symbols, start, elf_addr);
    return count && elf_addr < table->symbols.items[count - 1].end
               ? &table->symbols.items[count - 1]
               : NULL;
}

void function_table_cleanup(struct function_table *table)
{
    vector_free(&table->symbols);
    guide_cleanup(&table->guide);
    arena_cleanup(&table->names);
}
