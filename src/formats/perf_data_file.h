/* The container of perf.data, in file or pipe mode: its sections, and its records one by one. */
#pragma once

#include "formats/perf_data_abi.h"

struct perf_file {
    bool is_swapped, is_pipe;
    bool is_unfinished; /* the recorder never came back to complete the header */
    bool is_cut;        /* some of what the header promises lies past the end */
    struct bytes whole, attributes, data;
    uint64_t attribute_size;
    struct bytes features[FEATURE_LIMIT];
};

MUST_USE struct error *perf_file_open(struct bytes bytes, struct perf_file *file);
struct perf_reader perf_file_reader(const struct perf_file *file, struct bytes bytes);
/* Reads an offset and a size. What lies past the end of the file is left out. */
struct bytes perf_file_section(struct perf_file *file, struct perf_reader *place);

typedef void perf_record_visitor(void *context, struct perf_record record);

/*
 * Visits the records in the order of the file, decompressed and joined, without the payloads that
 * follow some. *unreadable is how many bytes at the end were no whole record.
 */
MUST_USE struct error *perf_file_walk(const struct perf_file *file, perf_record_visitor *visit,
                                      void *context, uint64_t *unreadable);
