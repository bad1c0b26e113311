/* What an earlier finalization knew, for when its binaries or sources are no longer to be found. */
#pragma once

#include "profile/builder.h"

struct earlier {
    const struct profile *profile; /* may be NULL */
    struct map modules, locations, files;
    struct buffer code;
    bool has_unpacked_code;
};

void earlier_open(struct earlier *earlier, const struct profile *profile);
void earlier_cleanup(struct earlier *earlier);

/* Each gives its row in the earlier profile, or none. */
uint32_t earlier_module(const struct earlier *earlier, const struct profile_module *module);
const struct profile_location *earlier_location(const struct earlier *earlier, uint32_t module,
                                                uint64_t offset);
const struct profile_file *earlier_file(const struct earlier *earlier, uint32_t module,
                                        const char *path);
struct bytes earlier_code(struct earlier *earlier, const struct profile_routine *routine);

/* Both copy a row, and those that it refers to, into `module` of the new profile. */
uint32_t earlier_copy_file(const struct earlier *earlier, uint32_t file, struct builder *builder,
                           uint32_t module);
uint32_t earlier_copy_frame(const struct earlier *earlier, uint32_t frame, struct builder *builder,
                            uint32_t module);
