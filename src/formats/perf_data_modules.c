#include "formats/perf_data_modules.h"

#include "stream/module_name.h"

#define KERNEL_PATH "[kernel.kallsyms]"

struct perf_mapping {
    uint32_t pid, tid;
    uint64_t start, end, file_offset;
    struct identity identity;
    struct perf_module facts;
    bool is_code;
    const char *path;
};

static bool read_mapping(struct perf_record record, struct perf_mapping *mapping)
{
    enum { MAY_EXECUTE = 4, BUILD_ID_ROOM = 20 };
    struct perf_reader *body = &record.body;
    *mapping = (struct perf_mapping){perf_u32(body), .is_code = !(record.misc & MISC_MAPS_DATA)};
    mapping->tid = perf_u32(body);
    mapping->start = perf_u64(body);
    uint64_t size = perf_u64(body);
    mapping->end = mapping->start + MIN(size, UINT64_MAX - mapping->start);
    mapping->file_offset = perf_u64(body);
    if (record.type == PERF_MMAP2 && record.misc & MISC_MAP_HAS_BUILD_ID) {
        size_t id_size = reader_u32(&body->in) & 0xff;
        struct bytes id = reader_bytes(&body->in, BUILD_ID_ROOM);
        id.size = MIN(id.size, id_size);
        mapping->identity = identity_make(IDENTITY_BUILD_ID, id);
    } else if (record.type == PERF_MMAP2) {
        perf_u64(body); /* the device, whose number differs between mounts */
        mapping->facts.inode = perf_u64(body);
        mapping->facts.generation = (uint32_t)perf_u64(body);
    }
    if (record.type == PERF_MMAP2) {
        uint32_t protection = perf_u32(body);
        perf_u32(body);
        mapping->is_code &= !protection || protection & MAY_EXECUTE;
    }
    mapping->path = reader_c_string(&body->in);
    return !body->in.failed && size;
}

/* Takes over the description. */
static uint32_t module_for(struct perf_modules *modules, struct module_info *info,
                           struct perf_module facts)
{
    uint64_t key = hash_pair(hash_bytes(bytes_of_text(info->path)),
                             info->identity.kind ? hash_bytes(identity_bytes(&info->identity))
                                                 : hash_pair(facts.inode, facts.generation));
    key += info->anchors.count ? info->anchors.items[0].runtime_addr : facts.is_32_bit;
    if (!map_get(&modules->by_key, key)) {
        map_put(&modules->by_key, key, encoder_add_module(modules->encoder, info) + UINT64_C(1));
        vector_push(&modules->list, facts);
    }
    module_info_cleanup(info);
    return (uint32_t)map_get(&modules->by_key, key) - 1;
}

void perf_modules_add_name(struct perf_modules *modules, uint32_t id, uint64_t file_offset,
                           uint64_t size, const char *name)
{
    SCOPED(buffer) struct buffer body = {0};
    module_name_encode(&body, &(struct module_name){id, file_offset, size, (char *)name});
    encoder_record(modules->encoder, RECORD_MODULE_NAME, &body);
    modules->list.items[id].has_names = true;
}

static void add_embedded_names(struct perf_modules *modules, const struct embedded_file *file,
                               uint64_t address, const struct mapping *mapping)
{
    uint64_t size = mapping->end - mapping->start;
    uint64_t key = hash_pair(hash_pair(mapping->module, mapping->file_offset), size);
    if (!file || map_get(&modules->named_ranges, key))
        return;
    map_put(&modules->named_ranges, key, 1);
    FOR_EACH (symbol, &file->symbols) {
        uint64_t offset = symbol->address - address;
        if (offset < size)
            perf_modules_add_name(modules, mapping->module, mapping->file_offset + offset,
                                  MIN(symbol->size, size - offset), symbol->name);
    }
}

/* "/lib/modules/.../snd-hda.ko.xz" and "[snd_hda]" are both snd_hda.ko. */
static char *driver_name(const char *path)
{
    const char *base = path_base_name(path);
    base += *base == '[';
    char *name = xasprintf("%.*s.ko", (int)strcspn(base, ".]"), base);
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    return name;
}

static void map_kernel_code(struct perf_modules *modules, struct perf_mapping read)
{
    bool is_kernel = text_starts_with(read.path, KERNEL_PATH);
    const char *path = is_kernel ? KERNEL_PATH : read.path;
    /* The name ends with that of a symbol, whose address takes the offset's place. */
    const char *anchor = is_kernel ? read.path + strlen(KERNEL_PATH) : "";
    uint64_t base = is_kernel && *anchor && read.file_offset ? read.file_offset : read.start;
    if ((!is_kernel && !base) || text_starts_with(read.path, "__entry_SYSCALL"))
        return;
    struct module_info info = {.kind = is_kernel ? MODULE_KERNEL : MODULE_DRIVER,
                               .path = is_kernel ? xstrdup("vmlinux") : driver_name(path)};
    /* A kernel that hid its addresses cannot be named from any file. */
    if (base) {
        info.identity =
            read.identity.kind ? read.identity : perf_survey_build_id(modules->survey, path);
        vector_push(&info.anchors,
                    (struct anchor){xstrdup(is_kernel && !*anchor ? "_stext" : anchor), base});
    }
    struct mapping mapping = {base, read.end > base ? read.end : UINT64_MAX,
                              .module = module_for(modules, &info, (struct perf_module){0})};
    address_space_insert(&encoder_tasks(modules->encoder)->kernel.space, mapping);
    const struct embedded_file *file = simpleperf_file(&modules->survey->simpleperf, path);
    add_embedded_names(modules, file, file ? embedded_file_address(file, base, 0) : 0, &mapping);
}

static struct module_info describe(const struct perf_survey *survey,
                                   const struct perf_mapping *read)
{
    static const char deleted[] = " (deleted)";
    const char *path = read->path;
    struct identity identity =
        read->identity.kind ? read->identity : perf_survey_build_id(survey, path);
    if (text_equal(path, "[vdso]")) {
        /* On a 64-bit kernel, the id is that of the 64-bit image. */
        if (read->facts.is_32_bit && survey->arch && survey->arch->word_size == 8)
            identity = perf_survey_build_id(survey, "[vdso32]");
        return (struct module_info){MODULE_MEMORY, .path = xstrdup(path), identity};
    }
    /* simpleperf gives each method that Android's runtime compiles a path of its own. */
    if (strstr(path, "jit_app_cache") || strstr(path, "jit_zygote_cache"))
        return (struct module_info){MODULE_ANONYMOUS, .path = xstrdup("[JIT cache]")};
    if (!*path || *path == '[' || text_starts_with(path, "//"))
        return (struct module_info){MODULE_ANONYMOUS,
                                    .path = xstrdup(*path == '[' ? path : "[anonymous]")};
    size_t length = strlen(path) - (text_ends_with(path, deleted) ? strlen(deleted) : 0);
    return (struct module_info){MODULE_FILE, .path = xstrndup(path, length), identity};
}

static void map_user_code(struct perf_modules *modules, struct perf_tasks *tasks,
                          struct perf_mapping read)
{
    const struct embedded_file *file = simpleperf_file(&modules->survey->simpleperf, read.path);
    /* An interpreted method's address lies in its bytecode, which is data. */
    if (!read.is_code && !(file && embedded_file_is_bytecode(file)))
        return;
    read.facts.is_32_bit = text_equal(read.path, "[vdso]") && read.start <= UINT32_MAX;
    struct module_info info = describe(modules->survey, &read);
    uint32_t kind = info.kind;
    struct mapping mapping = {read.start, read.end, kind == MODULE_FILE ? read.file_offset : 0,
                              .module = module_for(modules, &info, read.facts)};
    if (kind == MODULE_ANONYMOUS && file) { /* other code may take the same address later */
        mapping.file_offset = modules->list.items[mapping.module].next_offset;
        modules->list.items[mapping.module].next_offset += read.end - read.start;
    } else if (kind == MODULE_ANONYMOUS) {
        mapping.file_offset = read.start;
    }
    struct process *process = perf_tasks_thread(tasks, read.pid, read.tid)->process;
    address_space_insert(&process->space, mapping);
    if (text_starts_with(read.path, "//anon") && !process->space.has_generated_code) {
        process->space.has_generated_code = true;
        vector_push(&modules->generators, (struct perf_generator){process->id, process->pid});
    }
    if (file)
        add_embedded_names(modules, file, embedded_file_address(file, read.start, read.file_offset),
                           &mapping);
}

static void read_kernel_function(struct perf_modules *modules, struct perf_reader body)
{
    enum { IS_GONE = 1 };
    uint64_t start = perf_u64(&body), size = perf_u32(&body);
    perf_uint(&body, 2);
    bool is_gone = perf_uint(&body, 2) & IS_GONE;
    const char *name = reader_c_string(&body.in);
    if (body.in.failed || is_gone)
        return;
    struct module_info info = {MODULE_DRIVER, .path = xstrdup("[kernel-generated]")};
    uint32_t id = module_for(modules, &info, (struct perf_module){0});
    uint64_t offset = modules->list.items[id].next_offset;
    modules->list.items[id].next_offset += size;
    address_space_insert(&encoder_tasks(modules->encoder)->kernel.space,
                         (struct mapping){start, start + size, offset, .module = id});
    perf_modules_add_name(modules, id, offset, size, name);
}

void perf_modules_read(struct perf_modules *modules, struct perf_tasks *tasks,
                       struct perf_record record)
{
    struct perf_mapping mapping;
    unsigned mode = record.misc & MISC_MODE_MASK;
    if (record.type == PERF_KSYMBOL)
        read_kernel_function(modules, record.body);
    else if (mode > MODE_USER || !read_mapping(record, &mapping))
        return;
    else if (mode == MODE_KERNEL)
        map_kernel_code(modules, mapping);
    else
        map_user_code(modules, tasks, mapping);
}

void perf_modules_reach_kernel(struct perf_modules *modules, struct chain chain)
{
    const struct address_space *space = &encoder_tasks(modules->encoder)->kernel.space;
    if (chain.count && !space->mappings.count)
        map_kernel_code(modules, (struct perf_mapping){.path = KERNEL_PATH});
    for (size_t i = 0; i < chain.count; i++) {
        uint64_t address = chain.addresses[i] - (i > 0);
        const struct mapping *mapping = address_space_find(space, address);
        if (!mapping || map_get(&modules->kernel_addresses, address) == mapping->module + 1U)
            continue;
        map_put(&modules->kernel_addresses, address, mapping->module + 1U);
        vector_push(&modules->list.items[mapping->module].offsets,
                    address - mapping->start + mapping->file_offset);
    }
}

void perf_modules_cleanup(struct perf_modules *modules)
{
    FOR_EACH (module, &modules->list)
        vector_free(&module->offsets);
    vector_free(&modules->list);
    vector_free(&modules->generators);
    map_cleanup(&modules->by_key);
    map_cleanup(&modules->named_ranges);
    map_cleanup(&modules->kernel_addresses);
}
