#include "stream/code_file.h"

#include "base/text.h"

enum { FIELD_COUNT = sizeof(struct code_piece) / sizeof(uint64_t) };

void code_piece_encode(struct buffer *out, const struct code_piece *piece, struct bytes bytes)
{
    uint64_t fields[FIELD_COUNT];
    memcpy(fields, piece, sizeof fields);
    FOR_EACH_IN_ARRAY (field, fields)
        buffer_varint(out, *field);
    buffer_blob(out, bytes);
}

struct bytes code_piece_decode(struct reader *body, struct code_piece *piece)
{
    uint64_t fields[FIELD_COUNT];
    FOR_EACH_IN_ARRAY (field, fields)
        *field = reader_varint(body);
    memcpy(piece, fields, sizeof fields);
    return reader_blob(body);
}

bool module_may_be_generated(const struct module_info *module)
{
    /* Some runtimes keep their code in a file that exists only in memory. */
    static const char *const prefixes[] = {
        "[anon", "[heap", "/memfd:", "/dev/zero", "/dev/shm/", "/anon_hugepage"};
    FOR_EACH_IN_ARRAY (prefix, prefixes)
        if (text_starts_with(module->path, *prefix))
            return !module->identity.kind && !module->segments.count;
    return false;
}
