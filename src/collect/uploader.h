/* Sends a program and its companions to the collector, which keeps them in one directory. */
#pragma once

#include "base/text.h"
#include "stream/link.h"

struct upload_item {
    char *path; /* on the host */
    char *name; /* within the target's directory */
    unsigned mode;
    bool is_directory;
};

struct uploader {
    VECTOR(struct upload_item) items; /* a directory comes before its contents */
    size_t next;
    const struct upload_item *sending; /* NULL between files */
    int fd;                            /* valid while sending */
    uint64_t sent;                     /* of that file */
};

/* A name without a slash is looked for in the working directory, then on PATH. */
MUST_USE struct error *uploader_add_program(struct uploader *uploader, const char *name);
/* A file, or a directory with all that is in it. Links are followed. */
MUST_USE struct error *uploader_add(struct uploader *uploader, const char *path);
/* Adds the absolute paths of the originals that could turn up as modules. */
void uploader_list_binaries(const struct uploader *uploader, string_list *paths);

/* Queues what the link has credit for. */
MUST_USE struct error *uploader_pump(struct uploader *uploader, struct link *link);
bool uploader_is_done(const struct uploader *uploader);
void uploader_cleanup(struct uploader *uploader);
