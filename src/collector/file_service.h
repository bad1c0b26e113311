/* Sends the files that the host asks for, one at a time and a piece at a time. */
#pragma once

#include "collector/recorder.h"
#include "stream/link.h"

struct file_service {
    struct buffer wishes; /* the bodies of the requests not yet begun, as blobs */
    bool is_sending;
    struct file_source source;
    uint64_t sent;
    char *path;
};

void file_service_take_wish(struct file_service *service, struct reader *message);
/* Returns whether it could go on at once. */
bool file_service_pump(struct file_service *service, struct recorder *recorder, struct link *link);
void file_service_cleanup(struct file_service *service);
