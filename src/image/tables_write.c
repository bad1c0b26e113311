#include "image/relocations.h"
#include "image/tables.h"
#include "os/file.h"

struct part {
    const char *name;
    uint32_t type;
    struct section section;
};

struct tables_draft {
    const struct image *model; /* for the ELF header */
    image_list sources;        /* the module's files, then earlier tables */
    VECTOR(struct part) parts;
    range_list frames;    /* covered by call frame information */
    range_list described; /* those of them whose code is not needed */
    struct function_table functions;
    struct buffer description, code, symbols, names;
    struct image *mini_debug;
    code_end_finder *find_end;
    struct section mapped; /* where keep_code last found code */
};

static void tables_draft_cleanup(struct tables_draft *draft)
{
    vector_free(&draft->sources);
    vector_free(&draft->parts);
    vector_free(&draft->frames);
    vector_free(&draft->described);
    function_table_cleanup(&draft->functions);
    buffer_cleanup(&draft->description);
    buffer_cleanup(&draft->code);
    buffer_cleanup(&draft->symbols);
    buffer_cleanup(&draft->names);
    image_cleanup(&draft->mini_debug);
}

static void add_part(struct tables_draft *draft, const char *name, uint32_t type,
                     struct section section)
{
    if (section.bytes.size)
        vector_push(&draft->parts, (struct part){name, type, section});
}

static void add_unwind_tables(struct tables_draft *draft)
{
    struct image *image = images_find(&draft->sources, HAS_EH_FRAME);
    if (image) {
        add_part(draft, ".eh_frame_hdr", SHT_PROGBITS, image_eh_frame_header(image));
        add_part(draft, ".eh_frame", SHT_PROGBITS, image_eh_frame(image));
        frame_ranges_add(image, image_eh_frame(image), true, &draft->frames, &draft->described);
    }
    if ((image = images_find(&draft->sources, HAS_DEBUG_FRAME))) {
        add_part(draft, ".debug_frame", SHT_PROGBITS, image_section(image, ".debug_frame"));
        frame_ranges_add(image, image_section(image, ".debug_frame"), false, &draft->frames,
                         &draft->described);
    }
    if ((image = images_find(&draft->sources, HAS_EXIDX))) {
        add_part(draft, ".ARM.exidx", SHT_PROGBITS, image_exidx(image));
        add_part(draft, ".ARM.extab", SHT_PROGBITS, image_extab(image));
    }
    ranges_sort(&draft->frames);
    ranges_sort(&draft->described);
}

/* In a stripped file, the next symbol may lie beyond any number of hidden functions. */
static void close_open_ends(struct tables_draft *draft, const struct image *code)
{
    if (draft->functions.has_locals || !code->arch || code->is_relocatable)
        return;
    FOR_EACH (function, &draft->functions.symbols)
        if (function->is_open_ended && !text_ends_with(function->name, "@plt"))
            function->end = draft->find_end(code, function);
}

/*
 * EXIDX gives no bounds: the linker merges neighbours that unwind alike, so an entry may span
 * several functions, and one name for them all would be a wrong one.
 */
static void add_functions(struct tables_draft *draft, const image_list *images)
{
    FOR_EACH (image, &draft->sources)
        functions_add_symbols(&draft->functions, *image);
    struct image *code = images_find(images, HAS_CODE);
    if (code)
        functions_add_stubs(&draft->functions, code);
    functions_finish(&draft->functions, &draft->frames);
    if (code)
        close_open_ends(draft, code);

    bool is_64_bit = gelf_getclass(draft->model->elf) == ELFCLASS64;
    size_t entry_size = is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    size_t names_size = 1;
    FOR_EACH (function, &draft->functions.symbols)
        names_size += *function->name ? strlen(function->name) + 1 : 0;
    buffer_room(&draft->names, names_size);
    memset(buffer_room(&draft->symbols, (draft->functions.symbols.count + 1) * entry_size), 0,
           entry_size);
    draft->symbols.size += entry_size;
    buffer_u8(&draft->names, 0);
    FOR_EACH (function, &draft->functions.symbols) {
        Elf64_Sym wide = {*function->name ? (uint32_t)draft->names.size : 0,
                          GELF_ST_INFO(STB_GLOBAL, STT_FUNC),
                          0,
                          SHN_ABS,
                          function->start + function->is_thumb,
                          function->end - function->start};
        Elf32_Sym narrow = {
            wide.st_name, (uint32_t)wide.st_value, (uint32_t)wide.st_size, wide.st_info, 0,
            SHN_ABS};
        buffer_append(&draft->symbols,
                      (struct bytes){is_64_bit ? (void *)&wide : (void *)&narrow, entry_size});
        if (*function->name)
            buffer_append(&draft->names, (struct bytes){(const uint8_t *)function->name,
                                                        strlen(function->name) + 1});
    }
    add_part(draft, ".symtab", SHT_SYMTAB, (struct section){0, buffer_bytes(&draft->symbols)});
    add_part(draft, ".strtab", SHT_STRTAB, (struct section){0, buffer_bytes(&draft->names)});
}

/* However short: glibc ends an entry just before the system call that starts a thread. */
static void keep_code(struct tables_draft *draft, const struct image *image, struct range range)
{
    if (range.start - draft->mapped.elf_addr >= draft->mapped.bytes.size)
        draft->mapped = (struct section){range.start, image_bytes_at(image, range.start)};
    struct reader rest = reader_at(draft->mapped.bytes, range.start - draft->mapped.elf_addr);
    struct bytes bytes = reader_bytes(&rest, MIN(rest.left, range.end - range.start));
    if (bytes.size) {
        buffer_varint(&draft->code, range.start);
        buffer_blob(&draft->code, bytes);
    }
}

static void keep_uncovered_code(struct tables_draft *draft, const struct image *image,
                                struct range all)
{
    size_t next = vector_count_up_to(&draft->described, start, all.start);
    for (next -= next > 0;
         next < draft->described.count && draft->described.items[next].start < all.end; next++) {
        const struct range *covered = &draft->described.items[next];
        /* The gaps are short and far apart: each would wait for memory. */
        uint64_t ahead = draft->described.items[MIN(next + 16, draft->described.count - 1)].end -
                         draft->mapped.elf_addr;
        if (ahead < draft->mapped.bytes.size)
            __builtin_prefetch(draft->mapped.bytes.data + ahead);
        if (covered->start > all.start)
            keep_code(draft, image, (struct range){all.start, covered->start});
        all.start = MAX(all.start, covered->end);
    }
    if (all.start < all.end)
        keep_code(draft, image, all);
}

static void add_code(struct tables_draft *draft, const struct module_info *module,
                     struct image *image)
{
    SCOPED(vector) range_list stretches = {0};
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *scn = NULL; (scn = image_next_section(image, scn, &header, &name));)
        if (header.sh_flags & SHF_EXECINSTR && header.sh_size)
            vector_push(&stretches,
                        (struct range){header.sh_addr, header.sh_addr + header.sh_size});
    if (!stretches.count) {
        FOR_EACH (segment, &image->segments)
            vector_push(&stretches,
                        (struct range){segment->elf_addr, segment->elf_addr + segment->size});
    }
    ranges_sort(&stretches);
    /* A vDSO is small, and its signal trampoline is known by its code, whatever its tables say. */
    FOR_EACH (stretch, &stretches)
        (module->kind == MODULE_MEMORY ? keep_code : keep_uncovered_code)(draft, image, *stretch);
    add_part(draft, ".sonde.code", SHT_PROGBITS, (struct section){0, buffer_bytes(&draft->code)});
}

static void add_description(struct tables_draft *draft, const struct module_info *module,
                            const image_list *images, const struct module_tables *earlier)
{
    struct module_info described = {
        .kind = module->kind, .arch = module->arch, .identity = module->identity};
    unsigned contents = earlier ? earlier->contents : 0;
    FOR_EACH (image, images)
        contents |= (*image)->contents;
    const struct image *code = images_find(images, HAS_CODE),
                       *named = images_find(images, HAS_SYMBOLS);
    uint64_t text_start;
    struct segment kernel_text = {.size = UINT32_MAX};
    if (module->kind == MODULE_KERNEL && named &&
        image_find_symbol(named, module->anchors.count ? module->anchors.items[0].name : "_stext",
                          &text_start)) {
        kernel_text.elf_addr = text_start;
        described.segments = (segment_list){&kernel_text, 1, 1};
    } else if (module->kind == MODULE_DRIVER) {
        described.segments = (segment_list){&kernel_text, 1, 1};
    } else if (code && module->kind != MODULE_KERNEL) {
        described.segments = code->segments;
    } else if (earlier) {
        described.segments = earlier->segments;
    }
    buffer_varint(&draft->description, TABLES_VERSION);
    buffer_varint(&draft->description, contents);
    module_info_encode(&draft->description, &described);
    add_part(draft, ".sonde.module", SHT_PROGBITS,
             (struct section){0, buffer_bytes(&draft->description)});
    FOR_EACH (image, &draft->sources) {
        if ((*image)->debug_link) {
            add_part(draft, ".gnu_debuglink", SHT_PROGBITS,
                     image_section(*image, ".gnu_debuglink"));
            break;
        }
    }
}

static bool write_section(Elf *elf, const struct part *part, size_t name_offset)
{
    Elf_Scn *scn = elf_newscn(elf);
    Elf_Data *data = scn ? elf_newdata(scn) : NULL;
    if (!data)
        return false;
    *data = (Elf_Data){(void *)part->section.bytes.data, ELF_T_BYTE, EV_CURRENT,
                       part->section.bytes.size,         0,          8};
    GElf_Shdr header = {
        .sh_name = (uint32_t)name_offset, .sh_type = part->type, .sh_addr = part->section.elf_addr};
    if (part->type == SHT_SYMTAB) { /* its names come next */
        header.sh_link = (uint32_t)elf_ndxscn(scn) + 1;
        header.sh_info = 1;
    }
    return gelf_update_shdr(scn, &header);
}

static bool write_elf(Elf *elf, struct tables_draft *draft)
{
    SCOPED(buffer) struct buffer section_names = {0};
    GElf_Ehdr model;
    if (!elf || !gelf_getehdr(draft->model->elf, &model) ||
        !gelf_newehdr(elf, gelf_getclass(draft->model->elf)))
        return false;
    buffer_u8(&section_names, 0);
    vector_push(&draft->parts, (struct part){.name = ".shstrtab", .type = SHT_STRTAB});
    FOR_EACH (part, &draft->parts) {
        size_t name_offset = section_names.size;
        buffer_append(&section_names,
                      (struct bytes){(const uint8_t *)part->name, strlen(part->name) + 1});
        if (part == vector_last(&draft->parts))
            part->section.bytes = buffer_bytes(&section_names);
        if (!write_section(elf, part, name_offset))
            return false;
    }
    GElf_Ehdr header = {.e_type = ET_DYN,
                        .e_machine = model.e_machine,
                        .e_version = EV_CURRENT,
                        .e_entry = model.e_entry,
                        .e_flags = model.e_flags,
                        .e_shstrndx = (uint16_t)draft->parts.count};
    memcpy(header.e_ident, model.e_ident, EI_NIDENT);
    return gelf_update_ehdr(elf, &header) && elf_update(elf, ELF_C_WRITE) >= 0;
}

struct error *tables_write(const char *path, const struct module_info *module,
                           const image_list *images, const struct module_tables *earlier,
                           code_end_finder *find_end)
{
    SCOPED(tables_draft) struct tables_draft draft = {.find_end = find_end};
    FOR_EACH (image, images)
        vector_push(&draft.sources, *image);
    struct image *packed = images_find(images, HAS_MINI_DEBUG),
                 *code = images_find(images, HAS_CODE);
    if (packed && (draft.mini_debug = image_open_mini_debug(packed)))
        vector_push(&draft.sources, draft.mini_debug);
    if (earlier)
        vector_push(&draft.sources, earlier->image);
    if (!draft.sources.count)
        return error_new("there is no file to make tables from");
    draft.model = draft.sources.items[0];

    /* The kernel unwinds its own stacks. */
    bool is_unwound = module->kind != MODULE_KERNEL && module->kind != MODULE_DRIVER;
    if (is_unwound)
        add_unwind_tables(&draft);
    add_functions(&draft, images);
    if (is_unwound && code)
        add_code(&draft, module, code);
    else if (earlier)
        add_part(&draft, ".sonde.code", SHT_PROGBITS, image_section(earlier->image, ".sonde.code"));
    add_description(&draft, module, images, earlier);

    SCOPED(heap) char *directory = path_directory(path);
    SCOPED(draft) struct draft file = {0};
    TRY(draft_open(&file, directory));
    Elf *elf = elf_begin(file.fd, ELF_C_WRITE, NULL);
    bool is_written = write_elf(elf, &draft);
    elf_end(elf);
    if (!is_written)
        return error_new("cannot write %s: %s; is the disk full?", path, elf_errmsg(-1));
    return draft_commit(&file, path);
}
