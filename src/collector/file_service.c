#include "collector/file_service.h"

#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

void file_service_take_wish(struct file_service *service, struct reader *message)
{
    buffer_blob(&service->wishes, reader_bytes(message, message->left));
}

static void finish(struct file_service *service, struct link *link, const char *problem)
{
    SCOPED(buffer) struct buffer body = {0};
    buffer_string(&body, service->path);
    buffer_string(&body, problem);
    link_send(link, CHANNEL_FILES, MESSAGE_FILE_END, buffer_bytes(&body));
    if (service->is_sending)
        fd_cleanup(&service->source.fd);
    text_replace(&service->path, NULL);
    service->is_sending = false;
}

struct error *file_source_open(struct recorder *recorder, uint32_t id, struct file_source *out)
{
    const struct module_info *module = encoder_module(recorder->encoder, id);
    if (module->kind != MODULE_KERNEL_SYMBOLS)
        return catalog_open(recorder->catalog, id, out);
    *out = (struct file_source){.fd = open(module->path, O_RDONLY | O_CLOEXEC)};
    return out->fd < 0 ? error_errno("cannot open it") : NULL;
}

static struct error *open_wish(struct file_service *service, struct recorder *recorder,
                               struct reader *wish)
{
    uint64_t role = reader_varint(wish);
    uint32_t id = reader_varint32(wish);
    struct identity build_id = identity_make(IDENTITY_BUILD_ID, reader_blob(wish));
    if (id >= encoder_module_count(recorder->encoder))
        return error_new("there is no such module");
    const struct module_info *module = encoder_module(recorder->encoder, id);
    if (role == FILE_ROLE_DEBUG) {
        for (size_t left = reader_count(wish); left; left--) {
            free(service->path);
            service->path = reader_string(wish);
            if (catalog_open_beside(recorder->catalog, id, service->path, &build_id,
                                    &service->source))
                return NULL;
        }
        return error_new("not found");
    }
    service->path = xstrdup(module->path);
    return file_source_open(recorder, id, &service->source);
}

static void begin_next(struct file_service *service, struct recorder *recorder, struct link *link)
{
    struct reader wishes = reader_of(buffer_bytes(&service->wishes));
    struct reader wish = reader_of(reader_blob(&wishes));
    SCOPED(error) struct error *problem = open_wish(service, recorder, &wish);
    buffer_consume(&service->wishes, service->wishes.size - wishes.left);
    service->sent = 0;
    service->is_sending = !problem;
    if (problem)
        finish(service, link, problem->message);
}

ssize_t file_source_read(const struct file_source *source, uint64_t offset, struct buffer *piece)
{
    uint8_t *room = buffer_room(piece, LINK_PIECE_SIZE);
    if (source->memory) {
        size_t size = (size_t)MIN(source->size - offset, LINK_PIECE_SIZE);
        memcpy(room, source->memory + offset, size);
        return (ssize_t)size;
    }
    /* A file in /proc gives a page at a time. */
    ssize_t wanted =
        (ssize_t)MIN(source->start ? source->size - offset : UINT64_MAX, LINK_PIECE_SIZE);
    ssize_t total = 0, size = wanted;
    while (total < wanted && size > 0) {
        size = pread(source->fd, room + total, (size_t)(wanted - total),
                     (off_t)(source->start + offset) + total);
        total += MAX(size, 0);
    }
    return total ? total : size;
}

bool file_service_pump(struct file_service *service, struct recorder *recorder, struct link *link)
{
    if (!link_has_credit(link, CHANNEL_FILES) || (!service->is_sending && !service->wishes.size))
        return false;
    if (!service->is_sending) {
        begin_next(service, recorder, link);
        return true;
    }
    SCOPED(buffer) struct buffer piece = {0};
    ssize_t size = file_source_read(&service->source, service->sent, &piece);
    if (size <= 0) {
        finish(service, link, size < 0 ? strerror(errno) : NULL);
        return true;
    }
    link_send(link, CHANNEL_FILES, MESSAGE_FILE_DATA, (struct bytes){piece.data, (size_t)size});
    link_spend(link, CHANNEL_FILES, (size_t)size);
    service->sent += (uint64_t)size;
    return true;
}

void file_service_cleanup(struct file_service *service)
{
    if (service->is_sending)
        fd_cleanup(&service->source.fd);
    buffer_cleanup(&service->wishes);
    free(service->path);
}
