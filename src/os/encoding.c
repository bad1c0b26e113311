#include "os/encoding.h"

#include <iconv.h>

/* Without a mark, UTF-16 shows in the zero half of its first character. */
static const char *utf16_kind(struct bytes bytes)
{
    if (bytes.size < 2)
        return NULL;
    uint8_t first = bytes.data[0], second = bytes.data[1];
    if ((first == 0xff && second == 0xfe) || (first && !second))
        return "UTF-16LE";
    return (first == 0xfe && second == 0xff) || (!first && second) ? "UTF-16BE" : NULL;
}

static bool convert(const char *encoding, struct bytes bytes, struct buffer *out)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    size_t room = 2 * bytes.size;
    char *from = (char *)bytes.data, *to = (char *)buffer_room(out, room);
    bool is_whole = iconv(converter, &from, &bytes.size, &to, &room) != SIZE_MAX;
    out->size = (size_t)((uint8_t *)to - out->data);
    iconv_close(converter);
    return is_whole;
}

char *text_decode(struct bytes bytes)
{
    SCOPED(buffer) struct buffer converted = {0}, text = {0};
    const char *encoding = utf16_kind(bytes);
    if (encoding && !convert(encoding, bytes, &converted))
        return NULL;
    if (encoding)
        bytes = buffer_bytes(&converted);
    for (size_t at = bytes.size >= 3 && memcmp(bytes.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
         at < bytes.size; at++) {
        uint8_t byte = bytes.data[at];
        if (!byte)
            return NULL;
        if (byte != '\n' || !at || bytes.data[at - 1] != '\r')
            buffer_u8(&text, byte == '\r' ? '\n' : byte);
    }
    return buffer_take_text(&text);
}
