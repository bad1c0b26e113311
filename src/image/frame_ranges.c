#include "image/frame_ranges.h"

#include "base/hash.h"
#include "base/sort.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

static uint64_t sign_extend(uint64_t value, size_t size)
{
    uint64_t sign = UINT64_C(1) << (size * 8 - 1);
    return (value ^ sign) - sign;
}

/* The LSB's pointer encodings, as far as linkers use them for code addresses. */
static inline uint64_t read_encoded(struct reader *reader, uint8_t encoding, size_t word_size,
                                    struct section in)
{
    static const uint8_t sizes[8] = {
        [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
    uint64_t place = in.elf_addr + (uint64_t)(reader->next - in.bytes.data);
    size_t size = (encoding & 7) == DW_EH_PE_absptr ? word_size : sizes[encoding & 7];
    uint64_t value = size == 4 ? reader_u32(reader)
                     : size    ? reader_uint(reader, size)
                               : reader_varint(reader);
    if (size && encoding & DW_EH_PE_signed)
        value = sign_extend(value, size);
    if ((encoding & 0x70) == DW_EH_PE_pcrel)
        value += place;
    return word_size == 4 ? (uint32_t)value : value;
}

static size_t word_size_of(const struct image *image)
{
    return gelf_getclass(image->elf) == ELFCLASS64 ? 8 : 4;
}

static struct section section_or_segment(struct image *image, const char *name, uint32_t type)
{
    return elf_nextscn(image->elf, NULL) ? image_section(image, name) : image_segment(image, type);
}

struct section image_eh_frame_header(struct image *image)
{
    return section_or_segment(image, ".eh_frame_hdr", PT_GNU_EH_FRAME);
}

struct section image_exidx(struct image *image)
{
    return section_or_segment(image, ".ARM.exidx", PT_ARM_EXIDX);
}

struct section image_eh_frame(struct image *image)
{
    if (elf_nextscn(image->elf, NULL))
        return image_section(image, ".eh_frame");
    struct section header = image_eh_frame_header(image);
    struct reader reader = reader_at(header.bytes, 1);
    uint8_t encoding = reader_u8(&reader);
    reader_u16(&reader);
    if (reader.failed)
        return (struct section){0};
    struct section table = {.elf_addr =
                                read_encoded(&reader, encoding, word_size_of(image), header)};
    table.bytes = image_bytes_at(image, table.elf_addr);
    /* Only its terminator says where the table ends. */
    struct reader entries = reader_of(table.bytes);
    for (uint32_t length = 1; length && entries.left;)
        reader_bytes(&entries, length = reader_u32(&entries));
    table.bytes.size -= entries.left;
    return table;
}

struct section image_extab(struct image *image)
{
    enum { LONGEST_ENTRY = 1032 };
    if (elf_nextscn(image->elf, NULL))
        return image_section(image, ".ARM.extab");
    struct section index = image_exidx(image);
    uint64_t first = UINT64_MAX, last = 0;
    for (size_t offset = 4; offset + 4 <= index.bytes.size; offset += EXIDX_ENTRY_SIZE) {
        struct reader entry = reader_at(index.bytes, offset);
        uint32_t word = reader_u32(&entry);
        if (word != EXIDX_CANNOT_UNWIND && !(word >> 31)) {
            first = MIN(first, exidx_target(index.elf_addr + offset, word));
            last = MAX(last, exidx_target(index.elf_addr + offset, word));
        }
    }
    struct bytes bytes = image_bytes_at(image, first);
    bytes.size = (size_t)MIN(bytes.size, last - first + LONGEST_ENTRY);
    return (struct section){first, bytes};
}

static uint8_t address_encoding(const Dwarf_CIE *cie, size_t word_size)
{
    struct section data = {0, {cie->augmentation_data, cie->augmentation_data_size}};
    struct reader reader = reader_of(data.bytes);
    for (const char *letter = cie->augmentation; cie->augmentation[0] == 'z' && *letter; letter++) {
        if (*letter == 'R')
            return reader_u8(&reader);
        if (*letter == 'L')
            reader_u8(&reader);
        if (*letter == 'P')
            read_encoded(&reader, reader_u8(&reader), word_size, data);
    }
    return DW_EH_PE_absptr;
}

static bool has_instructions(struct reader body)
{
    while (body.left)
        if (reader_u8(&body) != DW_CFA_nop)
            return true;
    return false;
}

void frame_ranges_add(const struct image *image, struct section table, bool is_eh_frame,
                      range_list *all, range_list *described)
{
    const unsigned char *ident = (const unsigned char *)elf_getident(image->elf, NULL);
    Elf_Data data = {.d_buf = (void *)table.bytes.data, .d_size = table.bytes.size};
    size_t word_size = word_size_of(image);
    SCOPED(map) struct map encodings = {0};
    /* Entries take some fifty bytes each. Room that stays unused costs nothing. */
    vector_reserve(all, all->count + table.bytes.size / 32);
    vector_reserve(described, described->count + table.bytes.size / 32);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next = 0;
         table.bytes.size &&
         dwarf_next_cfi(ident, &data, is_eh_frame, offset, &next, &entry) == 0 && next > offset;
         offset = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            map_put(&encodings, offset, address_encoding(&entry.cie, word_size));
            continue;
        }
        uint8_t encoding = (uint8_t)map_get(&encodings, entry.fde.CIE_pointer);
        struct reader body =
            reader_of((struct bytes){entry.fde.start, (size_t)(entry.fde.end - entry.fde.start)});
        uint64_t start = read_encoded(&body, encoding, word_size, table);
        uint64_t end = start + read_encoded(&body, encoding & 0x0f, word_size, table);
        if (body.failed || end <= start || is_discarded(image, start))
            continue;
        vector_push(all, (struct range){start, end});
        if (has_instructions(body))
            vector_push(described, (struct range){start, end});
    }
}

/* DWARF 5, section 6.4.2. */
static bool names_few_registers(struct reader program, uint8_t encoding, size_t word_size)
{
    enum { HIGHEST_REGISTER = 1 << 14 };
    /* A register, a number, a block, an address, or so many bytes. */
    static const char operands[][3] = {"",
                                       "a",
                                       "1",
                                       "2",
                                       "4",
                                       "rn",
                                       "r",
                                       "r",
                                       "r",
                                       "rn",
                                       "",
                                       "",
                                       "nn",
                                       "n",
                                       "n",
                                       "b",
                                       "rb",
                                       "rn",
                                       "nn",
                                       "n",
                                       "rn",
                                       "rn",
                                       "rb",
                                       [DW_CFA_MIPS_advance_loc8] = "8",
                                       [DW_CFA_GNU_args_size] = "n",
                                       [DW_CFA_GNU_negative_offset_extended] = "rn"};
    while (program.left) {
        uint8_t opcode = reader_u8(&program);
        const char *kinds = opcode < COUNT_OF(operands)        ? operands[opcode]
                            : (opcode & 0xc0) == DW_CFA_offset ? "n"
                                                               : "";
        for (; *kinds; kinds++) {
            uint64_t number = 0;
            /* Unlike reader_varint, libdw goes on after a number that is too long. */
            for (unsigned shift = 0, byte = 0x80; *kinds > 'a' && byte & 0x80 && shift < 64;
                 shift += 7)
                number |= (uint64_t)((byte = reader_u8(&program)) & 0x7f) << shift;
            if (*kinds == 'r' && number > HIGHEST_REGISTER)
                return false;
            if (*kinds == 'a')
                read_encoded(&program, encoding, word_size,
                             (struct section){0, {program.next, program.left}});
            else if (*kinds <= 'b')
                reader_bytes(&program, *kinds == 'b' ? number : (uint64_t)(*kinds - '0'));
        }
    }
    return true;
}

bool frame_table_is_safe(const struct image *image, struct section table, bool is_eh_frame)
{
    enum { HAS_DATA = 0x100 };
    const unsigned char *ident = (const unsigned char *)elf_getident(image->elf, NULL);
    Elf_Data data = {.d_buf = (void *)table.bytes.data, .d_size = table.bytes.size};
    size_t word_size = word_size_of(image);
    SCOPED(map) struct map layouts = {0};
    for (Dwarf_Off offset = 0, next = 0; offset < table.bytes.size; offset = next) {
        Dwarf_CFI_Entry entry;
        int status = dwarf_next_cfi(ident, &data, is_eh_frame, offset, &next, &entry);
        if (status > 0 || next <= offset)
            break;
        if (status)
            continue;
        bool is_cie = dwarf_cfi_cie_p(&entry);
        const uint8_t *start = is_cie ? entry.cie.initial_instructions : entry.fde.start;
        const uint8_t *end = is_cie ? entry.cie.initial_instructions_end : entry.fde.end;
        struct reader program =
            reader_of((struct bytes){start, start < end ? (size_t)(end - start) : 0});
        if (is_cie)
            map_put(&layouts, offset,
                    address_encoding(&entry.cie, word_size) |
                        (entry.cie.augmentation[0] == 'z' ? HAS_DATA : 0U));
        uint64_t layout = map_get(&layouts, is_cie ? offset : entry.fde.CIE_pointer);
        for (int left = is_cie ? 0 : 2; left; left--)
            read_encoded(&program, layout & 0x0f, word_size, table);
        if (!is_cie && layout & HAS_DATA)
            reader_blob(&program);
        if (!names_few_registers(program, layout & 0x0f, word_size))
            return false;
    }
    return true;
}

void ranges_sort(range_list *ranges)
{
    vector_sort_by(ranges, start);
}
