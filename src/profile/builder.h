/* Interns rows into a profile that is being made. */
#pragma once

#include "profile/profile.h"

struct builder {
    struct profile *profile;
    struct hash_index files, functions, frames, locations, stacks;
};

/* Starts a profile that has only the rows that mean "none". */
void builder_open(struct builder *builder);
/* Frees the profile too, unless it was taken. */
void builder_cleanup(struct builder *builder);

uint32_t builder_module(struct builder *builder, struct profile_module module);
uint32_t builder_file(struct builder *builder, struct profile_file file);
/* One with a file is the same wherever it is inlined; one without is known by its address. */
uint32_t builder_function(struct builder *builder, struct profile_function function);
uint32_t builder_frame(struct builder *builder, struct profile_frame frame);
/* Its frame and address are for the caller to fill in. */
uint32_t builder_location(struct builder *builder, uint32_t module, uint64_t offset);
uint32_t builder_stack(struct builder *builder, uint32_t caller, uint32_t location);
/* The root of stacks that are not whole. */
uint32_t builder_marker_stack(struct builder *builder, const char *name);
