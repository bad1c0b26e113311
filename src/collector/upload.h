/*
 * Receives the files of --upload into a private directory beside the collector. Each directory
 * that gets a shared library is put in front of the LD_LIBRARY_PATH that the program inherits.
 */
#pragma once

#include "base/reader.h"

struct upload {
    char *directory; /* NULL until the first file */
    char *path;
    int fd; /* valid while `path` is set */
};

MUST_USE struct error *upload_begin(struct upload *upload, struct reader *message);
MUST_USE struct error *upload_write(struct upload *upload, struct bytes data);
MUST_USE struct error *upload_finish(struct upload *upload);
/* Removes the files too, unless a program may still be running from them. */
void upload_close(struct upload *upload, bool keeps_files);
