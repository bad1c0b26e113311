#include "profile/builder.h"

void builder_open(struct builder *builder)
{
    struct profile *profile = profile_new();
    *builder = (struct builder){.profile = profile};
    const char *none = profile_text(profile, "");
    vector_push(&profile->modules,
                (struct profile_module){.name = none, .path = none, .identity = none});
    vector_push(&profile->files, (struct profile_file){.path = none, .found_path = none});
    vector_push(&profile->functions, (struct profile_function){profile_text(profile, "[no stack]"),
                                                               .kind = FUNCTION_MARKER});
    vector_resize(&profile->frames, 1);
    vector_resize(&profile->locations, 1);
    vector_resize(&profile->stacks, 1);
}

void builder_cleanup(struct builder *builder)
{
    profile_cleanup(&builder->profile);
    hash_index_cleanup(&builder->files);
    hash_index_cleanup(&builder->functions);
    hash_index_cleanup(&builder->frames);
    hash_index_cleanup(&builder->locations);
    hash_index_cleanup(&builder->stacks);
}

/* Gives the id of the first row for which `same` holds of `old`, adding the row if there is none.
 */
#define INTERN(table, row, hash, same)                                                             \
    ({                                                                                             \
        uint64_t hash_ = (hash);                                                                   \
        size_t id_ = builder->profile->table.count;                                                \
        FOR_EACH_MATCH (match, &builder->table, hash_) {                                           \
            const __typeof__(row) *old = &builder->profile->table.items[match.id];                 \
            if (same) {                                                                            \
                id_ = match.id;                                                                    \
                break;                                                                             \
            }                                                                                      \
        }                                                                                          \
        if (id_ == builder->profile->table.count) {                                                \
            hash_index_add(&builder->table, hash_, id_);                                           \
            vector_push(&builder->profile->table, row);                                            \
        }                                                                                          \
        (uint32_t) id_;                                                                            \
    })

uint32_t builder_module(struct builder *builder, struct profile_module module)
{
    struct profile *profile = builder->profile;
    module.name = profile_text(profile, module.name);
    module.path = profile_text(profile, module.path);
    module.identity = profile_text(profile, module.identity);
    vector_push(&profile->modules, module);
    return (uint32_t)profile->modules.count - 1;
}

uint32_t builder_file(struct builder *builder, struct profile_file file)
{
    struct profile *profile = builder->profile;
    size_t count = profile->files.count;
    file.path = profile_text(profile, file.path);
    file.found_path = profile_text(profile, file.found_path);
    uint32_t id = INTERN(files, file, hash_pair(file.module, (uintptr_t)file.path),
                         old->module == file.module && old->path == file.path);
    if (id == count) {
        profile->files.items[id].checksum = profile_blob(profile, file.checksum);
        profile->files.items[id].packed_text = profile_blob(profile, file.packed_text);
    }
    return id;
}

uint32_t builder_function(struct builder *builder, struct profile_function function)
{
    function.name = profile_text(builder->profile, function.name);
    uint32_t id =
        INTERN(functions, function, hash_pair(function.module, (uintptr_t)function.name),
               old->module == function.module && old->name == function.name &&
                   old->file == function.file &&
                   (function.file ? old->line == function.line : old->address == function.address));
    uint64_t *address = &builder->profile->functions.items[id].address;
    /* A part that was split off as cold comes before the function itself. */
    *address = MAX(*address, function.address);
    return id;
}

uint32_t builder_frame(struct builder *builder, struct profile_frame frame)
{
    return INTERN(frames, frame, hash_bytes((struct bytes){(const uint8_t *)&frame, sizeof frame}),
                  memcmp(old, &frame, sizeof frame) == 0);
}

uint32_t builder_location(struct builder *builder, uint32_t module, uint64_t offset)
{
    struct profile_location location = {.module = module, .offset = offset, .address = offset};
    return INTERN(locations, location, hash_pair(module, offset),
                  old->module == module && old->offset == offset);
}

uint32_t builder_stack(struct builder *builder, uint32_t caller, uint32_t location)
{
    struct profile_stack stack = {caller, location};
    /* Most calls are first seen right after their caller. They are found there, and not indexed. */
    size_t next = (size_t)caller + 1;
    if (next == builder->profile->stacks.count)
        vector_push(&builder->profile->stacks, stack);
    if (memcmp(&builder->profile->stacks.items[next], &stack, sizeof stack) == 0)
        return (uint32_t)next;
    return INTERN(stacks, stack, hash_pair(caller, location),
                  old->caller == caller && old->location == location);
}

uint32_t builder_marker_stack(struct builder *builder, const char *name)
{
    uint32_t function =
        builder_function(builder, (struct profile_function){name, .kind = FUNCTION_MARKER});
    uint32_t location = builder_location(builder, 0, function);
    struct profile_location *row = &builder->profile->locations.items[location];
    row->frame = builder_frame(builder, (struct profile_frame){.function = function});
    row->address = 0;
    return builder_stack(builder, 0, location);
}
