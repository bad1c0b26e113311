/* The little that the collector needs from an ELF file, read without a library. */
#pragma once

#include "stream/records.h"

/* Fills in the architecture, executable segments and build id. False if it is not ELF. */
bool elf_probe(int fd, uint64_t file_offset, struct module_info *module);
struct identity elf_notes_build_id(struct bytes notes);
