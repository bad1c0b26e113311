/* Sends the files that the host asks for, one at a time and a piece at a time. */
#pragma once

#include "collector/recorder.h"
#include "stream/link.h"

#include <sys/types.h>

struct file_service {
    struct buffer wishes; /* the bodies of the requests not yet begun, as blobs */
    bool is_sending;
    struct file_source source;
    uint64_t sent;
    char *path;
};

/* A module's own file. The size of the kernel's list of symbols is unknown, and given as 0. */
MUST_USE struct error *file_source_open(struct recorder *recorder, uint32_t id,
                                        struct file_source *out);
/* Reads up to LINK_PIECE_SIZE bytes into the buffer's room, and returns as read does. */
ssize_t file_source_read(const struct file_source *source, uint64_t offset, struct buffer *piece);

void file_service_take_wish(struct file_service *service, struct reader *message);
/* Returns whether it could go on at once. */
bool file_service_pump(struct file_service *service, struct recorder *recorder, struct link *link);
void file_service_cleanup(struct file_service *service);
