/* How kernel drivers are named and packed on disk. */
#pragma once

#include "image/image.h"

/* The kernel spells each '-' of a driver's file name as '_', and the file may be compressed. */
void driver_file_names(const char *loaded_name, string_list *names);
bool driver_file_is_packed(const char *path);
/* The error is a verdict on the file, like that of image_open. */
MUST_USE struct error *driver_file_unpack(const char *path, struct image **out);
