#include "image/image.h"

#include "image/driver_files.h"
#include "image/packed_section.h"

#include <elfutils/libdwelf.h>
#include <errno.h>

__attribute__((constructor)) static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

Elf_Scn *image_next_section(const struct image *image, Elf_Scn *scn, GElf_Shdr *header,
                            const char **name)
{
    size_t names_index = 0;
    elf_getshdrstrndx(image->elf, &names_index);
    while ((scn = elf_nextscn(image->elf, scn))) {
        if (gelf_getshdr(scn, header)) {
            *name = elf_strptr(image->elf, names_index, header->sh_name);
            *name = *name ? *name : "";
            break;
        }
    }
    return scn;
}

void image_replace_section(Elf_Scn *scn, struct bytes expanded)
{
    /* Which of the two libdw reads depends on its version. */
    Elf_Data *const forms[] = {elf_getdata(scn, NULL), elf_rawdata(scn, NULL)};
    GElf_Shdr header;
    if (!forms[0] || !forms[1] || !gelf_getshdr(scn, &header))
        return;
    FOR_EACH_IN_ARRAY (form, forms) {
        (*form)->d_buf = (void *)expanded.data;
        (*form)->d_size = expanded.size;
        (*form)->d_type = ELF_T_BYTE;
    }
    header.sh_size = expanded.size;
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    gelf_update_shdr(scn, &header);
}

static void expand(struct image *image, Elf_Scn *scn)
{
    struct packed_section packed;
    uint8_t *expanded =
        packed_section_of(image->elf, scn, &packed) ? packed_section_expand(&packed) : NULL;
    if (!expanded) { /* libelf also reads a section of several zlib streams */
        elf_compress(scn, 0, 0);
        return;
    }
    vector_push(&image->allocations, expanded);
    image_replace_section(scn, (struct bytes){expanded, packed.expanded_size});
}

struct section image_section_data(struct image *image, Elf_Scn *scn)
{
    GElf_Shdr header;
    if (!gelf_getshdr(scn, &header) || header.sh_type == SHT_NOBITS)
        return (struct section){0};
    if (header.sh_flags & SHF_COMPRESSED)
        expand(image, scn);
    const Elf_Data *data = elf_getdata(scn, NULL);
    if (!data || !data->d_buf || !gelf_getshdr(scn, &header) || header.sh_flags & SHF_COMPRESSED)
        return (struct section){0};
    return (struct section){header.sh_addr, {data->d_buf, data->d_size}};
}

/* ".zdebug_x" is an older spelling of a compressed ".debug_x". */
static bool section_is_named(const char *name, const char *wanted)
{
    return text_equal(name, wanted) ||
           (text_starts_with(name, ".zdebug_") && text_equal(name + 2, wanted + 1));
}

struct section image_section(struct image *image, const char *wanted)
{
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *scn = NULL; (scn = image_next_section(image, scn, &header, &name));) {
        if (!section_is_named(name, wanted))
            continue;
        if (text_starts_with(name, ".zdebug_"))
            elf_compress_gnu(scn, 0, 0);
        return image_section_data(image, scn);
    }
    return (struct section){0};
}

static bool next_segment(const struct image *image, size_t *index, GElf_Phdr *header)
{
    size_t count = 0;
    elf_getphdrnum(image->elf, &count);
    return *index < count && gelf_getphdr(image->elf, (int)(*index)++, header);
}

static struct bytes file_part(const struct image *image, uint64_t offset, uint64_t size)
{
    struct reader reader = reader_at(image->bytes, offset);
    return reader_bytes(&reader, size);
}

struct section image_segment(const struct image *image, uint32_t type)
{
    GElf_Phdr header;
    for (size_t index = 0; next_segment(image, &index, &header);)
        if (header.p_type == type)
            return (struct section){header.p_vaddr,
                                    file_part(image, header.p_offset, header.p_filesz)};
    return (struct section){0};
}

struct bytes image_bytes_at(const struct image *image, uint64_t elf_addr)
{
    GElf_Phdr segment;
    for (size_t index = 0; next_segment(image, &index, &segment);) {
        uint64_t skipped = elf_addr - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && skipped < segment.p_filesz)
            return file_part(image, segment.p_offset + skipped, segment.p_filesz - skipped);
    }
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *scn = NULL;
         image->is_relocatable && (scn = image_next_section(image, scn, &header, &name));) {
        uint64_t skipped = elf_addr - header.sh_addr;
        if (header.sh_flags & SHF_EXECINSTR && header.sh_type == SHT_PROGBITS &&
            skipped < header.sh_size)
            return file_part(image, header.sh_offset + skipped, header.sh_size - skipped);
    }
    return (struct bytes){0};
}

bool segments_translate(const segment_list *segments, uint64_t file_offset, uint64_t *elf_addr)
{
    FOR_EACH (segment, segments) {
        if (file_offset - segment->file_offset < segment->size) {
            *elf_addr = segment->elf_addr + (file_offset - segment->file_offset);
            return true;
        }
    }
    return false;
}

static bool lies_within(const struct image *image, uint64_t offset, uint64_t size)
{
    return !size || (offset <= image->bytes.size && size <= image->bytes.size - offset);
}

static void survey_sections(struct image *image)
{
    static const struct {
        const char *name;
        enum image_content content;
    } offers[] = {
        {".eh_frame", HAS_EH_FRAME}, {".debug_frame", HAS_DEBUG_FRAME},
        {".ARM.exidx", HAS_EXIDX},   {".dynsym", HAS_DYNAMIC_SYMBOLS},
        {".symtab", HAS_SYMBOLS},    {".gnu_debugdata", HAS_MINI_DEBUG},
        {".debug_info", HAS_DWARF},
    };
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *scn = NULL; (scn = image_next_section(image, scn, &header, &name));) {
        if (header.sh_type == SHT_NOBITS || !header.sh_size)
            continue;
        if (!lies_within(image, header.sh_offset, header.sh_size)) {
            image->is_damaged = true;
            continue;
        }
        if (header.sh_flags & SHF_EXECINSTR)
            image->contents |= HAS_CODE;
        FOR_EACH_IN_ARRAY (offer, offers)
            if (section_is_named(name, offer->name))
                image->contents |= offer->content;
    }
}

/* A debug file's program headers describe code that it does not have, so sections have the say. */
static struct error *survey_segments(struct image *image, bool has_sections)
{
    GElf_Phdr header;
    for (size_t index = 0; next_segment(image, &index, &header);) {
        if (!has_sections && !lies_within(image, header.p_offset, header.p_filesz))
            return error_new("damaged: the file is cut short");
        bool is_code = header.p_type == PT_LOAD && header.p_flags & PF_X;
        if (!has_sections && is_code)
            image->contents |= HAS_CODE;
        if (is_code && image->contents & HAS_CODE)
            vector_push(&image->segments,
                        (struct segment){header.p_offset, header.p_vaddr, header.p_filesz});
        if (!has_sections && header.p_type == PT_GNU_EH_FRAME)
            image->contents |= HAS_EH_FRAME;
        if (!has_sections && header.p_type == PT_ARM_EXIDX && image->arch &&
            image->arch->id == ARCH_ARMV7)
            image->contents |= HAS_EXIDX;
    }
    return NULL;
}

/*
 * A program that is cut short after its segments still runs. Its unwind tables tell it from a debug
 * file, whose program headers may point at anything.
 */
static bool has_only_lost_its_sections(const struct image *image)
{
    enum { USUAL_EH_FRAME_HEADER = 0x3b031b01 }; /* the version and three encodings */
    struct reader header = reader_of(image_segment(image, PT_GNU_EH_FRAME).bytes);
    return !elf_nextscn(image->elf, NULL) && reader_u32(&header) == USUAL_EH_FRAME_HEADER;
}

static struct error *survey(struct image *image)
{
    GElf_Ehdr header;
    if (!image->elf || elf_kind(image->elf) != ELF_K_ELF || !gelf_getehdr(image->elf, &header))
        return error_new("not an ELF file, or one whose header is damaged");
    if (header.e_ident[EI_DATA] != ELFDATA2LSB)
        return error_new("big-endian, which Sonde does not read");
    image->bytes.data = (const uint8_t *)elf_rawfile(image->elf, &image->bytes.size);
    image->is_damaged =
        !lies_within(image, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize);
    if (!image->bytes.data || (image->is_damaged && !has_only_lost_its_sections(image)))
        return error_new("damaged: the file is cut short");
    image->arch = arch_by_elf(header.e_machine, header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4);
    image->entry_addr = header.e_entry;
    image->is_relocatable = header.e_type == ET_REL;
    survey_sections(image);
    TRY(survey_segments(image, elf_nextscn(image->elf, NULL)));
    const void *id = NULL;
    ssize_t id_size = dwelf_elf_gnu_build_id(image->elf, &id);
    image->build_id =
        identity_make(IDENTITY_BUILD_ID, (struct bytes){id, id_size > 0 ? (size_t)id_size : 0});
    image->debug_link = dwelf_elf_gnu_debuglink(image->elf, &image->debug_link_crc);
    return NULL;
}

static struct image *image_new(const char *path)
{
    struct image *image = xcalloc(1, sizeof *image);
    image->path = xstrdup(path);
    image->fd = -1;
    return image;
}

struct error *image_open(const char *path, struct image **out)
{
    if (driver_file_is_packed(path) && file_is_regular(path))
        return driver_file_unpack(path, out);
    SCOPED(image) struct image *image = image_new(path);
    image->stamp = file_stamp(path);
    image->fd = file_open_regular(path);
    if (image->fd < 0)
        return errno == ENOENT || errno == ENOTDIR ? error_new("not found")
                                                   : error_errno("unreadable");
    /* Private, because a driver's debug sections are relocated in place. */
    image->elf = elf_begin(image->fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    TRY(survey(image));
    *out = TAKE(image);
    return NULL;
}

struct error *image_from_memory(const char *name, struct buffer *bytes, struct image **out)
{
    SCOPED(image) struct image *image = image_new(name);
    vector_push(&image->allocations, bytes->data);
    image->elf = elf_memory((char *)bytes->data, bytes->size);
    *bytes = (struct buffer){0};
    TRY(survey(image));
    *out = TAKE(image);
    return NULL;
}

void image_release_descriptor(struct image *image)
{
    if (image->fd >= 0 && elf_cntl(image->elf, ELF_C_FDDONE) == 0)
        fd_cleanup(&image->fd);
}

void image_close(struct image *image)
{
    image_cleanup(&image->shared_debug);
    elf_end(image->elf);
    fd_cleanup(&image->fd);
    FOR_EACH (allocation, &image->allocations)
        free(*allocation);
    vector_free(&image->allocations);
    FOR_EACH (view, &image->views)
        file_view_cleanup(view);
    vector_free(&image->views);
    vector_free(&image->segments);
    free(image->path);
    free(image);
}

struct identity image_identity(const struct image *image, enum identity_kind kind)
{
    if (kind != IDENTITY_CONTENT)
        return image->build_id;
    struct sha256 sha = sha256_start();
    sha256_add(&sha, image->bytes);
    return identity_of_digest(IDENTITY_CONTENT, &sha);
}
