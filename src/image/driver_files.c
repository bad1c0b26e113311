#include "image/driver_files.h"

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

enum { UNPACKED_SIZE_LIMIT = 1 << 30, STEP = 256 << 10, SEPARATOR_LIMIT = 8 };

static bool unpack_xz(struct bytes packed, struct buffer *out)
{
    lzma_stream stream = {.next_in = packed.data, .avail_in = packed.size};
    lzma_ret result = lzma_stream_decoder(&stream, UNPACKED_SIZE_LIMIT, 0);
    while (result == LZMA_OK && out->size < UNPACKED_SIZE_LIMIT) {
        stream.next_out = buffer_room(out, STEP);
        stream.avail_out = STEP;
        result = lzma_code(&stream, LZMA_FINISH);
        out->size += STEP - stream.avail_out;
    }
    lzma_end(&stream);
    return result == LZMA_STREAM_END;
}

static bool unpack_gzip(struct bytes packed, struct buffer *out)
{
    enum { GZIP_HEADER = 16 };
    z_stream stream = {.next_in = (Bytef *)packed.data, .avail_in = (uInt)packed.size};
    int result = inflateInit2(&stream, MAX_WBITS + GZIP_HEADER);
    while (result == Z_OK && out->size < UNPACKED_SIZE_LIMIT) {
        stream.next_out = buffer_room(out, STEP);
        stream.avail_out = STEP;
        result = inflate(&stream, Z_NO_FLUSH);
        out->size += STEP - stream.avail_out;
    }
    inflateEnd(&stream);
    return result == Z_STREAM_END;
}

static bool unpack_zstd(struct bytes packed, struct buffer *out)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    ZSTD_inBuffer input = {packed.data, packed.size, 0};
    size_t wanted = 1;
    for (bool is_moving = stream; is_moving && wanted && out->size < UNPACKED_SIZE_LIMIT;) {
        ZSTD_outBuffer output = {buffer_room(out, STEP), STEP, 0};
        wanted = ZSTD_decompressStream(stream, &output, &input);
        out->size += output.pos;
        is_moving = !ZSTD_isError(wanted) && (output.pos || input.pos < input.size);
    }
    ZSTD_freeDStream(stream);
    return !wanted;
}

static const struct packing {
    const char *suffix;
    bool (*unpack)(struct bytes packed, struct buffer *out);
} packings[] = {{".xz", unpack_xz}, {".zst", unpack_zstd}, {".gz", unpack_gzip}};

static const struct packing *packing_of(const char *path)
{
    const char *suffix = strrchr(path, '.');
    FOR_EACH_IN_ARRAY (packing, packings)
        if (suffix && suffix - path >= 3 && text_starts_with(suffix - 3, ".ko") &&
            text_equal(suffix, packing->suffix))
            return packing;
    return NULL;
}

bool driver_file_is_packed(const char *path)
{
    return packing_of(path);
}

struct error *driver_file_unpack(const char *path, struct image **out)
{
    SCOPED(file_view) struct file_view file = {0};
    SCOPED(buffer) struct buffer unpacked = {0};
    TRY(file_view_open(path, &file));
    if (!packing_of(path)->unpack(file.bytes, &unpacked))
        return error_new("damaged: it cannot be decompressed");
    TRY(image_from_memory(path, &unpacked, out));
    (*out)->stamp = file_stamp(path);
    return NULL;
}

void driver_file_names(const char *loaded_name, string_list *names)
{
    SCOPED(string_list) string_list spellings = {0};
    string_list_add(&spellings, loaded_name);
    for (const char *at = loaded_name;
         (at = strchr(at, '_')) && spellings.count < 1U << SEPARATOR_LIMIT; at++) {
        for (size_t index = 0, count = spellings.count; index < count; index++) {
            char *spelling = xstrdup(spellings.items[index]);
            spelling[at - loaded_name] = '-';
            string_list_take(&spellings, spelling);
        }
    }
    string_list_add_all(names, &spellings);
    FOR_EACH (spelling, &spellings)
        FOR_EACH_IN_ARRAY (packing, packings)
            string_list_take(names, xasprintf("%s%s", *spelling, packing->suffix));
}
