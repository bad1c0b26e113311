/* A capture as a file of its own, which may carry the files of its modules. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/*
 * The samples go into the directory as a result's capture, with any damage that they have. The
 * carried files go into the cache; one that cannot be used becomes a notice in the capture.
 */
MUST_USE struct error *standalone_unpack(struct bytes bytes, const char *directory);
