#include "stream/records.h"

void module_info_encode(struct buffer *out, const struct module_info *module)
{
    buffer_varint(out, module->kind);
    buffer_varint(out, module->arch);
    buffer_string(out, module->path);
    buffer_varint(out, module->identity.kind);
    buffer_blob(out, identity_bytes(&module->identity));
    buffer_varint(out, module->segments.count);
    FOR_EACH (segment, &module->segments) {
        buffer_varint(out, segment->file_offset);
        buffer_varint(out, segment->elf_addr);
        buffer_varint(out, segment->size);
    }
    buffer_varint(out, module->anchors.count);
    FOR_EACH (anchor, &module->anchors) {
        buffer_string(out, anchor->name);
        buffer_varint(out, anchor->runtime_addr);
    }
}

void module_info_decode(struct reader *body, struct module_info *module)
{
    *module = (struct module_info){0};
    module->kind = reader_varint32(body);
    module->arch = reader_varint32(body);
    module->path = reader_string(body);
    uint64_t identity_kind = reader_varint(body);
    module->identity = identity_make(identity_kind, reader_blob(body));
    vector_resize(&module->segments, reader_count(body));
    FOR_EACH (segment, &module->segments) {
        segment->file_offset = reader_varint(body);
        segment->elf_addr = reader_varint(body);
        segment->size = reader_varint(body);
    }
    vector_resize(&module->anchors, reader_count(body));
    FOR_EACH (anchor, &module->anchors) {
        anchor->name = reader_string(body);
        anchor->runtime_addr = reader_varint(body);
    }
}

void module_info_copy(struct module_info *copy, const struct module_info *module)
{
    SCOPED(buffer) struct buffer encoded = {0};
    module_info_encode(&encoded, module);
    struct reader reader = reader_of(buffer_bytes(&encoded));
    module_info_decode(&reader, copy);
}

void module_info_cleanup(struct module_info *module)
{
    FOR_EACH (anchor, &module->anchors)
        free(anchor->name);
    free(module->anchors.items);
    free(module->segments.items);
    free(module->path);
    *module = (struct module_info){0};
}

void run_end_encode(struct buffer *out, const struct run_end *end)
{
    buffer_varint(out, end->reason);
    buffer_varint(out, end->exit_kind);
    buffer_varint(out, end->exit_value);
}

struct run_end run_end_decode(struct reader *body)
{
    struct run_end end;
    end.reason = reader_varint32(body);
    end.exit_kind = reader_varint32(body);
    end.exit_value = reader_varint32(body);
    return end;
}

int run_end_status(const struct run_end *end)
{
    return (int)(end->exit_kind == EXIT_SIGNAL ? 128 + end->exit_value : end->exit_value);
}
