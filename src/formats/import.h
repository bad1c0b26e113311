/* Makes a new result from something recorded elsewhere. A file's format is told by its contents. */
#pragma once

#include "result/names.h"
#include "target/options.h"

struct import_options {
    const char *source; /* a file, a result directory, or ssh:HOST:PATH */
    const char *result_template;
    struct target_options target;
};

/* The result may still need finalizing; if that fails, discard `directory`. */
MUST_USE struct error *import_result(const struct import_options *options,
                                     struct new_directory *directory, struct result **out);
