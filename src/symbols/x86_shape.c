#include "symbols/x86_shape.h"

#include "base/reader.h"

enum { ESCAPE = 0x0f, VEX_3 = 0xc4, VEX_2 = 0xc5, EVEX = 0x62, SIZE_LIMIT = 15 };
enum { MAP_0F = 1, MAP_0F38 = 2, MAP_0F3A = 3 };

struct opcode {
    uint8_t lead; /* the byte after the prefixes */
    uint8_t map, number;
    uint8_t selector; /* the prefix 66, f2 or f3, which selects among instructions */
    bool has_short_addresses;
};

static bool is_one_of(uint8_t byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

static bool read_opcode(struct reader *code, bool is_64_bit, struct opcode *out)
{
    uint8_t byte;
    while (is_one_of(byte = reader_u8(code), "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3")) {
        if (byte == 0xf2 || byte == 0xf3 || (byte == 0x66 && !out->selector))
            out->selector = byte;
        out->has_short_addresses |= byte == 0x67 && !is_64_bit;
    }
    out->lead = is_64_bit && byte >> 4 == 4 ? reader_u8(code) : byte;
    uint8_t next = reader_u8(code);
    if (out->lead == ESCAPE) {
        out->map = next == 0x38 ? MAP_0F38 : next == 0x3a ? MAP_0F3A : MAP_0F;
        out->number = out->map == MAP_0F ? next : reader_u8(code);
        return true;
    }
    /* In 32-bit code these bytes are also les, lds and bound, whose operand is never a register. */
    if (!is_one_of(out->lead, "\xc4\xc5\x62") || (!is_64_bit && next >> 6 != 3))
        return false;
    out->map = out->lead == VEX_2 ? MAP_0F : next & (out->lead == EVEX ? 7 : 31);
    reader_bytes(code, out->lead == EVEX ? 2 : out->lead == VEX_3 ? 1 : 0);
    out->number = reader_u8(code);
    return true;
}

static bool has_operand_byte(const struct opcode *opcode)
{
    if (opcode->map != MAP_0F)
        return true;
    if (opcode->lead != ESCAPE)
        return opcode->number != 0x77;
    return !is_one_of(opcode->number, "\x05\x06\x07\x08\x09\x0b\x0e\x77\xa0\xa1\xa2\xa8\xa9\xaa") &&
           opcode->number >> 3 != 0x30 >> 3 && opcode->number >> 3 != 0xc8 >> 3;
}

static bool has_immediate(const struct opcode *opcode)
{
    return opcode->map == MAP_0F3A ||
           (opcode->map == MAP_0F &&
            is_one_of(opcode->number, "\x0f\x70\x71\x72\x73\xa4\xac\xba\xc2\xc4\xc5\xc6"));
}

static void skip_address(struct reader *code, uint8_t operand, bool is_short)
{
    unsigned mode = operand >> 6, base = operand & 7;
    if (mode == 3)
        return;
    if (base == 4 && !is_short)
        base = reader_u8(code) & 7;
    bool is_absolute = mode == 0 && base == (is_short ? 6 : 5);
    reader_bytes(code, mode == 1 ? 1 : mode == 2 || is_absolute ? (is_short ? 2 : 4) : 0);
}

/* AVX-512, and what newer processors made of prefixes and hints that older ones ignore. */
static bool is_often_misread(const struct opcode *opcode, uint8_t operand)
{
    if (opcode->lead != ESCAPE || opcode->map != MAP_0F)
        return opcode->lead == EVEX;
    bool is_end_branch = opcode->number == 0x1e && (operand == 0xfa || operand == 0xfb);
    bool is_compare_exchange = opcode->number == 0xc7 && (operand >> 3 & 7) == 1;
    if (opcode->selector && !is_end_branch && !is_compare_exchange &&
        is_one_of(opcode->number, "\x01\x09\x1e\xae\xc7"))
        return true;
    return is_one_of(opcode->number, "\x1a\x1b\x1c\xb9\xff");
}

struct x86_shape x86_shape_of(struct bytes code, bool is_64_bit)
{
    code.size = MIN(code.size, SIZE_LIMIT);
    struct reader reader = reader_of(code);
    struct opcode opcode = {0};
    if (!read_opcode(&reader, is_64_bit, &opcode))
        return (struct x86_shape){0};
    uint8_t operand = 0;
    if (opcode.lead == ESCAPE && opcode.map == MAP_0F && opcode.number >> 4 == 8)
        reader_u32(&reader); /* a conditional jump */
    else if (has_operand_byte(&opcode))
        skip_address(&reader, operand = reader_u8(&reader), opcode.has_short_addresses);
    reader_bytes(&reader, has_immediate(&opcode));
    if (reader.failed)
        return (struct x86_shape){0};
    return (struct x86_shape){code.size - reader.left, is_often_misread(&opcode, operand)};
}
