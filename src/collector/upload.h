/*
 * Receives the files of --upload into a private directory beside the collector. Each directory
 * that gets a shared library is put in front of the LD_LIBRARY_PATH that the program inherits.
 */
#pragma once

#include "base/reader.h"

#include <sys/types.h>

struct upload {
    char *directory;  /* NULL until the first file */
    int directory_fd; /* valid while `directory` is set */
    char *path;
    int fd; /* valid while `path` is set */
};

MUST_USE struct error *upload_begin(struct upload *upload, struct reader *message);
MUST_USE struct error *upload_write(struct upload *upload, struct bytes data);
MUST_USE struct error *upload_finish(struct upload *upload);
/* For root: gives the files, if any, to the program's user, whose keeper will remove them. */
MUST_USE struct error *upload_hand_over(const char *directory, uid_t uid, gid_t gid);
/* Removes the files too, unless a program may still be running from them. */
void upload_close(struct upload *upload, bool keeps_files);
