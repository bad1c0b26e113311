#include "unwind/cfi.h"

#include "base/sort.h"
#include "image/frame_ranges.h"
#include "unwind/cfi_program.h"

#include <dwarf.h>

/* Each item of the linker's list is the address of some code, then that of its entry. */
enum { LIST_ENCODING = DW_EH_PE_datarel | DW_EH_PE_sdata4, LIST_ITEM_SIZE = 8 };

static bool find_linker_list(struct cfi_source *source, struct section header)
{
    struct reader reader = reader_of(header.bytes);
    uint8_t version = reader_u8(&reader), table_encoding = reader_u8(&reader),
            count_encoding = reader_u8(&reader), list_encoding = reader_u8(&reader);
    if (version != 1 || count_encoding == DW_EH_PE_omit || list_encoding != LIST_ENCODING)
        return false;
    frame_read_address(&reader, table_encoding, source->table.word_size, header);
    uint64_t count = frame_read_address(&reader, count_encoding, source->table.word_size, header);
    if (count <= reader.left / LIST_ITEM_SIZE)
        source->linker_list = reader_bytes(&reader, count * LIST_ITEM_SIZE);
    source->list_base = header.elf_addr;
    return source->linker_list.size;
}

struct listing {
    const struct image *image;
    struct cfi_source *source;
};

static void list_entry(void *context, const struct frame_entry *entry)
{
    struct listing *listing = context;
    if (!is_discarded(listing->image, entry->start))
        vector_push(&listing->source->own_list, (struct listed_entry){entry->start, entry->offset});
}

static void make_own_list(const struct image *image, struct cfi_source *source)
{
    frame_table_each(&source->table, list_entry, &(struct listing){image, source});
    vector_sort_by(&source->own_list, start);
}

void cfi_open(struct cfi *cfi, struct image *image)
{
    *cfi = (struct cfi){.image = image};
    struct cfi_source *eh_frame = &cfi->sources[0], *debug_frame = &cfi->sources[1];
    if (!image->arch)
        return;
    if (image->contents & HAS_EH_FRAME) {
        eh_frame->table = frame_table_of(image, image_eh_frame(image), true);
        if (!find_linker_list(eh_frame, image_eh_frame_header(image)))
            make_own_list(image, eh_frame);
    }
    if (image->contents & HAS_DEBUG_FRAME) {
        debug_frame->table = frame_table_of(image, image_section(image, ".debug_frame"), false);
        make_own_list(image, debug_frame);
    }
}

void cfi_cleanup(struct cfi *cfi)
{
    FOR_EACH_IN_ARRAY (source, cfi->sources)
        vector_free(&source->own_list);
}

static uint64_t listed_address(const struct cfi_source *source, size_t offset)
{
    struct reader item = {source->linker_list.data + offset, sizeof(int32_t), false};
    uint64_t address = source->list_base + (uint64_t)(int32_t)reader_u32(&item);
    return source->table.word_size == 4 ? (uint32_t)address : address;
}

/* The only entry that may cover the address, as an offset; none lies at UINT64_MAX. */
static uint64_t find_entry(const struct cfi_source *source, uint64_t elf_addr)
{
    if (!source->linker_list.size) {
        size_t count = vector_count_up_to(&source->own_list, start, elf_addr);
        return count ? source->own_list.items[count - 1].offset : UINT64_MAX;
    }
    /* Without a branch to mispredict, and with both of the next steps fetched ahead. */
    size_t at = 0;
    for (size_t count = source->linker_list.size / LIST_ITEM_SIZE; count > 1; count -= count / 2) {
        size_t middle = at + count / 2 * LIST_ITEM_SIZE, quarter = count / 4 * LIST_ITEM_SIZE;
        __builtin_prefetch(source->linker_list.data + at + quarter);
        __builtin_prefetch(source->linker_list.data + middle + quarter);
        at = listed_address(source, middle) <= elf_addr ? middle : at;
    }
    return listed_address(source, at + sizeof(int32_t)) - source->table.section.elf_addr;
}

bool cfi_rule(const struct cfi *cfi, uint64_t elf_addr, struct arena *arena,
              struct rule_draft *draft)
{
    FOR_EACH_IN_ARRAY (source, cfi->sources) {
        struct frame_entry entry;
        struct frame_common common;
        if (source->table.section.bytes.size &&
            frame_table_read(&source->table, find_entry(source, elf_addr), &entry, &common) &&
            elf_addr >= entry.start && elf_addr < entry.end &&
            cfi_program_run(&source->table, cfi->image->arch, &common, &entry, elf_addr, arena,
                            draft))
            return true;
    }
    return false;
}

bool cfi_is_outermost(const struct cfi *cfi, uint64_t elf_addr)
{
    SCOPED(arena) struct arena scratch = {0};
    struct rule_draft draft;
    return cfi_rule(cfi, elf_addr, &scratch, &draft) && draft.rule.kind == RULE_OUTERMOST;
}
