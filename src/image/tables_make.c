#include "base/sort.h"
#include "image/relocations.h"
#include "image/tables.h"
#include "os/parallel.h"

/* With less call frame information, a second thread saves less than it costs to start. */
enum { SIZE_FOR_A_THREAD = 512 << 10 };

struct frame_source {
    const struct image *image;
    struct section section;
};

struct tables_draft {
    struct module_tables *tables;
    image_list sources; /* the module's files, then earlier tables */
    struct frame_source eh_frame, debug_frame;
    range_list frames;    /* covered by call frame information */
    range_list described; /* those of them whose code is not needed */
    code_end_finder *find_end;
    struct section mapped; /* where keep_code last found code */
};

static void tables_draft_cleanup(struct tables_draft *draft)
{
    tables_cleanup(&draft->tables);
    vector_free(&draft->sources);
    vector_free(&draft->frames);
    vector_free(&draft->described);
}

static void add_section(struct tables_draft *draft, const char *name, struct section section)
{
    if (section.bytes.size)
        vector_push(&draft->tables->origin.sections,
                    (struct named_bytes){name, section.bytes, section.elf_addr});
}

static void add_unwind_tables(struct tables_draft *draft)
{
    struct image *image = images_find(&draft->sources, HAS_EH_FRAME);
    if (image) {
        add_section(draft, ".eh_frame_hdr", image_eh_frame_header(image));
        draft->eh_frame = (struct frame_source){image, image_eh_frame(image)};
        add_section(draft, ".eh_frame", draft->eh_frame.section);
    }
    if ((image = images_find(&draft->sources, HAS_DEBUG_FRAME))) {
        draft->debug_frame = (struct frame_source){image, image_section(image, ".debug_frame")};
        add_section(draft, ".debug_frame", draft->debug_frame.section);
    }
    if ((image = images_find(&draft->sources, HAS_EXIDX))) {
        add_section(draft, ".ARM.exidx", image_exidx(image));
        add_section(draft, ".ARM.extab", image_extab(image));
    }
}

/* It changes no image, so it can run beside the reading of their symbols. */
static void list_frames(void *context)
{
    struct tables_draft *draft = context;
    SCOPED(vector) range_list blank = {0};
    const struct frame_source *const sources[] = {&draft->eh_frame, &draft->debug_frame};
    FOR_EACH_IN_ARRAY (source, sources)
        if ((*source)->image)
            frame_ranges_add((*source)->image, (*source)->section, *source == &draft->eh_frame,
                             &draft->described, &blank);
    ranges_sort(&draft->described);
    ranges_sort(&blank);
    ranges_merge(&draft->described, &blank, &draft->frames);
}

/* In a stripped file, the next symbol may lie beyond any number of hidden functions. */
static void close_open_ends(struct tables_draft *draft, const struct image *code)
{
    if (draft->tables->functions.has_locals || !code->arch || code->is_relocatable)
        return;
    FOR_EACH (function, &draft->tables->functions.symbols)
        if (function->is_open_ended && !text_ends_with(function->name, "@plt"))
            function->end = draft->find_end(code, function);
}

/*
 * EXIDX gives no bounds: the linker merges neighbours that unwind alike, so an entry may span
 * several functions, and one name for them all would be a wrong one.
 */
static void add_functions(struct tables_draft *draft, const image_list *images)
{
    bool is_large = draft->eh_frame.section.bytes.size + draft->debug_frame.section.bytes.size >=
                    SIZE_FOR_A_THREAD;
    struct background *listing = is_large ? background_start(list_frames, draft) : NULL;
    FOR_EACH (image, &draft->sources)
        functions_add_symbols(&draft->tables->functions, *image);
    struct image *code = images_find(images, HAS_CODE);
    if (code)
        functions_add_stubs(&draft->tables->functions, code);
    vector_sort_by(&draft->tables->functions.symbols, start); /* most of what finishing takes */
    if (listing)
        background_finish(listing);
    else
        list_frames(draft);
    functions_finish(&draft->tables->functions, &draft->frames);
    if (code)
        close_open_ends(draft, code);
}

/* However short: glibc ends an entry just before the system call that starts a thread. */
static void keep_code(struct tables_draft *draft, const struct image *image, struct range range)
{
    if (range.start - draft->mapped.elf_addr >= draft->mapped.bytes.size)
        draft->mapped = (struct section){range.start, image_bytes_at(image, range.start)};
    struct reader rest = reader_at(draft->mapped.bytes, range.start - draft->mapped.elf_addr);
    struct bytes bytes = reader_bytes(&rest, MIN(rest.left, range.end - range.start));
    if (bytes.size)
        vector_push(&draft->tables->code, (struct section){range.start, bytes});
}

static void keep_uncovered_code(struct tables_draft *draft, const struct image *image,
                                struct range all)
{
    size_t next = vector_count_up_to(&draft->described, start, all.start);
    for (next -= next > 0;
         next < draft->described.count && draft->described.items[next].start < all.end; next++) {
        const struct range *covered = &draft->described.items[next];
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
    vector_reserve(&draft->tables->code, draft->described.count + stretches.count);
    /* A vDSO is small, and its signal trampoline is known by its code, whatever its tables say. */
    FOR_EACH (stretch, &stretches)
        (module->kind == MODULE_MEMORY ? keep_code : keep_uncovered_code)(draft, image, *stretch);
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
    buffer_varint(&draft->tables->origin.description, TABLES_VERSION);
    buffer_varint(&draft->tables->origin.description, contents);
    module_info_encode(&draft->tables->origin.description, &described);
    add_section(draft, ".sonde.module",
                (struct section){0, buffer_bytes(&draft->tables->origin.description)});
    FOR_EACH (image, &draft->sources) {
        if ((*image)->debug_link) {
            add_section(draft, ".gnu_debuglink", image_section(*image, ".gnu_debuglink"));
            break;
        }
    }
}

struct error *tables_make(const struct module_info *module, const image_list *images,
                          struct module_tables **earlier, code_end_finder *find_end,
                          struct module_tables **out)
{
    struct module_tables *tables = xcalloc(1, sizeof *tables);
    struct tables_origin *origin = &tables->origin;
    SCOPED(tables_draft) struct tables_draft draft = {tables, .find_end = find_end};
    FOR_EACH (image, images)
        vector_push(&draft.sources, *image);
    struct image *packed = images_find(images, HAS_MINI_DEBUG),
                 *code = images_find(images, HAS_CODE);
    if (packed && (origin->mini_debug = image_open_mini_debug(packed)))
        vector_push(&draft.sources, origin->mini_debug);
    if (*earlier)
        vector_push(&draft.sources, (*earlier)->image);
    if (!draft.sources.count || !gelf_getehdr(draft.sources.items[0]->elf, &origin->model))
        return error_new("there is no file to make tables from");

    /* The kernel unwinds its own stacks. */
    bool is_unwound = module->kind != MODULE_KERNEL && module->kind != MODULE_DRIVER;
    if (is_unwound)
        add_unwind_tables(&draft);
    add_functions(&draft, images);
    if (is_unwound && code) {
        add_code(&draft, module, code);
    } else if (*earlier) {
        FOR_EACH (run, &(*earlier)->code)
            vector_push(&tables->code, *run);
    }
    add_description(&draft, module, images, *earlier);
    TRY(image_view_of(&origin->model, origin->sections.items, origin->sections.count,
                      &tables->image));
    TRY(tables_read_description(tables));
    tables_make_guides(tables);
    origin->earlier = TAKE(*earlier);
    *out = TAKE(draft.tables);
    return NULL;
}
