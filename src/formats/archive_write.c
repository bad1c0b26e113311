#include "capture/compress.h"
#include "capture/reader.h"
#include "finalize/finalize.h"
#include "formats/archive.h"
#include "os/file.h"
#include "result/files.h"
#include "symbols/debug_info.h"

#include <unistd.h>

enum { PIECE_SIZE = 4 << 20 };

struct packer {
    const char *path;
    struct draft draft;
    uint32_t sequence;
    struct archive_totals *totals;
    const struct profile *profile;
    VECTOR(struct module_info) modules;
    string_list packed_paths;
};

static void packer_cleanup(struct packer *packer)
{
    draft_cleanup(&packer->draft);
    FOR_EACH (module, &packer->modules)
        module_info_cleanup(module);
    vector_free(&packer->modules);
    string_list_cleanup(&packer->packed_paths);
}

static struct error *write_record(struct packer *packer, enum archive_tag tag, struct bytes body)
{
    SCOPED(buffer) struct buffer record = {0}, packed = {0}, chunk = {0};
    record_write(&record, tag, body);
    if (tag == ARCHIVE_DATA)
        compress_append(&packed, buffer_bytes(&record));
    chunk_write(&chunk, &(struct chunk){.channel = CHANNEL_FILES,
                                        .codec = packed.size ? CODEC_ZSTD : CODEC_NONE,
                                        .sequence = packer->sequence++,
                                        .raw_size = (uint32_t)record.size,
                                        .payload = buffer_bytes(packed.size ? &packed : &record)});
    packer->totals->size += chunk.size;
    if (!fd_write_all(packer->draft.path ? packer->draft.fd : STDOUT_FILENO, buffer_bytes(&chunk)))
        return error_errno("cannot write %s", packer->path);
    return NULL;
}

static struct error *write_entry(struct packer *packer, enum archive_role role, const char *name,
                                 const struct identity *identity, struct bytes contents)
{
    SCOPED(buffer) struct buffer entry = {0};
    buffer_varint(&entry, role);
    buffer_string(&entry, name);
    buffer_varint(&entry, identity->kind);
    buffer_blob(&entry, identity_bytes(identity));
    TRY(write_record(packer, ARCHIVE_ENTRY, buffer_bytes(&entry)));
    for (struct reader rest = reader_of(contents); rest.left;)
        TRY(write_record(packer, ARCHIVE_DATA, reader_bytes(&rest, MIN(rest.left, PIECE_SIZE))));
    return NULL;
}

static struct error *write_result_files(struct packer *packer, const struct result *result)
{
    SCOPED(string_list) string_list names = {0};
    result_file_names(result->directory, &names);
    FOR_EACH (name, &names) {
        SCOPED(heap) char *path = result_path(result, *name);
        SCOPED(file_view) struct file_view file = {0};
        TRY(file_view_open(path, &file));
        TRY(write_entry(packer, ARCHIVED_RESULT_FILE, *name, &(struct identity){0}, file.bytes));
    }
    return NULL;
}

static void note_module(void *context, uint32_t id, const struct module_info *module)
{
    struct packer *packer = context;
    (void)id;
    struct identity_text identity = identity_format(&module->identity);
    bool is_wanted = false;
    FOR_EACH (reached, &packer->profile->modules)
        is_wanted |= module->identity.kind && text_equal(reached->identity, identity.text);
    FOR_EACH (known, &packer->modules)
        is_wanted &= !identity_equal(&known->identity, &module->identity);
    if (is_wanted) {
        vector_resize(&packer->modules, packer->modules.count + 1);
        module_info_copy(vector_last(&packer->modules), module);
    }
}

/* From the disk, since an image in memory may have been relocated. */
static struct error *write_file(struct packer *packer, const char *path,
                                const struct identity *identity, bool is_debug)
{
    SCOPED(file_view) struct file_view file = {0};
    if (!string_list_add_once(&packer->packed_paths, path))
        return NULL;
    TRY(file_view_open(path, &file));
    packer->totals->binaries++;
    return write_entry(packer, is_debug ? ARCHIVED_DEBUG_FILE : ARCHIVED_BINARY,
                       path_base_name(path), identity, file.bytes);
}

/* Only those of the units that the samples reached: a large program has thousands. */
static struct error *write_split_files(struct packer *packer, struct locator *locator,
                                       struct binary *binary)
{
    struct image *image = images_find(&binary->images, HAS_DWARF);
    SCOPED(debug_info) struct debug_info *info = NULL;
    if (!image || !succeeded(debug_info_open(binary, image, &locator->search, &info)))
        return NULL;
    const struct profile *profile = packer->profile;
    struct identity_text identity = identity_format(&binary->identity);
    FOR_EACH (location, &profile->locations)
        if (text_equal(profile->modules.items[location->module].identity, identity.text))
            debug_info_state_at(info, location->address);
    FOR_EACH (file, &binary->split_files)
        TRY(write_file(packer, file->path, &file->key, true));
    return NULL;
}

static struct error *write_module(struct packer *packer, struct locator *locator,
                                  const struct module_info *module)
{
    SCOPED(binary) struct binary binary = {0};
    binary_locate(&binary, locator, module, NULL);
    const struct image *debug = images_find(&binary.images, HAS_DWARF),
                       *code = images_find(&binary.images, HAS_CODE);
    if (!debug && images_find(&binary.images, HAS_SYMBOLS) != code)
        debug = images_find(&binary.images, HAS_SYMBOLS);
    /* No search directory would add a PE file, and nothing could read it. */
    if (!code && module->kind == MODULE_FILE && module->identity.kind != IDENTITY_PE)
        string_list_add(&packer->totals->missing, path_base_name(module->path));
    if (debug)
        TRY(write_file(packer, debug->path, &module->identity, true));
    if (code && !(debug && debug->contents & HAS_CODE))
        TRY(write_file(packer, code->path, &module->identity, false));
    TRY(write_split_files(packer, locator, &binary));
    return binary.shared_debug
               ? write_file(packer, binary.shared_debug->path, &binary.shared_debug->build_id, true)
               : NULL;
}

/* By identity, and never by the paths in the profile, which may be a stranger's. */
static struct error *write_binaries(struct packer *packer, const struct result *result)
{
    SCOPED(heap) char *capture = result_path(result, CAPTURE_NAME);
    struct capture_health health;
    if (file_exists(capture))
        TRY(capture_read(capture, &(struct stream_listener){.module = note_module}, packer,
                         &health));
    SCOPED(locator) struct locator locator = locator_for(&result->search);
    locator.servers = debuginfod_open();
    FOR_EACH (module, &packer->modules)
        TRY(write_module(packer, &locator, module));
    return NULL;
}

struct error *archive_write(const struct result *result, const struct profile *profile,
                            const char *path, struct archive_totals *totals)
{
    SCOPED(packer) struct packer packer = {.path = path, .totals = totals, .profile = profile};
    SCOPED(heap) char *directory = path_directory(path);
    if (!text_equal(path, "-"))
        TRY(draft_open(&packer.draft, directory));
    TRY(write_record(&packer, ARCHIVE_HEADER, (struct bytes){&(uint8_t){ARCHIVE_VERSION}, 1}));
    TRY(write_result_files(&packer, result));
    TRY(write_binaries(&packer, result));
    TRY(write_record(&packer, ARCHIVE_END, (struct bytes){0}));
    return packer.draft.path ? draft_commit(&packer.draft, path) : NULL;
}
