#include "finalize/wait_objects.h"

#include "image/relocations.h"

typedef VECTOR(struct data_symbol) symbol_list;

struct data_place data_place_find(const struct module_set *modules,
                                  const struct address_space *space, uint64_t runtime_addr)
{
    size_t below = vector_count_up_to(&space->mappings, start, runtime_addr);
    if (!below)
        return (struct data_place){0};
    const struct mapping *mapping = &space->mappings.items[below - 1];
    struct module_work *module = map_get_pointer(&modules->by_stream_id, mapping->module);
    if (!module || module->info.kind != MODULE_FILE || !module->info.identity.kind)
        return (struct data_place){0};
    /* A mapping starts at a page, and so perhaps before its segment. */
    FOR_EACH (segment, module_segments(module))
        if (segment->file_offset + segment->size > mapping->file_offset &&
            segment->file_offset < mapping->file_offset + (mapping->end - mapping->start))
            return (struct data_place){module, mapping->start - mapping->file_offset +
                                                   segment->file_offset - segment->elf_addr};
    return (struct data_place){0};
}

static void add_symbols(symbol_list *list, const struct image *image)
{
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *scn = NULL; (scn = image_next_section(image, scn, &header, &name));) {
        if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)
            continue;
        struct elf_symbols symbols = elf_symbols_of(image, scn);
        struct elf_symbol symbol;
        for (size_t index = 0; elf_symbols_get(&symbols, index, &symbol); index++)
            if (symbol.is_defined && symbol.type == STT_OBJECT && symbol.size && *symbol.name)
                vector_push(list, (struct data_symbol){symbol.elf_addr, symbol.size, symbol.name});
    }
}

/* Of aliases the last is found, so that is the one with the fewest underscores. */
static int symbol_compare(const void *left, const void *right)
{
    const struct data_symbol *a = left, *b = right;
    size_t a_marks = strspn(a->name, "_"), b_marks = strspn(b->name, "_");
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return a_marks != b_marks ? COMPARE(b_marks, a_marks) : strcmp(b->name, a->name);
}

static symbol_list *read_symbols(struct module_set *modules, struct module_work *module)
{
    symbol_list *list = xcalloc(1, sizeof *list);
    /* No stack has reached a library that only holds the lock. */
    if (!module->row)
        binary_locate(&module->binary, modules->locator, &module->info, NULL);
    FOR_EACH (image, &module->binary.images)
        add_symbols(list, *image);
    vector_sort(list, symbol_compare);
    return list;
}

const struct data_symbol *data_symbols_find(struct data_symbols *symbols,
                                            struct module_set *modules, struct data_place place,
                                            uint64_t runtime_addr)
{
    if (!place.module)
        return NULL;
    symbol_list *list = map_get_pointer(&symbols->by_module, (uintptr_t)place.module);
    if (!list) {
        list = read_symbols(modules, place.module);
        map_put_pointer(&symbols->by_module, (uintptr_t)place.module, list);
    }
    uint64_t elf_addr = runtime_addr - place.bias;
    size_t count = vector_count_up_to(list, start, elf_addr);
    const struct data_symbol *symbol = count ? &list->items[count - 1] : NULL;
    return symbol && elf_addr - symbol->start < symbol->size ? symbol : NULL;
}

void data_symbols_cleanup(struct data_symbols *symbols)
{
    FOR_EACH_ENTRY (entry, &symbols->by_module) {
        symbol_list *list = map_entry_pointer(entry);
        free(list->items);
        free(list);
    }
    map_cleanup(&symbols->by_module);
}
