#include "formats/perf_data_host.h"

#include "base/abridge.h"
#include "image/cache.h"
#include "image/locate.h"
#include "os/host.h"
#include "stream/code_file.h"
#include "symbols/kernel_symbols.h"

#include <inttypes.h>

enum { CODE_PIECE_SIZE = 256 << 10, CODE_FILE_SIZE_LIMIT = 256 << 20 };

struct completion {
    struct perf_modules *modules;
    struct buffer host_symbols; /* of the kernel; empty unless they are the recording's */
    bool is_this_boot;
    string_list guessed, nameless, maps;
};

static void completion_cleanup(struct completion *completion)
{
    buffer_cleanup(&completion->host_symbols);
    string_list_cleanup(&completion->guessed);
    string_list_cleanup(&completion->nameless);
    string_list_cleanup(&completion->maps);
}

static bool lists_anchor(const struct buffer *list, const struct anchor *anchor)
{
    SCOPED(heap) char *line = xasprintf("%" PRIx64 " T %s\n", anchor->runtime_addr, anchor->name);
    return list->size && memmem(list->data, list->size, line, strlen(line));
}

/* perf keeps a copy of the list under the kernel's build id. */
static void find_kernel_symbols(struct completion *completion, const struct module_info *kernel)
{
    struct buffer *list = &completion->host_symbols;
    if (!kernel->identity.kind || list->size)
        return;
    if (host_kernel_has_build_id(NULL, identity_bytes(&kernel->identity)))
        host_kernel_symbols(list);
    if ((completion->is_this_boot = lists_anchor(list, kernel->anchors.items)))
        return;
    SCOPED(heap) char *kept = perf_cache_place(&kernel->identity, "kallsyms");
    list->size = 0;
    if (!kept || !succeeded(file_read(kept, list)) || !lists_anchor(list, kernel->anchors.items))
        list->size = 0;
}

static bool is_loaded_here(const struct completion *completion, const struct module_info *driver)
{
    SCOPED(heap) char *name = xstrndup(driver->path, strcspn(driver->path, "."));
    return completion->is_this_boot &&
           host_driver_is_at(name, driver->anchors.items[0].runtime_addr) &&
           (!driver->identity.kind ||
            host_kernel_has_build_id(name, identity_bytes(&driver->identity)));
}

static void name_kernel_code(struct completion *completion, uint32_t id,
                             const struct module_info *info)
{
    struct perf_modules *modules = completion->modules;
    struct perf_module *module = &modules->list.items[id];
    struct bytes list = buffer_bytes(&modules->survey->simpleperf.kernel_symbols);
    if (!list.size && info->anchors.count &&
        (info->kind == MODULE_KERNEL || is_loaded_here(completion, info)))
        list = buffer_bytes(&completion->host_symbols);
    /* simpleperf may have the list without having noted where the kernel starts. */
    struct anchor nowhere = {.name = ""};
    struct module_info placed = *info;
    if (!placed.anchors.count)
        placed.anchors = (__typeof__(placed.anchors)){&nowhere, 1, 1};
    SCOPED(function_table) struct function_table functions = {0};
    vector_sort(&module->offsets, u64_compare);
    if (list.size && !module->has_names)
        kernel_symbols_functions(list, &placed, &module->offsets, &functions);
    const struct function_symbol *last = NULL;
    FOR_EACH (offset, &module->offsets) {
        const struct function_symbol *symbol = functions_find(&functions, *offset);
        /* A kernel that hides its addresses lists them all as 0. */
        if (symbol && symbol != last && symbol->start + placed.anchors.items[0].runtime_addr)
            perf_modules_add_name(modules, id, symbol->start, symbol->end - symbol->start,
                                  symbol->name);
        last = symbol;
    }
    if (!module->has_names)
        string_list_add_once(&completion->nameless, info->path);
}

static void keep_vdso(const struct module_info *info)
{
    struct buffer copy = {0};
    buffer_append(&copy, host_vdso());
    SCOPED(image) struct image *image = NULL;
    if (copy.size && succeeded(image_from_memory(info->path, &copy, &image)) &&
        identity_equal(&image->build_id, &info->identity))
        error_free(cache_store(host_vdso(), &info->identity, CACHED_FILE));
    buffer_cleanup(&copy);
}

static void identify_file(struct completion *completion, uint32_t id,
                          const struct module_info *info)
{
    struct perf_modules *modules = completion->modules;
    const struct perf_module *module = &modules->list.items[id];
    const char *hostname = modules->survey->hostname;
    SCOPED(image) struct image *image = NULL;
    if (module->inode && (!hostname || host_has_name(hostname)) &&
        host_file_has_inode(info->path, module->inode, module->generation) &&
        succeeded(image_open(info->path, &image))) {
        struct identity identity =
            image_identity(image, image->build_id.kind ? IDENTITY_BUILD_ID : IDENTITY_CONTENT);
        string_list_add_once(&completion->guessed, path_base_name(info->path));
        encoder_identify_module(modules->encoder, id, &identity);
    }
}

/* A runtime names its code in a file that perf reads only when it reports. */
static void carry_perf_map(struct completion *completion, struct perf_generator generator)
{
    SCOPED(heap) char *path = xasprintf("/tmp/perf-%u.map", generator.pid);
    SCOPED(file_view) struct file_view map = {0};
    if (!host_file_is_trusted(path) || !succeeded(file_view_open(path, &map)) ||
        map.bytes.size > CODE_FILE_SIZE_LIMIT)
        return;
    string_list_add_once(&completion->maps, path);
    SCOPED(buffer) struct buffer body = {0};
    for (struct reader rest = reader_of(map.bytes); rest.left;) {
        struct code_piece piece = {.process = generator.process,
                                   .file = generator.process,
                                   .kind = CODE_FILE_PERF_MAP,
                                   .offset = map.bytes.size - rest.left};
        code_piece_encode(&body, &piece, reader_bytes(&rest, MIN(rest.left, CODE_PIECE_SIZE)));
        encoder_record(completion->modules->encoder, RECORD_CODE_FILE, &body);
    }
}

static void announce(const struct completion *completion)
{
    struct encoder *encoder = completion->modules->encoder;
    SCOPED(heap) char *guessed = string_list_abridge(&completion->guessed);
    SCOPED(heap) char *nameless = string_list_abridge(&completion->nameless);
    SCOPED(heap) char *maps = string_list_abridge(&completion->maps);
    if (*maps)
        encoder_notice(encoder,
                       "generated code was named from this machine's %s, which is wrong if a later "
                       "process of that id wrote it",
                       maps);
    if (*guessed)
        encoder_notice(encoder,
                       "the recording has no build ids for %s; this machine's files of the same "
                       "path and inode were used, which is wrong if one was overwritten since. "
                       "'perf record --buildid-mmap' removes the doubt",
                       guessed);
    if (*nameless)
        encoder_notice(encoder,
                       "the recording has no symbols for %s, and nothing proves that this machine "
                       "runs the same kernel at the same addresses; record with build ids ('perf "
                       "record --buildid-mmap'), and import it there before a reboot",
                       nameless);
}

void perf_modules_complete(struct perf_modules *modules)
{
    SCOPED(completion) struct completion completion = {.modules = modules};
    for (uint32_t id = 0; id < modules->list.count && modules->kernel_addresses.count; id++)
        if (encoder_module(modules->encoder, id)->kind == MODULE_KERNEL)
            find_kernel_symbols(&completion, encoder_module(modules->encoder, id));
    for (uint32_t id = 0; id < modules->list.count; id++) {
        const struct module_info *info = encoder_module(modules->encoder, id);
        if (!encoder_module_is_used(modules->encoder, id))
            continue;
        if (info->kind == MODULE_KERNEL || info->kind == MODULE_DRIVER)
            name_kernel_code(&completion, id, info);
        else if (info->kind == MODULE_MEMORY)
            keep_vdso(info);
        else if (info->kind == MODULE_FILE && !info->identity.kind)
            identify_file(&completion, id, info);
    }
    if (modules->survey->hostname && host_has_name(modules->survey->hostname)) {
        FOR_EACH (generator, &modules->generators)
            carry_perf_map(&completion, *generator);
    }
    announce(&completion);
}
