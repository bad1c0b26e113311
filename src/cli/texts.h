/* The files of src/cli/texts, which the build puts inside this program. */
#pragma once

#include "base/buffer.h"

struct cli_text {
    const char *name;
    const char *sha256;
    const unsigned char *start, *end;
};

/* Ends with a row whose name is NULL. */
extern const struct cli_text cli_texts[];

/* The caller frees it. The file must exist. */
static inline char *cli_text_named(const char *name)
{
    const struct cli_text *text = cli_texts;
    while (strcmp(text->name, name) != 0)
        text++;
    return xstrndup((const char *)text->start, (size_t)(text->end - text->start));
}
