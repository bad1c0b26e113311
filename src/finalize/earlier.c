#include "finalize/earlier.h"

#include "base/text.h"

static uint64_t module_key(const struct profile_module *module)
{
    return hash_pair(hash_bytes(bytes_of_text(module->path)),
                     hash_bytes(bytes_of_text(module->identity)));
}

static uint64_t file_key(uint32_t module, const char *path)
{
    return hash_pair(module, hash_bytes(bytes_of_text(path)));
}

void earlier_open(struct earlier *earlier, const struct profile *profile)
{
    *earlier = (struct earlier){.profile = profile};
    if (!profile)
        return;
    /* A driver that was loaded twice has two rows. Both go by the first. */
    for (size_t row = profile->modules.count; --row;)
        map_put(&earlier->modules, module_key(&profile->modules.items[row]), row);
    FOR_EACH (location, &profile->locations)
        map_put_pointer(
            &earlier->locations,
            hash_pair(earlier_module(earlier, &profile->modules.items[location->module]),
                      location->offset),
            location);
    FOR_EACH (file, &profile->files)
        map_put_pointer(&earlier->files, file_key(file->module, file->path), file);
}

void earlier_cleanup(struct earlier *earlier)
{
    map_cleanup(&earlier->modules);
    map_cleanup(&earlier->locations);
    map_cleanup(&earlier->files);
    buffer_cleanup(&earlier->code);
}

uint32_t earlier_module(const struct earlier *earlier, const struct profile_module *module)
{
    return (uint32_t)map_get(&earlier->modules, module_key(module));
}

const struct profile_location *earlier_location(const struct earlier *earlier, uint32_t module,
                                                uint64_t offset)
{
    const struct profile_location *location =
        module ? map_get_pointer(&earlier->locations, hash_pair(module, offset)) : NULL;
    return location && location->offset == offset ? location : NULL;
}

const struct profile_file *earlier_file(const struct earlier *earlier, uint32_t module,
                                        const char *path)
{
    const struct profile_file *file =
        module ? map_get_pointer(&earlier->files, file_key(module, path)) : NULL;
    return file && text_equal(file->path, path) ? file : NULL;
}

struct bytes earlier_code(struct earlier *earlier, const struct profile_routine *routine)
{
    if (!earlier->has_unpacked_code)
        profile_unpack(earlier->profile->packed_code, &earlier->code);
    earlier->has_unpacked_code = true;
    struct reader reader = reader_at(buffer_bytes(&earlier->code), routine->code_offset);
    return reader_bytes(&reader, routine->size);
}

uint32_t earlier_copy_file(const struct earlier *earlier, uint32_t file, struct builder *builder,
                           uint32_t module)
{
    const struct profile_file *old = &earlier->profile->files.items[file];
    /* The earlier profile may be a stranger's, and so may the paths in it. */
    return file ? builder_file(builder, (struct profile_file){.module = module,
                                                              .path = old->path,
                                                              .checksum = old->checksum,
                                                              .is_foreign = true})
                : 0;
}

uint32_t earlier_copy_frame(const struct earlier *earlier, uint32_t frame, struct builder *builder,
                            uint32_t module)
{
    SCOPED(vector) u32_vector chain = {0};
    for (; frame; frame = earlier->profile->frames.items[frame].caller)
        vector_push(&chain, frame);
    uint32_t copy = 0;
    while (chain.count) {
        struct profile_frame row = earlier->profile->frames.items[chain.items[--chain.count]];
        struct profile_function function = earlier->profile->functions.items[row.function];
        function.module = module;
        function.file = earlier_copy_file(earlier, function.file, builder, module);
        row.caller = copy;
        row.function = builder_function(builder, function);
        row.file = earlier_copy_file(earlier, row.file, builder, module);
        copy = builder_frame(builder, row);
    }
    return copy;
}
