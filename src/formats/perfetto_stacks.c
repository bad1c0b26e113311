/* Interned callstacks, with the frames, mappings and texts that they are the first to need. */
#include "formats/perfetto_trace.h"

enum {
    INTERNED_FUNCTION_NAME = 5,
    INTERNED_FRAME = 6,
    INTERNED_CALLSTACK = 7,
    INTERNED_BUILD_ID = 16,
    INTERNED_MAPPING_PATH = 17,
    INTERNED_SOURCE_PATH = 18,
    INTERNED_MAPPING = 19,
};

enum { INTERNED_ID = 1, INTERNED_BYTES = 2, CALLSTACK_FRAME = 2 };
enum { MAPPING_BUILD_ID = 2, MAPPING_PATH_PART = 7 };
enum { FRAME_FUNCTION = 2, FRAME_MAPPING, FRAME_ADDRESS, FRAME_SOURCE_PATH, FRAME_LINE };

static size_t begin_entry(struct buffer *out, uint32_t field, uint64_t id)
{
    size_t begun = protobuf_begin(out, field);
    protobuf_put_number(out, INTERNED_ID, id);
    return begun;
}

static uint64_t intern_text(struct buffer *out, uint32_t field, struct string_table *table,
                            const char *text)
{
    size_t known = table->texts.count;
    uint64_t id = string_table_id(table, text);
    if (id > known) {
        size_t begun = begin_entry(out, field, id);
        protobuf_put_text(out, INTERNED_BYTES, text);
        protobuf_end(out, begun);
    }
    return id;
}

/* Perfetto wants the bytes of a build id. Other kinds of identity mean nothing to it. */
static void intern_build_id(struct buffer *out, uint64_t id, const char *hex)
{
    size_t begun = begin_entry(out, INTERNED_BUILD_ID, id);
    size_t bytes = protobuf_begin(out, INTERNED_BYTES);
    if (!hex[strspn(hex, "0123456789abcdef")])
        for (; hex[0] && hex[1]; hex += 2)
            buffer_u8(out, (uint8_t)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16));
    protobuf_end(out, bytes);
    protobuf_end(out, begun);
}

/* Older versions drop a stack if one of its frames has no mapping, so module 0 has one too. */
static uint64_t intern_mapping(struct perfetto_trace *trace, uint32_t row)
{
    uint64_t id = (uint64_t)row + 1;
    if (map_get(&trace->mappings, id))
        return id;
    map_put(&trace->mappings, id, true);
    const struct profile_module *module = &trace->view->profile->modules.items[row];
    struct buffer *out = &trace->packet;
    SCOPED(string_list) string_list parts = {0};
    string_list_split(&parts, !row ? "[none]" : *module->path ? module->path : module->name, "/");
    FOR_EACH (part, &parts)
        intern_text(out, INTERNED_MAPPING_PATH, &trace->mapping_paths, *part);
    intern_build_id(out, id, row ? module->identity : "");
    size_t begun = begin_entry(out, INTERNED_MAPPING, id);
    protobuf_put_number(out, MAPPING_BUILD_ID, id);
    FOR_EACH (part, &parts)
        protobuf_put_number(out, MAPPING_PATH_PART, string_table_id(&trace->mapping_paths, *part));
    protobuf_end(out, begun);
    return id;
}

static uint64_t intern_frame(struct perfetto_trace *trace, const struct shown_frame *shown)
{
    uint64_t key = (uint64_t)shown->location << 32 | shown->frame,
             id = map_get(&trace->frames, key);
    if (id)
        return id;
    id = trace->frames.count + 1;
    map_put(&trace->frames, key, id);
    const struct profile *profile = trace->view->profile;
    const struct profile_frame *frame = &profile->frames.items[shown->frame];
    const struct profile_location *location = &profile->locations.items[shown->location];
    struct buffer *out = &trace->packet;
    uint64_t mapping = intern_mapping(trace, location->module);
    uint64_t name = intern_text(out, INTERNED_FUNCTION_NAME, &trace->function_names,
                                profile->functions.items[frame->function].name);
    uint64_t path = intern_text(out, INTERNED_SOURCE_PATH, &trace->source_paths,
                                frame->file ? profile->files.items[frame->file].path : "");
    size_t begun = begin_entry(out, INTERNED_FRAME, id);
    protobuf_put_number(out, FRAME_FUNCTION, name);
    protobuf_put_number(out, FRAME_MAPPING, mapping);
    protobuf_put_number(out, FRAME_ADDRESS, location->address);
    if (path) {
        protobuf_put_number(out, FRAME_SOURCE_PATH, path);
        protobuf_put_number(out, FRAME_LINE, frame->line);
    }
    protobuf_end(out, begun);
    return id;
}

uint64_t perfetto_stack(struct perfetto_trace *trace, uint32_t stack)
{
    if (!stack || map_get(&trace->stacks, stack))
        return stack;
    map_put(&trace->stacks, stack, true);
    SCOPED(vector) shown_frame_list frames = {0};
    view_list_frames(trace->view, stack, &frames);
    FOR_EACH (frame, &frames)
        intern_frame(trace, frame);
    size_t begun = begin_entry(&trace->packet, INTERNED_CALLSTACK, stack);
    FOR_EACH (frame, &frames)
        protobuf_put_number(&trace->packet, CALLSTACK_FRAME, intern_frame(trace, frame));
    protobuf_end(&trace->packet, begun);
    perfetto_emit(trace, PACKET_INTERNED_DATA, 0);
    return stack;
}
