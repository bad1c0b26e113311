/* What sets Windows' modules and paths apart. Its paths ignore letter case, and take either slash.
 */
#pragma once

#include "profile/profile.h"

/* The GUID's 16 bytes and the age's 4, in hex as they are stored; NULL if it is no PE module. */
const char *module_pe_identity(const struct profile_module *module);
bool path_is_windows(const char *path);
/* Whether `tail` is the path's last names, whole. Only ASCII letters match their other case. */
bool windows_path_ends_with(const char *path, const char *tail);
/* Whether it lies among the libraries that come with Windows. */
bool windows_path_is_system(const char *path);
