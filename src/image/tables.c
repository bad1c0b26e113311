#include "image/tables.h"

#include "image/relocations.h"

struct image *images_find(const image_list *images, enum image_content content)
{
    FOR_EACH (image, images)
        if ((*image)->contents & content)
            return *image;
    return NULL;
}

struct error *tables_read_description(struct module_tables *tables)
{
    struct reader reader = reader_of(image_section(tables->image, ".sonde.module").bytes);
    if (reader_varint(&reader) > TABLES_VERSION)
        return error_new("written by a newer version of Sonde");
    tables->contents = reader_varint32(&reader);
    SCOPED(module_info) struct module_info module;
    module_info_decode(&reader, &module);
    tables->identity = module.identity;
    FOR_EACH (segment, &module.segments)
        vector_push(&tables->segments, *segment);
    return reader_check(&reader, "module description");
}

static struct error *read_code(struct module_tables *tables)
{
    struct reader reader = reader_of(image_section(tables->image, ".sonde.code").bytes);
    while (reader.left) {
        struct section run = {.elf_addr = reader_varint(&reader)};
        run.bytes = reader_blob(&reader);
        vector_push(&tables->code, run);
    }
    return reader_check(&reader, "code");
}

static void read_functions(struct module_tables *tables)
{
    bool is_arm = tables->image->arch && tables->image->arch->id == ARCH_ARMV7;
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *scn = NULL; (scn = image_next_section(tables->image, scn, &header, &name));) {
        if (header.sh_type != SHT_SYMTAB)
            continue;
        struct elf_symbols symbols = elf_symbols_of(tables->image, scn);
        vector_reserve(&tables->functions.symbols, symbols.count);
        struct elf_symbol symbol;
        for (size_t index = 1; elf_symbols_get(&symbols, index, &symbol); index++) {
            bool is_thumb = is_arm && symbol.elf_addr & 1;
            uint64_t start = symbol.elf_addr - is_thumb;
            vector_push(&tables->functions.symbols,
                        (struct function_symbol){.start = start,
                                                 .end = start + symbol.size,
                                                 .name = symbol.name,
                                                 .is_thumb = is_thumb});
        }
    }
}

void tables_make_guides(struct module_tables *tables)
{
    struct function_table *functions = &tables->functions;
    guide_make(&functions->guide, functions->symbols.items, functions->symbols.count,
               VECTOR_ITEM_SIZE(&functions->symbols));
    guide_make(&tables->code_guide, tables->code.items, tables->code.count,
               VECTOR_ITEM_SIZE(&tables->code));
}

struct error *tables_open(const char *path, struct module_tables **out)
{
    SCOPED(tables) struct module_tables *tables = xcalloc(1, sizeof *tables);
    TRY(image_open(path, &tables->image));
    image_release_descriptor(tables->image);
    TRY(tables_read_description(tables));
    TRY(read_code(tables));
    read_functions(tables);
    tables_make_guides(tables);
    *out = TAKE(tables);
    return NULL;
}

void tables_close(struct module_tables *tables)
{
    image_cleanup(&tables->image);
    function_table_cleanup(&tables->functions);
    vector_free(&tables->segments);
    vector_free(&tables->code);
    guide_cleanup(&tables->code_guide);
    vector_free(&tables->origin.sections);
    buffer_cleanup(&tables->origin.description);
    image_cleanup(&tables->origin.mini_debug);
    tables_cleanup(&tables->origin.earlier);
    free(tables);
}

static void prefetch_items(const void *items, size_t count, size_t item_size, size_t near)
{
    enum { LINE_SIZE = 64, LINE_COUNT = 4 };
    size_t first = (near - (near > 0)) * item_size;
    for (size_t at = first; at < MIN(first + (size_t)LINE_COUNT * LINE_SIZE, count * item_size);
         at += LINE_SIZE)
        __builtin_prefetch((const char *)items + at);
}

void tables_prefetch(const struct module_tables *tables, uint64_t elf_addr)
{
    const struct function_table *functions = &tables->functions;
    prefetch_items(functions->symbols.items, functions->symbols.count,
                   sizeof *functions->symbols.items, guide_near(&functions->guide, elf_addr));
    prefetch_items(tables->code.items, tables->code.count, sizeof *tables->code.items,
                   guide_near(&tables->code_guide, elf_addr));
}

struct bytes tables_code_at(const struct module_tables *tables, uint64_t elf_addr)
{
    size_t count = guide_count_up_to(&tables->code_guide, &tables->code, elf_addr, elf_addr);
    if (!count)
        return (struct bytes){0};
    const struct section *run = &tables->code.items[count - 1];
    struct reader reader = reader_at(run->bytes, elf_addr - run->elf_addr);
    return reader_bytes(&reader, reader.left);
}

/* bx lr, pop {..., pc} and ldr pc, [sp], #4. */
static bool is_arm_return(uint32_t word)
{
    return (word & 0x0fffffff) == 0x012fff1e || (word & 0xffffe000) == 0xe8bd8000 ||
           word == 0xe49df004;
}

/* The same in Thumb code, in either half of the word. An ARM operand may look like a narrow pop. */
static bool has_thumb_return(uint32_t word)
{
    uint32_t low = word & 0xffff, high = word >> 16;
    return low == 0x4770 || high == 0x4770 || (low == 0xe8bd && high >> 15) || word == 0xfb04f85d ||
           (word >> 28 != 0xe && (low >> 8 == 0xbd || high >> 8 == 0xbd));
}

bool code_is_thumb(const struct function_symbol *function, uint64_t elf_addr, struct bytes code)
{
    enum { WORDS_TO_JUDGE = 48, ALWAYS = 0xe, UNCONDITIONAL = 0xf };
    if (function && *function->name)
        return function->is_thumb;
    if (elf_addr % 4)
        return true;
    /* Nearly every ARM instruction has the condition "always"; few Thumb pairs look like that. */
    struct reader reader = reader_of(code);
    size_t words = 0, score = 0;
    /* What follows a return may be of the other kind, and the return itself is good evidence. */
    while (words < WORDS_TO_JUDGE && reader.left >= 4) {
        uint32_t word = reader_u32(&reader), condition = word >> 28;
        words++;
        if (has_thumb_return(word))
            return score < words || score < 4;
        score += condition == ALWAYS ? 2 : condition == UNCONDITIONAL;
        if (is_arm_return(word))
            return 3 * (score + 1) < words;
    }
    return 3 * score < 2 * words;
}
