#include "capture/compress.h"

#define ZSTD_STATIC_LINKING_ONLY /* for one parameter, which a library may refuse */
#include <zstd.h>

enum { USUAL_LEVEL = 3, QUICK_LEVEL = -5, THOROUGH_LEVEL = 7 };

static ZSTD_CCtx *context_at(int level)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        abort();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    return context;
}

/* Frees the context. */
static void append_frame(struct buffer *out, struct bytes bytes, ZSTD_CCtx *context)
{
    size_t bound = ZSTD_compressBound(bytes.size);
    size_t size = ZSTD_compress2(context, buffer_room(out, bound), bound, bytes.data, bytes.size);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size)) /* with room for the worst case, only memory can run out */
        abort();
    out->size += size;
}

void compress_append(struct buffer *out, struct bytes bytes)
{
    append_frame(out, bytes, context_at(USUAL_LEVEL));
}

void compress_samples_thoroughly(struct buffer *out, struct bytes records)
{
    ZSTD_CCtx *context = context_at(THOROUGH_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, 4); /* a return address takes about so many */
    append_frame(out, records, context);
}

uint64_t piece_list_add(struct piece_list *list, struct bytes piece)
{
    vector_push(&list->pieces, piece);
    list->size += piece.size;
    return list->size - piece.size;
}

static void feed(ZSTD_CCtx *context, ZSTD_outBuffer *output, struct bytes bytes,
                 ZSTD_EndDirective directive)
{
    ZSTD_inBuffer input = {bytes.data, bytes.size, 0};
    size_t unwritten;
    do {
        unwritten = ZSTD_compressStream2(context, output, &input, directive);
        if (ZSTD_isError(unwritten))
            abort();
    } while (input.pos < input.size || (directive == ZSTD_e_end && unwritten));
}

void compress_pieces_quickly(struct buffer *out, const struct piece_list *list)
{
    size_t bound = ZSTD_compressBound((size_t)list->size);
    ZSTD_outBuffer output = {buffer_room(out, bound), bound, 0};
    ZSTD_CCtx *context = context_at(QUICK_LEVEL);
    /* In machine code, the search for matches costs much and the coding of literals saves most. */
    ZSTD_CCtx_setParameter(context, ZSTD_c_literalCompressionMode, 1 /* always */);
    ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, 7);
    ZSTD_CCtx_setPledgedSrcSize(context, list->size);
    FOR_EACH (piece, &list->pieces)
        feed(context, &output, *piece, ZSTD_e_continue);
    feed(context, &output, (struct bytes){0}, ZSTD_e_end);
    ZSTD_freeCCtx(context);
    out->size += output.pos;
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
