/* One ELF file, checked for damage, and what it has to offer. Not for use by two threads. */
#pragma once

#include "os/file.h"
#include "stream/records.h"

#include <gelf.h>

/* Stored in module tables: never renumber. */
enum image_content {
    HAS_CODE = 1 << 0,
    HAS_EH_FRAME = 1 << 1,
    HAS_DEBUG_FRAME = 1 << 2,
    HAS_EXIDX = 1 << 3,
    HAS_DYNAMIC_SYMBOLS = 1 << 4,
    HAS_SYMBOLS = 1 << 5,
    HAS_MINI_DEBUG = 1 << 6,
    HAS_DWARF = 1 << 7,
};

struct section {
    uint64_t elf_addr;
    struct bytes bytes;
};

struct image {
    char *path;
    Elf *elf;
    int fd;
    uint64_t stamp; /* of the file, when it was opened */
    VECTOR(void *) allocations;
    VECTOR(struct file_view) views;
    struct bytes bytes;
    const struct arch *arch; /* NULL for a CPU that Sonde does not know */
    uint64_t entry_addr;
    bool is_relocatable;
    bool is_damaged; /* some or all of its sections lie past its end; the rest can be used */
    struct identity build_id;
    unsigned contents;
    segment_list segments; /* the executable ones */
    const char *debug_link;
    uint32_t debug_link_crc;
    struct image *shared_debug; /* what dwz moved out of it; owned */
    bool is_foreign; /* from a target or an archive: the paths in it are not to be trusted */
};

/* The error is a verdict on the file, such as "not found". */
MUST_USE struct error *image_open(const char *path, struct image **out);
/* Takes over the buffer's contents. */
MUST_USE struct error *image_from_memory(const char *name, struct buffer *bytes,
                                         struct image **out);
/* The image stays usable. A run can reach more modules than a process may hold open. */
void image_release_descriptor(struct image *image);
void image_close(struct image *image);
DEFINE_CLEANUP(image, struct image *, image_close)

/* The file's identity of that kind. */
struct identity image_identity(const struct image *image, enum identity_kind kind);

/* Visits the section after `scn`, or the first for NULL. */
Elf_Scn *image_next_section(const struct image *image, Elf_Scn *scn, GElf_Shdr *header,
                            const char **name);
/* Decompressed. Empty if the section is absent or has no contents. */
struct section image_section(struct image *image, const char *wanted);
struct section image_section_data(struct image *image, Elf_Scn *scn);
/* A compressed section then looks as if it had never been. The bytes must outlive the image. */
void image_replace_section(Elf_Scn *scn, struct bytes expanded);
/* The first segment of that type, which files without section headers still have. */
struct section image_segment(const struct image *image, uint32_t type);
/* From this address to the end of what the file has there. */
struct bytes image_bytes_at(const struct image *image, uint64_t elf_addr);

/* The address of a file offset; false if no segment holds it. */
bool segments_translate(const segment_list *segments, uint64_t file_offset, uint64_t *elf_addr);
