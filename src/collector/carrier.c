#include "collector/carrier.h"

#include "base/io.h"
#include "collector/file_service.h"

#include <errno.h>
#include <inttypes.h>

#define LOOK_INTERVAL_NS (100 * NS_PER_MS)

enum {
    WARNING_LIMIT = 8,
    PATH_LENGTH_LIMIT = 256,
    /* With room for this much, the kernel's list is not read a second time to learn its size. */
    KERNEL_SYMBOLS_SIZE_MAX = 64 << 20,
};

static const struct module_info *module_of(const struct carrier *carrier)
{
    return encoder_module(carrier->recorder->encoder, carrier->current.module);
}

/* With its records and their chunks. */
static uint64_t stored_size(uint64_t size)
{
    enum { FRAMING = CHUNK_HEADER_SIZE + 2 * VARINT_MAX_SIZE };
    return size + (size / LINK_PIECE_SIZE + 3) * FRAMING + PATH_LENGTH_LIMIT + IDENTITY_MAX_SIZE;
}

static bool fits(const struct carrier *carrier, uint64_t size)
{
    uint64_t room = record_file_room(carrier->file);
    return stored_size(size) <= room &&
           (carrier->has_run_ended ||
            carrier->carried_size + size <= carrier->file->size / 2 + room / 2);
}

/* Warns if there is a problem. */
static void put_down(struct carrier *carrier, const char *problem)
{
    if (carrier->state != CARRIER_IDLE)
        fd_cleanup(&carrier->source.fd);
    carrier->state = CARRIER_IDLE;
    carrier->file->promised = 0;
    if (problem && carrier->warnings.count == WARNING_LIMIT)
        carrier->untold_count++;
    else if (problem)
        string_list_take(
            &carrier->warnings,
            xasprintf("the capture does not carry %s%.*s: %s",
                      carrier->current.role == CARRIED_DEBUG_FILE ? "the debug file of " : "",
                      PATH_LENGTH_LIMIT, module_of(carrier)->path, problem));
}

static void queue_used_modules(struct carrier *carrier)
{
    const struct encoder *encoder = carrier->recorder->encoder;
    carrier->looked_ns = monotonic_ns();
    for (uint32_t id = 0; id < encoder_module_count(encoder); id++) {
        const struct module_info *module = encoder_module(encoder, id);
        bool is_list = module->kind == MODULE_KERNEL_SYMBOLS;
        /* One without an identity comes up again when its hash is known. */
        if (map_get(&carrier->seen, id) || !encoder_module_is_used(encoder, id) ||
            !module->identity.kind ||
            !(is_list || module->kind == MODULE_FILE || module->kind == MODULE_MEMORY))
            continue;
        map_put(&carrier->seen, id, true);
        vector_push(&carrier->queue,
                    (struct cargo){id, is_list ? CARRIED_KERNEL_SYMBOLS : CARRIED_BINARY, false});
    }
}

static void start_copying(struct carrier *carrier)
{
    const struct module_info *module = module_of(carrier);
    SCOPED(buffer) struct buffer body = {0};
    SCOPED(heap) char *path = xstrndup(module->path, MIN(strlen(module->path), PATH_LENGTH_LIMIT));
    buffer_varint(&body, carrier->current.role);
    buffer_string(&body, path);
    buffer_varint(&body, module->identity.kind);
    buffer_blob(&body, identity_bytes(&module->identity));
    carrier->state = CARRIER_COPYING;
    carrier->offset = 0;
    carrier->file->promised = stored_size(carrier->source.size);
    record_file_add_carried(carrier->file, CARRIED_START, buffer_bytes(&body));
}

static void start_if_it_fits(struct carrier *carrier)
{
    if (fits(carrier, carrier->source.size)) {
        start_copying(carrier);
    } else if (!carrier->has_run_ended) {
        carrier->current.was_put_off = true;
        vector_push(&carrier->put_off, carrier->current);
        put_down(carrier, NULL);
    } else if (carrier->current.role == CARRIED_KERNEL_SYMBOLS) {
        put_down(carrier, "there was no room for it; allow a few megabytes more");
    } else {
        SCOPED(heap)
        char *problem = xasprintf("there was no room for its %" PRIu64
                                  " KB; allow more space, or import with --search-dir",
                                  carrier->source.size / 1000 + 1);
        put_down(carrier, problem);
    }
}

/* Where Debian's, Fedora's and Yocto's debug packages put it, and where objcopy's users do. */
static bool open_debug_file(struct carrier *carrier)
{
    const struct module_info *module = module_of(carrier);
    struct identity_text id = identity_format(&module->identity);
    SCOPED(heap) char *directory = path_directory(module->path);
    SCOPED(string_list) string_list paths = {0};
    string_list_take(&paths,
                     xasprintf("/usr/lib/debug/.build-id/%.2s/%s.debug", id.text, id.text + 2));
    static const char *const suffixes[] = {"", ".debug"};
    FOR_EACH_IN_ARRAY (suffix, suffixes) {
        string_list_take(
            &paths, xasprintf("%s/.debug/%s%s", directory, path_base_name(module->path), *suffix));
        string_list_take(&paths, xasprintf("/usr/lib/debug%s%s", module->path, *suffix));
    }
    string_list_take(&paths, xasprintf("%s.debug", module->path));
    FOR_EACH (path, &paths)
        if (catalog_open_beside(carrier->recorder->catalog, carrier->current.module, *path,
                                &module->identity, &carrier->source))
            return true;
    return false;
}

static bool has_later_list(const struct carrier *carrier)
{
    const struct encoder *encoder = carrier->recorder->encoder;
    for (uint32_t id = carrier->current.module + 1; id < encoder_module_count(encoder); id++)
        if (encoder_module(encoder, id)->kind == MODULE_KERNEL_SYMBOLS)
            return true;
    return false;
}

static uint64_t identity_key(const struct carrier *carrier)
{
    return hash_bytes(identity_bytes(&module_of(carrier)->identity));
}

static struct error *open_own_file(struct carrier *carrier)
{
    /* Today's list would give a new driver's names to the addresses of one that is gone. */
    if (carrier->current.role == CARRIED_KERNEL_SYMBOLS && carrier->has_run_ended &&
        has_later_list(carrier))
        return error_new("drivers were loaded or removed before it could be copied");
    TRY(file_source_open(carrier->recorder, carrier->current.module, &carrier->source));
    map_put(&carrier->opened, identity_key(carrier), true);
    return NULL;
}

static void pick_up(struct carrier *carrier)
{
    struct cargo cargo = carrier->current = carrier->queue.items[carrier->next++];
    if (cargo.role == CARRIED_DEBUG_FILE) {
        if (!open_debug_file(carrier))
            return;
    } else {
        /* Containers and hard links give one binary several modules. */
        if (!cargo.was_put_off && map_get(&carrier->opened, identity_key(carrier)))
            return;
        SCOPED(error) struct error *problem = open_own_file(carrier);
        if (problem) {
            put_down(carrier, problem->message);
            return;
        }
    }
    const struct module_info *module = module_of(carrier);
    if (cargo.role == CARRIED_BINARY && !cargo.was_put_off && module->kind == MODULE_FILE &&
        module->identity.kind == IDENTITY_BUILD_ID)
        vector_push(&carrier->debug_files, (struct cargo){cargo.module, CARRIED_DEBUG_FILE, false});
    carrier->state = CARRIER_MEASURING;
    carrier->offset = 0;
    if (cargo.role == CARRIED_KERNEL_SYMBOLS && !fits(carrier, KERNEL_SYMBOLS_SIZE_MAX))
        return;
    if (cargo.role == CARRIED_KERNEL_SYMBOLS)
        carrier->source.size = KERNEL_SYMBOLS_SIZE_MAX;
    start_if_it_fits(carrier);
}

static void end_copying(struct carrier *carrier)
{
    SCOPED(buffer) struct buffer body = {0};
    buffer_varint(&body, carrier->offset);
    record_file_add_carried(carrier->file, CARRIED_END, buffer_bytes(&body));
    carrier->carried_count++;
    carrier->carried_size += carrier->offset;
    put_down(carrier, NULL);
}

static void take_piece(struct carrier *carrier)
{
    SCOPED(buffer) struct buffer piece = {0};
    ssize_t size = file_source_read(&carrier->source, carrier->offset, &piece);
    carrier->offset += (uint64_t)MAX(size, 0);
    if (size < 0) {
        put_down(carrier, strerror(errno));
    } else if (carrier->state == CARRIER_MEASURING) {
        carrier->source.size = carrier->offset;
        if (!size || !fits(carrier, carrier->offset))
            start_if_it_fits(carrier);
    } else if (carrier->offset > carrier->source.size) {
        put_down(carrier, "it grew while it was copied");
    } else if (size) {
        record_file_add_carried(carrier->file, CARRIED_DATA,
                                (struct bytes){piece.data, (size_t)size});
    } else {
        end_copying(carrier);
    }
}

static void queue_all(struct carrier *carrier, cargo_list *list)
{
    FOR_EACH (cargo, list)
        vector_push(&carrier->queue, *cargo);
    list->count = 0;
}

bool carrier_pump(struct carrier *carrier)
{
    if (carrier->state != CARRIER_IDLE) {
        take_piece(carrier);
        return true;
    }
    if (carrier->next == carrier->queue.count && carrier->has_run_ended)
        queue_all(carrier, &carrier->debug_files);
    else if (!carrier->has_run_ended && monotonic_ns() - carrier->looked_ns >= LOOK_INTERVAL_NS)
        queue_used_modules(carrier);
    if (carrier->next == carrier->queue.count)
        return false;
    pick_up(carrier);
    return true;
}

void carrier_end_run(struct carrier *carrier)
{
    carrier->has_run_ended = true;
    queue_used_modules(carrier);
    queue_all(carrier, &carrier->put_off);
}

void carrier_finish(struct carrier *carrier)
{
    static const char problem[] = "the copying was interrupted";
    if (carrier->state != CARRIER_IDLE)
        put_down(carrier, problem);
    while (carrier->next < carrier->queue.count) {
        carrier->current = carrier->queue.items[carrier->next++];
        put_down(carrier, carrier->current.role == CARRIED_DEBUG_FILE ? NULL : problem);
    }
    if (carrier->untold_count)
        string_list_take(&carrier->warnings, xasprintf("the capture lacks %" PRIu64 " more files",
                                                       carrier->untold_count));
}

void carrier_cleanup(struct carrier *carrier)
{
    if (carrier->state != CARRIER_IDLE)
        fd_cleanup(&carrier->source.fd);
    map_cleanup(&carrier->seen);
    map_cleanup(&carrier->opened);
    vector_free(&carrier->queue);
    vector_free(&carrier->put_off);
    vector_free(&carrier->debug_files);
    string_list_cleanup(&carrier->warnings);
}
