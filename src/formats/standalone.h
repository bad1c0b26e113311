/* A capture as a file of its own, which may carry the files of its modules. */
#pragma once

#include "os/file.h"

/*
 * The samples go into the directory as a result's capture, with any damage that they have. The
 * carried files go into the cache; one that cannot be used becomes a notice in the capture.
 */
MUST_USE struct error *standalone_unpack(struct bytes bytes, const char *directory);
/* The same, in little memory however large the file. */
MUST_USE struct error *standalone_unpack_file(const struct file_view *file, const char *directory);
