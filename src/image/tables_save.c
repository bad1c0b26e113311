/* Writes made tables, a piece at a time: fresh memory for whole sections costs more than this. */
#include "image/elf_outline.h"
#include "image/tables.h"

enum { PIECE_SIZE = 256 << 10, PREFETCH_DISTANCE = 16 };

struct output {
    struct draft file;
    struct buffer piece;
    uint64_t written;
    struct error *error; /* the first */
};

static void output_cleanup(struct output *out)
{
    draft_cleanup(&out->file);
    buffer_cleanup(&out->piece);
    error_free(out->error);
}

static void write_bytes(struct output *out, struct bytes bytes)
{
    if (!out->error)
        out->error = draft_write(&out->file, bytes);
    out->written += bytes.size;
}

static void flush(struct output *out)
{
    write_bytes(out, buffer_bytes(&out->piece));
    out->piece.size = 0;
}

static void put(struct output *out, struct bytes bytes)
{
    if (out->piece.size + bytes.size > PIECE_SIZE)
        flush(out);
    if (bytes.size > PIECE_SIZE)
        write_bytes(out, bytes);
    else
        buffer_append(&out->piece, bytes);
}

static void end_section(struct output *out)
{
    elf_outline_pad(&out->piece, out->written + out->piece.size);
}

/* With its NUL, or 0 if it is empty. Returns their sum. */
static uint64_t measure_names(const struct function_table *functions, u32_vector *sizes)
{
    const struct function_symbol *symbols = functions->symbols.items;
    size_t count = functions->symbols.count;
    uint64_t total = 0;
    vector_resize(sizes, count);
    for (size_t i = 0; i < count; i++) {
        /* A dynamic symbol table has its names in the order of their hashes. */
        __builtin_prefetch(symbols[MIN(i + PREFETCH_DISTANCE, count - 1)].name);
        if (*symbols[i].name)
            total += sizes->items[i] = (uint32_t)strlen(symbols[i].name) + 1;
    }
    return total;
}

static void put_symbols(struct output *out, const struct function_table *functions,
                        const u32_vector *name_sizes, size_t entry_size)
{
    put(out, (struct bytes){(const uint8_t *)&(Elf64_Sym){0}, entry_size});
    uint32_t name_offset = 1;
    for (size_t i = 0; i < functions->symbols.count; i++) {
        const struct function_symbol *function = &functions->symbols.items[i];
        Elf64_Sym wide = {
            name_sizes->items[i] ? name_offset : 0, GELF_ST_INFO(STB_GLOBAL, STT_FUNC), 0, SHN_ABS,
            function->start + function->is_thumb,   function->end - function->start};
        Elf32_Sym narrow = {
            wide.st_name, (uint32_t)wide.st_value, (uint32_t)wide.st_size, wide.st_info, 0,
            SHN_ABS};
        put(out, (struct bytes){entry_size == sizeof wide ? (void *)&wide : (void *)&narrow,
                                entry_size});
        name_offset += name_sizes->items[i];
    }
    end_section(out);
}

static void put_names(struct output *out, const struct function_table *functions,
                      const u32_vector *sizes)
{
    const struct function_symbol *symbols = functions->symbols.items;
    buffer_u8(&out->piece, 0);
    for (size_t i = 0; i < sizes->count; i++) {
        __builtin_prefetch(symbols[MIN(i + PREFETCH_DISTANCE, sizes->count - 1)].name);
        if (sizes->items[i])
            put(out, (struct bytes){(const uint8_t *)symbols[i].name, sizes->items[i]});
    }
    end_section(out);
}

static uint64_t varint_size(uint64_t value)
{
    return (uint64_t)(63 - __builtin_clzll(value | 1)) / 7 + 1;
}

static uint64_t measure_code(const struct module_tables *tables)
{
    uint64_t size = 0;
    FOR_EACH (run, &tables->code)
        size += varint_size(run->elf_addr) + varint_size(run->bytes.size) + run->bytes.size;
    return size;
}

static void put_code(struct output *out, const struct module_tables *tables)
{
    const struct section *runs = tables->code.items;
    for (size_t i = 0, count = tables->code.count; i < count; i++) {
        /* The runs are short and far apart: each would wait for memory. */
        __builtin_prefetch(runs[MIN(i + PREFETCH_DISTANCE, count - 1)].bytes.data);
        buffer_varint(&out->piece, runs[i].elf_addr);
        buffer_varint(&out->piece, runs[i].bytes.size);
        put(out, runs[i].bytes);
    }
    end_section(out);
}

static void put_file(struct output *out, const struct module_tables *tables)
{
    const struct tables_origin *origin = &tables->origin;
    size_t entry_size =
        origin->model.e_ident[EI_CLASS] == ELFCLASS64 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    SCOPED(vector) u32_vector name_sizes = {0};
    SCOPED(vector) VECTOR(struct outlined_section) sections = {0};
    FOR_EACH (section, &origin->sections)
        vector_push(&sections, (struct outlined_section){section->name, SHT_PROGBITS,
                                                         section->elf_addr, section->bytes.size});
    vector_push(&sections,
                (struct outlined_section){".symtab", SHT_SYMTAB, 0,
                                          (1 + tables->functions.symbols.count) * entry_size});
    vector_push(&sections,
                (struct outlined_section){".strtab", SHT_STRTAB, 0,
                                          1 + measure_names(&tables->functions, &name_sizes)});
    if (tables->code.count)
        vector_push(&sections, (struct outlined_section){".sonde.code", SHT_PROGBITS, 0,
                                                         measure_code(tables)});
    SCOPED(elf_outline)
    struct elf_outline outline = elf_outline_of(&origin->model, sections.items, sections.count);

    put(out, buffer_bytes(&outline.head));
    FOR_EACH (section, &origin->sections) {
        put(out, section->bytes);
        end_section(out);
    }
    put_symbols(out, &tables->functions, &name_sizes, entry_size);
    put_names(out, &tables->functions, &name_sizes);
    put_code(out, tables);
    put(out, buffer_bytes(&outline.tail));
    flush(out);
}

struct error *tables_save(const struct module_tables *tables, const char *path)
{
    if (!tables_were_made(tables))
        return file_replace(path, tables->image->bytes);
    SCOPED(heap) char *directory = path_directory(path);
    SCOPED(output) struct output out = {0};
    TRY(draft_open(&out.file, directory));
    buffer_room(&out.piece, PIECE_SIZE + 2 * VARINT_MAX_SIZE);
    put_file(&out, tables);
    return out.error ? TAKE(out.error) : draft_commit(&out.file, path);
}
