/* ELF sections that are compressed with zlib or zstd. */
#pragma once

#include "base/buffer.h"

#include <gelf.h>

struct packed_section {
    unsigned method;
    struct bytes bytes;
    uint64_t expanded_size;
};

/* False if the section's header of compression cannot be read. */
bool packed_section_of(Elf *elf, Elf_Scn *scn, struct packed_section *out);
/* For the caller to free; NULL for damage or an unknown method. Any thread may call it. */
uint8_t *packed_section_expand(const struct packed_section *section);
