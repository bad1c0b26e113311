/* ELF files: programs, drivers, split DWARF, and the tables that a result keeps of them. */
#include "fuzz.h"

#include "collector/elf_probe.h"
#include "image/relocations.h"
#include "image/slot_uses.h"
#include "image/stubs.h"
#include "image/tables.h"
#include "image/view.h"
#include "result/result.h"
#include "stream/encoder.h"
#include "unwind/code_end.h"

static void keep_chunk(void *input, struct bytes records, bool starts_epoch)
{
    chunk_piece_add(input, CHANNEL_SAMPLES, starts_epoch, records);
}

/* Samples all over the module's code, with a stack that is full of return addresses. */
static void sample_module(struct module_info *module, struct buffer *capture)
{
    enum { START = 0x10000000, STACK = 0x7ff000, PLACES = 24 };
    SCOPED(buffer) struct buffer pieces = {0};
    SCOPED(encoder) struct encoder *encoder = encoder_new("linux", "none", keep_chunk, &pieces);
    encoder_property(encoder, "analysis", "hotspots");
    encoder_add_event(encoder, &(struct event_info){"cpu-clock", UNIT_NANOSECONDS, 0, 1000});
    struct tasks *tasks = encoder_tasks(encoder);
    struct process *process = tasks_add_process(tasks, 1, "app", NULL);
    struct thread *thread = tasks_add_thread(tasks, process, 1, "app", 0);
    struct segment code = module->segments.items[0];
    uint64_t size = MAX(MIN(code.size, 1 << 16), 1), memory[PLACES];
    struct snapshot snapshot = {arch_by_id(module->arch), .start = STACK, .size = sizeof memory,
                                (const uint8_t *)memory};
    registers_set(&snapshot.registers, snapshot.arch->sp_register, STACK);
    address_space_insert(&process->space,
                         (struct mapping){START, START + size, code.file_offset,
                                          .module = encoder_add_module(encoder, module)});
    for (size_t at = 0; at < PLACES; at++)
        memory[at] = START + size * (PLACES - 1 - at) / PLACES;
    for (size_t at = 0; at < PLACES; at++) {
        snapshot.registers.pc = memory[at];
        encoder_sample(
            encoder, thread,
            &(struct sample){at, 0, &(struct event_value){0, 1000}, 1, {.snapshot = &snapshot}});
    }
    encoder_end_run(encoder, PLACES, &(struct run_end){0});
    chunks_seal(buffer_bytes(&pieces), capture);
}

/*
 * As the collector would describe the file, and then as the host would read it. A second piece is
 * its split DWARF, under both of the names that it may have.
 */
static bool run_binary(struct bytes input)
{
    struct reader rest = reader_of(input), first = {0};
    piece_next(&rest, &first);
    write_file("app", reader_bytes(&first, first.left));
    if (rest.left) {
        struct bytes split = reader_bytes(&rest, rest.left);
        write_file("app.dwp", split);
        write_file(path_base_name(SPECIMEN_PROGRAM "-split.dwo"), split);
    }
    SCOPED(fd) int fd = file_open_regular("app");
    SCOPED(module_info) struct module_info module = {.path = path_absolute("app")};
    if (!elf_probe(fd, 0, &module) || !module.segments.count || !arch_by_id(module.arch))
        return false;
    SCOPED(buffer) struct buffer capture = {0};
    sample_module(&module, &capture);
    return use_file(buffer_bytes(&capture), input);
}

static struct buffer *add_specimen(input_list *seeds, const char *path)
{
    struct buffer *input = input_add(seeds, (struct bytes){0});
    require_success(file_read(path, input));
    return input;
}

/* A view has the headers of such a file, but keeps the sections elsewhere. */
static void add_sections(struct buffer *input, const struct named_bytes *sections, size_t count)
{
    SCOPED(image) struct image *view = NULL;
    SCOPED(buffer) struct buffer file = {0};
    require_success(image_view_of(NULL, sections, count, &view));
    buffer_append(&file, view->bytes);
    for (size_t at = 0; at < count; at++) {
        Elf64_Shdr *header =
            (Elf64_Shdr *)(file.data + ((Elf64_Ehdr *)file.data)->e_shoff) + 1 + at;
        header->sh_offset = file.size;
        header->sh_size = sections[at].bytes.size;
        buffer_append(&file, sections[at].bytes);
    }
    buffer_append(input, buffer_bytes(&file));
}

/* A package of the one unit. DWARF 5, sections 7.3.5.3 and 7.5.1.2. */
static void add_package(struct buffer *input, struct image *lone)
{
    enum { ID_OFFSET = 12, COLUMN_COUNT = 4 };
    static const uint32_t header[] = {5, COLUMN_COUNT, 1, 1}, columns[] = {1, 3, 6, 8};
    struct named_bytes parts[] = {
        {.name = ".debug_info.dwo"},        {.name = ".debug_abbrev.dwo"},
        {.name = ".debug_str_offsets.dwo"}, {.name = ".debug_rnglists.dwo"},
        {.name = ".debug_str.dwo"},         {.name = ".debug_cu_index"}};
    FOR_EACH_IN_ARRAY (part, parts)
        part->bytes = image_section(lone, part->name).bytes;
    SCOPED(buffer) struct buffer index = {0};
    struct reader id = reader_at(parts[0].bytes, ID_OFFSET);
    FOR_EACH_IN_ARRAY (number, header)
        buffer_u32(&index, *number);
    buffer_append(&index, reader_bytes(&id, 8));
    buffer_u32(&index, 1);
    FOR_EACH_IN_ARRAY (column, columns)
        buffer_u32(&index, *column);
    for (size_t cell = 0; cell < 2 * COLUMN_COUNT; cell++)
        buffer_u32(&index,
                   cell < COLUMN_COUNT ? 0 : (uint32_t)parts[cell - COLUMN_COUNT].bytes.size);
    parts[COUNT_OF(parts) - 1].bytes = buffer_bytes(&index);
    add_sections(input, parts, COUNT_OF(parts));
}

static void seed_binary(input_list *seeds)
{
    SCOPED(image) struct image *lone = NULL;
    require_success(image_open(SPECIMEN_PROGRAM "-split.dwo", &lone));
    add_specimen(seeds, SPECIMEN_PROGRAM);
    add_specimen(seeds, SPECIMEN_PROGRAM ".so");
    for (int is_packaged = 0; is_packaged < 2; is_packaged++) {
        struct buffer *input = add_specimen(seeds, SPECIMEN_PROGRAM "-split.so");
        piece_add(input, (struct bytes){0});
        if (is_packaged)
            add_package(input, lone);
        else
            buffer_append(input, lone->bytes);
    }
}

static bool wants_any(const char *section_name)
{
    return section_name;
}

static void follow_relocation(void *image, const struct relocation *relocation)
{
    relocation_code_target(image, relocation, &(uint64_t){0});
}

static void find_slots(struct image *image, const struct function_table *functions)
{
    SCOPED(slot_names) struct slot_names slots = {.image = image, .functions = functions};
    struct slot_search search = {.got = image_section(image, ".got"),
                                 .got_base = image_got_base(image)};
    slot_names_read(&slots);
    slot_uses_find(&search, image->arch, image_section(image, ".text"));
    vector_free(&search.uses);
}

/* All but the DWARF, which makes it far quicker. The first byte can choose another CPU. */
static bool run_elf(struct bytes input)
{
    static struct anchor anchors[] = {
        {"", 0x10000}, {".text", 0x10000}, {"_ZN3app4workEj", 0x10040}};
    struct reader rest = reader_of(input);
    const struct arch *arch = arch_by_id(reader_u8(&rest) % 8);
    SCOPED(buffer) struct buffer file = {0};
    SCOPED(image) struct image *image = NULL;
    buffer_append(&file, reader_bytes(&rest, rest.left));
    if (!succeeded(image_from_memory("app", &file, &image)) || !image->arch)
        return false;
    image->arch = arch ? arch : image->arch;
    struct module_info module = {image->is_relocatable ? MODULE_DRIVER : MODULE_FILE,
                                 image->arch->id, "app",
                                 identity_make(IDENTITY_BUILD_ID, bytes_of_text("an identity")),
                                 .anchors = {anchors, COUNT_OF(anchors), 0}};
    image_place_driver(image, &module);
    if (image->is_relocatable)
        image_each_relocation(image, wants_any, follow_relocation, image);
    SCOPED(tables) struct module_tables *earlier = NULL, *made = NULL, *tables = NULL;
    if (!succeeded(
            tables_make(&module, &(image_list){&image, 1, 0}, &earlier, find_code_end, &made)))
        return false;
    require_success(tables_save(made, "tables"));
    require_success(tables_open("tables", &tables));
    find_slots(image, &tables->functions);
    return tables->functions.symbols.count;
}

static void seed_elf(input_list *seeds)
{
    static const char *const paths[] = {SPECIMEN_PROGRAM, SPECIMEN_PROGRAM ".so",
                                        SPECIMEN_PROGRAM ".o"};
    FOR_EACH_IN_ARRAY (path, paths)
        require_success(
            file_read(*path, input_add(seeds, (struct bytes){(const uint8_t[]){0}, 1})));
}

#define STORED_TABLES "result/" MODULES_NAME "/9daea3aeb52b3feec14c9cb784bf70c220c2a469"

static const char *const other_files[] = {"result/" MANIFEST_NAME, "result/" CAPTURE_NAME};

/* The stored result is finalized again, with these tables for its program. */
static bool run_tables(struct bytes input)
{
    SCOPED(tables) struct module_tables *tables = NULL;
    write_file(STORED_TABLES, input);
    if (!succeeded(tables_open(STORED_TABLES, &tables)))
        return false;
    if (!is_one_in(input, 4))
        return true;
    FOR_EACH_IN_ARRAY (name, other_files)
        copy_file(KEPT_DIRECTORY, *name, ".");
    return use_result("result", input);
}

static void seed_tables(input_list *seeds)
{
    FOR_EACH_IN_ARRAY (name, other_files)
        copy_file(FIXTURE_DIRECTORY, *name, KEPT_DIRECTORY);
    read_fixture(STORED_TABLES, input_add(seeds, (struct bytes){0}));
}

const struct fuzz_target elf_targets[] = {
    {"binary", run_binary, seed_binary, 30},
    {"elf", run_elf, seed_elf, 100},
    {"tables", run_tables, seed_tables, 30},
    {0},
};
