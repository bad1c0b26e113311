#include "formats/pprof_code.h"

#include "formats/pprof_fields.h"
#include "formats/protobuf.h"

enum { PAGE_MASK = 4095 };

static uint64_t mapping_id(struct pprof_code *code, uint32_t module)
{
    if (module && !map_get(&code->mapping_ids, module)) {
        vector_push(&code->mappings, (struct pprof_mapping){.module = module});
        map_put(&code->mapping_ids, module, code->mappings.count);
    }
    return map_get(&code->mapping_ids, module);
}

/* The program of the heaviest tally's process, or 0. The kernel cuts the names of processes. */
static uint32_t main_module(const struct view *view)
{
    const struct profile *profile = view->profile;
    const struct tally *heaviest = NULL;
    FOR_EACH (tally, &view->tallies)
        if (!heaviest ||
            view_cost(view, tally)[view->weight] > view_cost(view, heaviest)[view->weight])
            heaviest = tally;
    if (!heaviest)
        return 0;
    const char *name =
        profile->processes.items[profile->threads.items[heaviest->thread].process].name;
    for (uint32_t module = 1; *name && module < profile->modules.count; module++)
        if (text_starts_with(profile->modules.items[module].name, name))
            return module;
    return 0;
}

void pprof_code_open(struct pprof_code *code, const struct view *view, struct string_table *strings)
{
    *code = (struct pprof_code){.view = view, .strings = strings};
    mapping_id(code, main_module(view)); /* pprof takes the first mapping for the program */
}

/* A line has no file of its own there, so a function is stated once for each file of its lines. */
static uint64_t function_id(struct pprof_code *code, const struct profile_frame *frame)
{
    const struct profile *profile = code->view->profile;
    const struct profile_function *function = &profile->functions.items[frame->function];
    uint32_t file = frame->file ? frame->file : function->file;
    uint64_t key = (uint64_t)frame->function << 32 | file, id = map_get(&code->function_ids, key);
    if (id)
        return id;
    id = code->function_ids.count + 1;
    map_put(&code->function_ids, key, id);
    struct buffer *out = &code->functions;
    size_t begun = protobuf_begin(out, PPROF_FUNCTION);
    protobuf_put_number(out, PPROF_ID, id);
    /* With a system name too, pprof would shorten this one and so merge overloads. */
    protobuf_put_number(out, PPROF_FUNCTION_NAME, string_table_id(code->strings, function->name));
    if (file)
        protobuf_put_number(out, PPROF_FUNCTION_FILE,
                            string_table_id(code->strings, profile->files.items[file].path));
    if (file == function->file)
        protobuf_put_number(out, PPROF_FUNCTION_LINE, function->line);
    protobuf_end(out, begun);
    return id;
}

static uint64_t map_location(struct pprof_code *code, const struct profile_location *location)
{
    uint64_t id = mapping_id(code, location->module);
    if (!id || !location->address)
        return id;
    struct pprof_mapping *mapping = &code->mappings.items[id - 1];
    /* Readers find the file's offset as address - start + file_offset. */
    uint64_t shared = MIN(location->address, location->offset);
    if (!mapping->last_address || location->address < mapping->start) {
        mapping->start = location->address - shared;
        mapping->file_offset = location->offset - shared;
    }
    mapping->last_address = MAX(mapping->last_address, location->address);
    return id;
}

static uint64_t location_id(struct pprof_code *code, uint32_t row, uint32_t frame)
{
    const struct profile *profile = code->view->profile;
    uint64_t id = map_get(&code->location_ids, row);
    if (id)
        return id;
    id = code->location_ids.count + 1;
    map_put(&code->location_ids, row, id);
    const struct profile_location *location = &profile->locations.items[row];
    struct buffer *out = &code->locations;
    size_t begun = protobuf_begin(out, PPROF_LOCATION);
    protobuf_put_number(out, PPROF_ID, id);
    protobuf_put_number(out, PPROF_LOCATION_MAPPING, map_location(code, location));
    protobuf_put_number(out, PPROF_LOCATION_ADDRESS, location->address);
    for (; frame; frame = profile->frames.items[frame].caller) {
        size_t line = protobuf_begin(out, PPROF_LOCATION_LINE);
        protobuf_put_number(out, PPROF_LINE_FUNCTION,
                            function_id(code, &profile->frames.items[frame]));
        protobuf_put_number(out, PPROF_LINE_NUMBER, profile->frames.items[frame].line);
        protobuf_end(out, line);
    }
    protobuf_end(out, begun);
    return id;
}

void pprof_code_list_stack(struct pprof_code *code, uint32_t stack, u64_vector *locations)
{
    const struct profile_stack *stacks = code->view->profile->stacks.items;
    for (locations->count = 0; stack; stack = stacks[stack].caller) {
        uint32_t frame = view_frame(code->view, stack);
        if (frame)
            vector_push(locations, location_id(code, stacks[stack].location, frame));
    }
}

void pprof_code_write(struct pprof_code *code, struct buffer *out)
{
    FOR_EACH (mapping, &code->mappings) {
        const struct profile_module *module = &code->view->profile->modules.items[mapping->module];
        size_t begun = protobuf_begin(out, PPROF_MAPPING);
        protobuf_put_number(out, PPROF_ID, mapping_id(code, mapping->module));
        protobuf_put_number(out, PPROF_MAPPING_START, mapping->start);
        protobuf_put_number(out, PPROF_MAPPING_LIMIT,
                            MIN(mapping->last_address | PAGE_MASK, UINT64_MAX - 1) + 1);
        protobuf_put_number(out, PPROF_MAPPING_OFFSET, mapping->file_offset);
        protobuf_put_number(
            out, PPROF_MAPPING_PATH,
            string_table_id(code->strings, *module->path ? module->path : module->name));
        protobuf_put_number(out, PPROF_MAPPING_BUILD_ID,
                            string_table_id(code->strings, module->identity));
        /* Or pprof names the code again, after whatever file has that path where it runs. */
        protobuf_put_number(out, PPROF_MAPPING_HAS_FUNCTIONS, true);
        for (uint32_t flag = PPROF_MAPPING_HAS_FILES; flag <= PPROF_MAPPING_HAS_INLINES; flag++)
            protobuf_put_number(out, flag, module->symbols == SYMBOLS_DEBUG_INFO);
        protobuf_end(out, begun);
    }
    buffer_append(out, buffer_bytes(&code->locations));
    buffer_append(out, buffer_bytes(&code->functions));
}

void pprof_code_cleanup(struct pprof_code *code)
{
    vector_free(&code->mappings);
    map_cleanup(&code->mapping_ids);
    map_cleanup(&code->location_ids);
    map_cleanup(&code->function_ids);
    buffer_cleanup(&code->locations);
    buffer_cleanup(&code->functions);
}
