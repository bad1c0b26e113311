#include "image/packed_section.h"

#include <libdeflate.h>
#include <zstd.h>

enum { ELF_COMPRESS_ZSTD = 2, DEFLATE_RATIO_LIMIT = 1032 };
#define SECTION_SIZE_LIMIT (UINT64_C(16) << 30)

bool packed_section_of(Elf *elf, Elf_Scn *scn, struct packed_section *out)
{
    GElf_Chdr compression;
    Elf_Data *data = elf_getdata(scn, NULL);
    size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
    if (!data || !gelf_getchdr(scn, &compression) || data->d_size < skipped)
        return false;
    *out = (struct packed_section){compression.ch_type,
                                   {(const uint8_t *)data->d_buf + skipped, data->d_size - skipped},
                                   compression.ch_size};
    return true;
}

/* libdeflate takes a third of the time that libelf does with zlib. */
static bool inflate_into(struct bytes packed, uint8_t *out, size_t size)
{
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool is_whole = inflater && libdeflate_zlib_decompress(inflater, packed.data, packed.size, out,
                                                           size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return is_whole;
}

uint8_t *packed_section_expand(const struct packed_section *section)
{
    struct bytes packed = section->bytes;
    uint64_t size = section->expanded_size;
    bool is_zlib = section->method == ELFCOMPRESS_ZLIB && size / DEFLATE_RATIO_LIMIT <= packed.size;
    /* elfutils learned zstd only in 0.189. */
    if (size > SECTION_SIZE_LIMIT || (!is_zlib && section->method != ELF_COMPRESS_ZSTD))
        return NULL;
    SCOPED(heap) uint8_t *expanded = malloc(size + 1);
    return expanded && (is_zlib ? inflate_into(packed, expanded, size)
                                : ZSTD_decompress(expanded, size, packed.data, packed.size) == size)
               ? TAKE(expanded)
               : NULL;
}
