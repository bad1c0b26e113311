/*
 * Making a file executable on a target that may have no chmod. A shell cannot do it, but the
 * dynamic loader takes a library that is not executable, and a library can make the system call.
 */
#pragma once

#include "base/buffer.h"
#include "stream/arch.h"

/* A shared library whose constructor gives descriptor 3 the mode 0700 and exits. */
void chmod_library_write(struct buffer *out, const struct arch *arch);
/*
 * Defines the shell function `sonde_chmod FILE`, which may overwrite the file's contents.
 * `shell_arch` may be NULL.
 */
void chmod_define_function(struct buffer *script, const struct arch *shell_arch);
