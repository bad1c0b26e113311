/* The mappings, locations and functions of a pprof export, numbered from 1 as stacks reach them. */
#pragma once

#include "formats/protobuf_strings.h"
#include "query/view.h"

/* A result keeps no run-time addresses, so each binary lies at the addresses it was linked for. */
struct pprof_mapping {
    uint32_t module;
    uint64_t start, file_offset, last_address;
};

struct pprof_code {
    const struct view *view;
    struct string_table *strings;
    VECTOR(struct pprof_mapping) mappings;
    struct map mapping_ids, location_ids, function_ids;
    struct buffer locations, functions; /* as fields of the profile */
};

void pprof_code_open(struct pprof_code *code, const struct view *view,
                     struct string_table *strings);
/* Replaces the list by the locations that the view shows of a stack, the innermost first. */
void pprof_code_list_stack(struct pprof_code *code, uint32_t stack, u64_vector *locations);
void pprof_code_write(struct pprof_code *code, struct buffer *out);
void pprof_code_cleanup(struct pprof_code *code);
