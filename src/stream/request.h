/* What the host asks a collector to do. Numbers and flags are all uint64_t, for one codec. */
#pragma once

#include "base/reader.h"
#include "base/text.h"

/* The most that the kernel copies: a record's length must fit 16 bits. */
enum { STACK_SIZE_MAX = 65528 };

struct request {
    char *analysis;
    uint64_t interval_ns;
    uint64_t collects_stacks;
    uint64_t stack_size; /* 0 lets the collector take as much as its rings allow */
    uint64_t filters_stacks;
    uint64_t epoch_ns;
    uint64_t link_timeout_ns;

    string_list arguments;
    string_list environment; /* NAME=VALUE, added to the target's own */
    char *working_directory;
    uint64_t runs_upload;
    uint64_t forwards_io; /* otherwise the program inherits the collector's descriptors */
};

void request_set_defaults(struct request *request);
void request_encode(struct buffer *out, const struct request *request);
MUST_USE struct error *request_decode(struct reader *in, struct request *request);
void request_cleanup(struct request *request);
