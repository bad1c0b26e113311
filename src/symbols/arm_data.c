#include "symbols/arm_data.h"

#include "base/reader.h"
#include "base/text.h"

#include <stdio.h>

struct instruction {
    const struct code_block *block;
    uint64_t address, pc; /* the pc reads two instructions ahead */
    const char *mnemonic, *operands;
};

static void mark(struct arm_data *data, const struct instruction *at, uint64_t address,
                 uint64_t count, uint64_t size)
{
    for (; count && address - at->block->address < at->block->bytes.size; count--) {
        if (address < at->address) {
            data->has_misread |= !map_get(&data->sizes, address);
            map_put(&data->behind, address, size);
        }
        map_put(&data->sizes, address, size);
        address += size;
    }
}

static uint64_t last_constant(const char *operands)
{
    const char *sign = strrchr(operands, '#');
    return sign ? (uint64_t)strtoll(sign + 1, NULL, 0) : 0;
}

/* 0 for an instruction that is no load. */
static uint64_t words_loaded(const struct instruction *at)
{
    if (text_starts_with(at->mnemonic, "vldr"))
        return *at->operands == 'd' ? 2 : 1;
    if (text_starts_with(at->mnemonic, "ldr"))
        return at->mnemonic[3] == 'd' ? 2 : 1;
    if (!text_starts_with(at->mnemonic, "vld1"))
        return 0;
    uint64_t words = 0;
    for (const char *next = at->operands; *next && *next != '}'; next++)
        words += *next == 'd' ? 2 : 0;
    return words;
}

/* The offsets of tbb and tbh follow them, and end at the first case's code or sooner. */
static void mark_offset_table(struct arm_data *data, const struct instruction *at, size_t size)
{
    struct reader table = reader_at(at->block->bytes, at->pc - at->block->address);
    uint64_t count = 0, table_size = UINT64_MAX;
    while (table.left && count * size < table_size) {
        uint64_t offset = 2 * reader_uint(&table, size);
        if (offset < (count + 1) * size) /* padding */
            break;
        table_size = MIN(table_size, offset);
        count++;
        if (count == data->case_count)
            break;
    }
    mark(data, at, at->pc, size == 1 ? count + count % 2 : count, size);
}

static void note_load(struct arm_data *data, const struct instruction *at, uint64_t words)
{
    const char *base = strchr(at->operands, '[');
    if (!base++)
        return;
    size_t length = strcspn(base, ",:]");
    uint64_t address;
    if (text_starts_with(base, "pc"))
        address = at->pc & ~UINT64_C(3);
    else if (length == strlen(data->pointer_name) && text_starts_with(base, data->pointer_name))
        address = data->pointer;
    else
        return;
    if (text_ends_with(base, "lsl #2]"))
        mark(data, at, address, data->case_count, 4);
    else if (base[length] != ',')
        mark(data, at, address, words, 4);
    else if (text_starts_with(base + length, ", #"))
        mark(data, at, address + last_constant(base), words, 4);
}

/* adr, also spelled as a sum with the pc. The pointer holds until its register is next written. */
static void note_pointer(struct arm_data *data, const struct instruction *at)
{
    size_t length = strcspn(at->operands, ",");
    bool adds_to_pc = text_starts_with(at->operands + length, ", pc, #");
    if (text_starts_with(at->mnemonic, "adr") || (adds_to_pc && strchr("as", *at->mnemonic))) {
        uint64_t offset = last_constant(at->operands);
        data->pointer = (at->pc & ~UINT64_C(3)) + (*at->mnemonic == 's' ? -offset : offset);
        snprintf(data->pointer_name, sizeof data->pointer_name, "%.*s", (int)length, at->operands);
        return;
    }
    bool is_written =
        length == strlen(data->pointer_name) && text_starts_with(at->operands, data->pointer_name);
    /* bhi is the bounds check before a jump table. */
    if (is_written || (*at->mnemonic == 'b' && !text_starts_with(at->mnemonic, "bhi")))
        *data->pointer_name = '\0';
}

void arm_data_note(struct arm_data *data, const struct code_block *block, uint64_t address,
                   const char *mnemonic, const char *operands)
{
    struct instruction at = {block, address, address + (block->is_thumb ? 4 : 8), mnemonic,
                             operands};
    uint64_t words = words_loaded(&at);
    if (words)
        note_load(data, &at, words);
    else if (text_starts_with(mnemonic, "tb") && text_starts_with(operands, "[pc"))
        mark_offset_table(data, &at, mnemonic[2] == 'b' ? 1 : 2);
    else if (text_starts_with(mnemonic, "cmp"))
        data->case_count = strchr(operands, '#') ? last_constant(operands) + 1 : 0;
    note_pointer(data, &at);
}

void arm_data_restart(struct arm_data *data)
{
    map_cleanup(&data->sizes);
    *data = (struct arm_data){.sizes = data->behind};
}

void arm_data_cleanup(struct arm_data *data)
{
    map_cleanup(&data->behind);
    map_cleanup(&data->sizes);
}
