#include "collector/elf_probe.h"

#include <elf.h>
#include <unistd.h>

enum { PROBE_READ_LIMIT = 64 << 10 };

static struct bytes read_at(int fd, uint64_t offset, uint64_t size, struct buffer *storage)
{
    size_t wanted = (size_t)MIN(size, PROBE_READ_LIMIT);
    ssize_t got = pread(fd, buffer_room(storage, wanted), wanted, (off_t)offset);
    return (struct bytes){storage->data, got > 0 ? (size_t)got : 0};
}

struct identity elf_notes_build_id(struct bytes notes)
{
    struct reader reader = reader_of(notes);
    while (reader.left) {
        uint32_t name_size = reader_u32(&reader), size = reader_u32(&reader);
        uint32_t type = reader_u32(&reader);
        struct bytes name = reader_bytes(&reader, name_size);
        reader_bytes(&reader, -name_size & 3);
        struct bytes description = reader_bytes(&reader, size);
        if (type == NT_GNU_BUILD_ID && bytes_equal(name, (struct bytes){(const uint8_t *)"GNU", 4}))
            return identity_make(IDENTITY_BUILD_ID, description);
        reader_bytes(&reader, -size & 3);
    }
    return (struct identity){0};
}

static void probe_segment(int fd, uint64_t file_offset, struct reader *header, size_t word_size,
                          struct module_info *module)
{
    uint32_t type = reader_u32(header);
    uint32_t flags = word_size == 8 ? reader_u32(header) : 0;
    struct segment segment = {.file_offset = reader_uint(header, word_size)};
    segment.elf_addr = reader_uint(header, word_size);
    reader_bytes(header, word_size); /* p_paddr */
    segment.size = reader_uint(header, word_size);
    reader_bytes(header, word_size); /* p_memsz */
    flags |= word_size == 4 ? reader_u32(header) : 0;
    reader_bytes(header, word_size); /* p_align */
    if (header->failed)
        return;
    if (type == PT_LOAD && flags & PF_X)
        vector_push(&module->segments, segment);
    if (type == PT_NOTE && !module->identity.kind) {
        SCOPED(buffer) struct buffer storage = {0};
        module->identity = elf_notes_build_id(
            read_at(fd, file_offset + segment.file_offset, segment.size, &storage));
    }
}

bool elf_probe(int fd, uint64_t file_offset, struct module_info *module)
{
    SCOPED(buffer) struct buffer storage = {0};
    struct reader header = reader_of(read_at(fd, file_offset, sizeof(Elf64_Ehdr), &storage));
    struct bytes ident = reader_bytes(&header, EI_NIDENT);
    if (header.failed || memcmp(ident.data, ELFMAG, SELFMAG) != 0 ||
        ident.data[EI_DATA] != ELFDATA2LSB)
        return false;
    size_t word_size = ident.data[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    reader_u16(&header); /* e_type */
    const struct arch *arch = arch_by_elf(reader_u16(&header), word_size);
    reader_bytes(&header, 4 + word_size); /* e_version, e_entry */
    uint64_t table_offset = reader_uint(&header, word_size);
    reader_bytes(&header, word_size + 6); /* e_shoff, e_flags, e_ehsize */
    uint64_t table_size = reader_u16(&header);
    table_size *= reader_u16(&header);
    module->arch = arch ? arch->id : ARCH_UNKNOWN;
    struct reader table = reader_of(read_at(fd, file_offset + table_offset, table_size, &storage));
    while (table.left)
        probe_segment(fd, file_offset, &table, word_size, module);
    return !header.failed;
}
