#include "image/frame_table.h"

#include <dwarf.h>

#define NO_COMMON UINT64_MAX

/* As far as linkers use the encodings for code addresses. */
__attribute__((always_inline)) static inline uint64_t
read_address(struct reader *reader, uint8_t encoding, size_t word_size, struct section in)
{
    static const uint8_t sizes[8] = {
        [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
    uint64_t place = in.elf_addr + (uint64_t)(reader->next - in.bytes.data);
    size_t size = (encoding & 7) == DW_EH_PE_absptr ? word_size : sizes[encoding & 7];
    bool is_signed = encoding & DW_EH_PE_signed;
    uint64_t value;
    if (size == 4)
        value = is_signed ? (uint64_t)(int32_t)reader_u32(reader) : reader_u32(reader);
    else if (size == 8)
        value = reader_u64(reader);
    else if (size == 2)
        value = is_signed ? (uint64_t)(int16_t)reader_u16(reader) : reader_u16(reader);
    else
        value = is_signed ? (uint64_t)reader_signed_leb(reader) : reader_varint(reader);
    if ((encoding & 0x70) == DW_EH_PE_pcrel)
        value += place;
    return word_size == 4 ? (uint32_t)value : value;
}

uint64_t frame_read_address(struct reader *reader, uint8_t encoding, size_t word_size,
                            struct section in)
{
    return read_address(reader, encoding, word_size, in);
}

struct frame_table frame_table_of(const struct image *image, struct section section,
                                  bool is_eh_frame)
{
    return (struct frame_table){section, is_eh_frame,
                                gelf_getclass(image->elf) == ELFCLASS64 ? 8 : 4};
}

struct frame_record {
    uint64_t common_offset; /* NO_COMMON if it is a CIE itself */
    struct reader body;
};

/* `rest` runs to the table's end, and moves past the record. */
__attribute__((always_inline)) static inline struct frame_record
read_record(const struct frame_table *table, struct reader *rest)
{
    uint64_t length = reader_u32(rest);
    bool is_wide = length == UINT32_MAX;
    struct reader body = reader_of(reader_bytes(rest, is_wide ? reader_u64(rest) : length));
    uint64_t place = table->section.bytes.size - rest->left - body.left;
    uint64_t id = is_wide ? reader_u64(&body) : reader_u32(&body);
    if (table->is_eh_frame)
        return (struct frame_record){id ? place - id : NO_COMMON, body};
    return (struct frame_record){!is_wide && id == UINT32_MAX ? NO_COMMON : id, body};
}

/* False at a letter whose data has an unknown size. */
static bool read_augmentation(const struct frame_table *table, const char *letters,
                              struct reader *data, struct frame_common *common)
{
    for (; *letters; letters++) {
        if (*letters == 'R')
            common->address_encoding = reader_u8(data);
        else if (*letters == 'L')
            reader_u8(data);
        else if (*letters == 'P')
            frame_read_address(data, reader_u8(data), common->address_size, table->section);
        else if (*letters == 'S')
            common->is_signal_frame = true;
        else if (*letters != 'B' && *letters != 'G') /* arm64's signing key and memory tags */
            return false;
    }
    return true;
}

static bool read_common(const struct frame_table *table, uint64_t offset,
                        struct frame_common *common)
{
    struct reader rest = reader_at(table->section.bytes, offset);
    struct frame_record record = read_record(table, &rest);
    struct reader *body = &record.body;
    uint8_t version = reader_u8(body);
    const char *letters = reader_c_string(body);
    *common =
        (struct frame_common){.address_size = version < 4 ? table->word_size : reader_u8(body),
                              .entries_have_data = *letters == 'z'};
    if (record.common_offset != NO_COMMON || (version != 1 && version != 3 && version != 4) ||
        (common->address_size != 4 && common->address_size != 8) ||
        (version == 4 && reader_u8(body))) /* the size of a segment selector */
        return false;
    common->code_factor = reader_varint(body);
    common->data_factor = reader_signed_leb(body);
    common->return_register = version == 1 ? reader_u8(body) : reader_varint(body);
    if (common->entries_have_data) {
        struct reader data = reader_of(reader_blob(body));
        read_augmentation(table, letters + 1, &data, common);
    } else if (!read_augmentation(table, letters, body, common)) {
        return false;
    }
    common->instructions = reader_bytes(body, body->left);
    return !body->failed;
}

__attribute__((always_inline)) static inline bool read_bounds(const struct frame_table *table,
                                                              const struct frame_common *common,
                                                              struct reader body,
                                                              struct frame_entry *entry)
{
    uint8_t encoding = common->address_encoding;
    entry->start = read_address(&body, encoding, common->address_size, table->section);
    entry->end =
        entry->start + read_address(&body, encoding & 0x0f, common->address_size, table->section);
    entry->rest = body;
    return !body.failed && entry->start < entry->end;
}

bool frame_table_read(const struct frame_table *table, uint64_t offset, struct frame_entry *entry,
                      struct frame_common *common)
{
    struct reader rest = reader_at(table->section.bytes, offset);
    struct frame_record record = read_record(table, &rest);
    entry->offset = offset;
    return read_common(table, record.common_offset, common) &&
           read_bounds(table, common, record.body, entry);
}

void frame_table_each(const struct frame_table *table,
                      void (*visit)(void *context, const struct frame_entry *entry), void *context)
{
    /* Linkers merge equal CIEs, so entries switch among a few. */
    enum { KEPT_COUNT = 31, PREFETCH_DISTANCE = 1024 };
    struct kept {
        uint64_t offset;
        bool is_sound;
        struct frame_common common;
    } kept[KEPT_COUNT];
    FOR_EACH_IN_ARRAY (slot, kept)
        *slot = (struct kept){.offset = NO_COMMON};
    for (struct reader rest = reader_of(table->section.bytes); rest.left;) {
        __builtin_prefetch(rest.next + MIN(rest.left, PREFETCH_DISTANCE));
        struct frame_entry entry = {.offset = table->section.bytes.size - rest.left};
        struct frame_record record = read_record(table, &rest);
        if (record.body.failed) /* as the length 0 does, which ends .eh_frame */
            return;
        if (record.common_offset == NO_COMMON)
            continue;
        struct kept *slot = &kept[record.common_offset % KEPT_COUNT];
        if (slot->offset != record.common_offset) {
            slot->offset = record.common_offset;
            slot->is_sound = read_common(table, slot->offset, &slot->common);
        }
        if (slot->is_sound && read_bounds(table, &slot->common, record.body, &entry))
            visit(context, &entry);
    }
}
