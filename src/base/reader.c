#include "base/reader.h"

uint32_t reader_varint32(struct reader *reader)
{
    uint64_t value = reader_varint(reader);
    if (value <= UINT32_MAX)
        return (uint32_t)value;
    reader_fail(reader);
    return 0;
}

size_t reader_count(struct reader *reader)
{
    uint64_t count = reader_varint(reader);
    if (count <= reader->left)
        return (size_t)count;
    reader_fail(reader);
    return 0;
}

struct bytes reader_blob(struct reader *reader)
{
    return reader_bytes(reader, reader_varint(reader));
}

char *reader_string(struct reader *reader)
{
    struct bytes blob = reader_blob(reader);
    return xstrndup((const char *)blob.data, blob.size);
}

const char *reader_c_string(struct reader *reader)
{
    const uint8_t *end = reader->left ? memchr(reader->next, 0, reader->left) : NULL;
    if (!end) {
        reader_fail(reader);
        return "";
    }
    const char *text = (const char *)reader->next;
    reader_bytes(reader, (size_t)(end - reader->next) + 1);
    return text;
}

struct reader reader_at(struct bytes bytes, uint64_t offset)
{
    struct reader reader = reader_of(bytes);
    reader_bytes(&reader, offset);
    return reader;
}

struct error *reader_check(const struct reader *reader, const char *what)
{
    return reader->failed ? error_new("malformed %s", what) : NULL;
}
