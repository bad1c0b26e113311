#include "stream/module_name.h"

void module_name_encode(struct buffer *out, const struct module_name *name)
{
    buffer_varint(out, name->module);
    buffer_varint(out, name->file_offset);
    buffer_varint(out, name->size);
    buffer_string(out, name->name);
}

struct module_name module_name_decode(struct reader *body)
{
    struct module_name name = {.module = reader_varint32(body)};
    name.file_offset = reader_varint(body);
    name.size = reader_varint(body);
    name.name = reader_string(body);
    return name;
}
