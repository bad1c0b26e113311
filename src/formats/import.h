/* Makes a new result from something recorded elsewhere. A file's format is told by its contents. */
#pragma once

#include "formats/text_number.h"
#include "result/names.h"
#include "target/options.h"

struct import_options {
    const char *source; /* a file, a result directory, ssh:HOST:PATH, or "-" */
    const char *result_template;
    struct target_options target;
    /* For text that leaves them open; NULL and 0 unless the user has stated them. */
    const struct unit *unit;
    char decimal_mark;
};

/* The result may still need finalizing; if that fails, discard `directory`. */
MUST_USE struct error *import_result(const struct import_options *options,
                                     struct new_directory *directory, struct result **out);
void import_format_descriptions(string_list *descriptions);
