/*
 * The files that the target has mapped. Programs get replaced and containers exit, so each file
 * is opened and identified when it is first seen, and a bounded set of them stays open.
 */
#pragma once

#include "collector/procfs.h"
#include "stream/encoder.h"

struct catalog;

/* How many files a catalog may hold open under this limit. */
size_t catalog_descriptor_share(uint64_t limit);
struct catalog *catalog_new(struct encoder *encoder);
void catalog_free(struct catalog *catalog);

/* The encoder's module for this mapping. */
uint32_t catalog_module(struct catalog *catalog, const struct mapped_file *file);
/* Where the module starts in the mapped file: past 0 for a library inside an APK. */
uint64_t catalog_module_start(const struct catalog *catalog, uint32_t module);
/* Hashes a little of a file that has no build id. Returns whether there may be more to do. */
bool catalog_work(struct catalog *catalog);

/* Bytes to send: from a descriptor that the caller closes, or else from memory. */
struct file_source {
    int fd;
    const uint8_t *memory;
    uint64_t size;
    uint64_t start; /* if not 0, only `size` bytes from here are meant */
};

MUST_USE struct error *catalog_open(struct catalog *catalog, uint32_t module,
                                    struct file_source *out);
/* An ELF file with that build id (if one is given), as the module's process sees the path. */
bool catalog_open_beside(struct catalog *catalog, uint32_t module, const char *path,
                         const struct identity *build_id, struct file_source *out);
