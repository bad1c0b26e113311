#include "collect/uploader.h"

#include "os/file.h"
#include "os/process.h"

#include <errno.h>

struct ancestor {
    const struct file_status *status;
    const struct ancestor *parent;
};

static struct error *unreadable(const char *path)
{
    return error_new("cannot upload %s: %s; the path must name a file on this machine", path,
                     strerror(errno));
}

static bool is_same_file(const struct file_status *a, const struct file_status *b)
{
    return a->device == b->device && a->inode == b->inode;
}

static struct error *add_tree(struct uploader *uploader, const char *path, const char *name,
                              const struct ancestor *parent)
{
    struct file_status status;
    if (!file_status(path, &status))
        return unreadable(path);
    for (const struct ancestor *above = parent; above; above = above->parent)
        if (is_same_file(above->status, &status))
            return error_new("cannot upload %s: it links to a directory that contains it", path);
    if (!status.is_regular && !status.is_directory)
        return error_new("cannot upload %s: it is neither a file nor a directory", path);
    SCOPED(fd) int fd = status.is_regular ? file_open_regular(path) : -1;
    if (status.is_regular ? fd < 0 : !file_is_searchable(path))
        return error_errno("cannot upload %s", path);
    vector_push(&uploader->items, (struct upload_item){xstrdup(path), xstrdup(name),
                                                       status.mode & 0777, status.is_directory});
    SCOPED(string_list) string_list entries = {0};
    if (status.is_directory)
        directory_names(path, &entries);
    FOR_EACH (entry, &entries) {
        SCOPED(heap)
        char *entry_path = path_join(path, *entry), *entry_name = path_join(name, *entry);
        TRY(add_tree(uploader, entry_path, entry_name, &(struct ancestor){&status, parent}));
    }
    return NULL;
}

/* Also for "lib/", "." and "..". */
static char *own_name(const char *path)
{
    SCOPED(heap) char *absolute = path_absolute(path), *normal = path_normalize(absolute);
    return xstrdup(path_base_name(normal));
}

struct error *uploader_add(struct uploader *uploader, const char *path)
{
    SCOPED(heap) char *name = own_name(path);
    if (!*name)
        return error_usage("cannot upload %s: name a file, or a directory below the root", path);
    FOR_EACH (item, &uploader->items) {
        if (!text_equal(item->name, name))
            continue;
        /* A pattern such as build/app* names the program again. */
        if (file_stamp(item->path) == file_stamp(path))
            return NULL;
        return error_usage("cannot upload both %s and %s: they would have one name on the target",
                           item->path, path);
    }
    return add_tree(uploader, path, name, NULL);
}

struct error *uploader_add_program(struct uploader *uploader, const char *name)
{
    SCOPED(heap) char *on_path = file_is_regular(name) ? NULL : process_find_command(name);
    const char *path = on_path ? on_path : name;
    if (file_is_directory(path))
        return error_new("cannot upload %s as the program: it is a directory", path);
    TRY(uploader_add(uploader, path));
    /* A build that came through an archive or a shared folder may have lost its mode. */
    vector_last(&uploader->items)->mode |= 0100;
    return NULL;
}

static bool is_elf(const char *path)
{
    struct bytes magic = bytes_of_text("\177ELF");
    SCOPED(buffer) struct buffer start = {0};
    SCOPED(fd) int fd = file_open_regular(path);
    return fd >= 0 && fd_read_some(fd, &start, magic.size) > 0 &&
           bytes_equal(buffer_bytes(&start), magic);
}

void uploader_list_binaries(const struct uploader *uploader, string_list *paths)
{
    FOR_EACH (item, &uploader->items)
        if (is_elf(item->path))
            string_list_take(paths, path_absolute(item->path));
}

static struct error *begin_item(struct uploader *uploader, struct link *link)
{
    const struct upload_item *item = &uploader->items.items[uploader->next++];
    if (!item->is_directory) {
        if ((uploader->fd = file_open_regular(item->path)) < 0)
            return unreadable(item->path);
        uploader->sending = item;
        uploader->sent = 0;
    }
    SCOPED(buffer) struct buffer body = {0};
    buffer_string(&body, item->name);
    buffer_varint(&body, item->mode);
    buffer_varint(&body, item->is_directory);
    link_send(link, CHANNEL_FILES, MESSAGE_UPLOAD, buffer_bytes(&body));
    return NULL;
}

static struct error *send_piece(struct uploader *uploader, struct link *link)
{
    SCOPED(buffer) struct buffer piece = {0};
    if (fd_read_some(uploader->fd, &piece, LINK_PIECE_SIZE) < 0)
        return error_errno("cannot read %s", uploader->sending->path);
    if (!piece.size) {
        fd_cleanup(&uploader->fd);
        uploader->sending = NULL;
        return NULL;
    }
    link_send(link, CHANNEL_FILES, MESSAGE_FILE_DATA, buffer_bytes(&piece));
    link_spend(link, CHANNEL_FILES, piece.size);
    uploader->sent += piece.size;
    return NULL;
}

struct error *uploader_pump(struct uploader *uploader, struct link *link)
{
    while (!uploader_is_done(uploader) && link_has_credit(link, CHANNEL_FILES))
        TRY(uploader->sending ? send_piece(uploader, link) : begin_item(uploader, link));
    return NULL;
}

bool uploader_is_done(const struct uploader *uploader)
{
    return !uploader->sending && uploader->next == uploader->items.count;
}

void uploader_cleanup(struct uploader *uploader)
{
    if (uploader->sending)
        fd_cleanup(&uploader->fd);
    FOR_EACH (item, &uploader->items) {
        free(item->path);
        free(item->name);
    }
    vector_free(&uploader->items);
}
