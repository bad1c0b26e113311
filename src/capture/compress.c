#include "capture/compress.h"

#include <zstd.h>

enum { COMPRESSION_LEVEL = 3 };

void compress_append(struct buffer *out, struct bytes bytes)
{
    size_t bound = ZSTD_compressBound(bytes.size);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        abort();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(context, buffer_room(out, bound), bound, bytes.data, bytes.size);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size)) /* with room for the worst case, only memory can run out */
        abort();
    out->size += size;
}

bool decompress(struct bytes frame, size_t limit, struct buffer *out)
{
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    out->size = 0;
    if (size > limit || ZSTD_decompress(buffer_room(out, (size_t)size), (size_t)size, frame.data,
                                        frame.size) != size)
        return false;
    out->size = (size_t)size;
    return true;
}
