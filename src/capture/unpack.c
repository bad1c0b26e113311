#include "capture/unpack.h"

#include "capture/expansion.h"

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

enum { UNPACKED_SIZE_LIMIT = 1 << 30, ALLOWANCE = 16 << 20, STEP = 256 << 10 };

static size_t unpack_limit(struct bytes packed)
{
    return (size_t)MIN(expansion_limit(ALLOWANCE, packed.size), UNPACKED_SIZE_LIMIT);
}

bool unpack_xz(struct bytes packed, struct buffer *out)
{
    lzma_stream stream = {.next_in = packed.data, .avail_in = packed.size};
    lzma_ret result = lzma_stream_decoder(&stream, UNPACKED_SIZE_LIMIT, LZMA_CONCATENATED);
    while (result == LZMA_OK && out->size < unpack_limit(packed)) {
        stream.next_out = buffer_room(out, STEP);
        stream.avail_out = STEP;
        result = lzma_code(&stream, LZMA_FINISH);
        out->size += STEP - stream.avail_out;
    }
    lzma_end(&stream);
    return result == LZMA_STREAM_END;
}

bool unpack_gzip(struct bytes packed, struct buffer *out)
{
    enum { GZIP_HEADER = 16 };
    z_stream stream = {.next_in = (Bytef *)packed.data, .avail_in = (uInt)packed.size};
    int result = inflateInit2(&stream, MAX_WBITS + GZIP_HEADER);
    while (result == Z_OK && out->size < unpack_limit(packed)) {
        stream.next_out = buffer_room(out, STEP);
        stream.avail_out = STEP;
        result = inflate(&stream, Z_NO_FLUSH);
        out->size += STEP - stream.avail_out;
        /* Files that were joined, or that bgzip wrote, have several members. */
        if (result == Z_STREAM_END &&
            compression_of((struct bytes){stream.next_in, stream.avail_in}))
            result = inflateReset(&stream);
    }
    inflateEnd(&stream);
    return result == Z_STREAM_END;
}

bool unpack_zstd(struct bytes packed, struct buffer *out)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    ZSTD_inBuffer input = {packed.data, packed.size, 0};
    size_t wanted = 1;
    for (bool is_moving = stream;
         is_moving && (wanted || input.pos < input.size) && out->size < unpack_limit(packed);) {
        ZSTD_outBuffer output = {buffer_room(out, STEP), STEP, 0};
        wanted = ZSTD_decompressStream(stream, &output, &input);
        out->size += output.pos;
        is_moving = !ZSTD_isError(wanted) && (output.pos || input.pos < input.size);
    }
    ZSTD_freeDStream(stream);
    return !wanted && input.pos == input.size;
}

const struct compression *compression_of(struct bytes bytes)
{
    static const struct compression compressions[] = {
        {"gzip", "\x1f\x8b\x08", unpack_gzip},
        {"zstd", "\x28\xb5\x2f\xfd", unpack_zstd},
        {"xz", "\3757zXZ", unpack_xz},
    };
    FOR_EACH_IN_ARRAY (compression, compressions) {
        struct bytes magic = bytes_of_text(compression->magic);
        if (bytes_equal((struct bytes){bytes.data, MIN(bytes.size, magic.size)}, magic))
            return compression;
    }
    return NULL;
}

/* An importer of text keeps a few words for each line, however short. */
static bool has_too_many_lines(struct bytes packed, struct bytes unpacked)
{
    enum { LINE_ALLOWANCE = 4 << 20, LINES_A_BYTE = 50 };
    uint64_t limit = LINE_ALLOWANCE + LINES_A_BYTE * (uint64_t)packed.size, count = 0;
    for (size_t at = 0; unpacked.size > limit && at < unpacked.size; at++)
        count += unpacked.data[at] == '\n' || unpacked.data[at] == '\r';
    return count > limit;
}

struct error *unpack_or_explain(const struct compression *compression, struct bytes packed,
                                struct buffer *out)
{
    bool is_whole = compression->unpack(packed, out);
    if (is_whole ? has_too_many_lines(packed, buffer_bytes(out))
                 : out->size >= unpack_limit(packed))
        return error_new("it unpacks to more than the limit for its size; if you trust it, unpack "
                         "it with '%s -d'",
                         compression->name);
    return is_whole ? NULL
                    : error_new("its %s compression is damaged or cut off; copy it again",
                                compression->name);
}
