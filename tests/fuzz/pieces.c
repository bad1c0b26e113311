#include "fuzz.h"

#include "capture/compress.h"

static const uint8_t marker[] = {0xf7, '<', '>'};

/* The bits of a piece's first byte, above its channel. */
enum { STARTS_EPOCH = 4, IS_COMPRESSED = 8, FOLLOWS_GAP = 16, KIND_MASK = 0xe0 };
/* Values of the top three bits, for the damage that sealing would otherwise keep out. */
enum { IS_LEFT_UNSEALED = 0x60, HAS_OWN_CODEC = 0xa0 };

bool piece_next(struct reader *input, struct reader *piece)
{
    if (!input->left)
        return false;
    const uint8_t *end = memmem(input->next, input->left, marker, sizeof marker);
    *piece = reader_of(reader_bytes(input, end ? (size_t)(end - input->next) : input->left));
    reader_bytes(input, sizeof marker);
    return true;
}

void piece_add(struct buffer *input, struct bytes piece)
{
    buffer_append(input, piece);
    buffer_append(input, (struct bytes){marker, sizeof marker});
}

char *piece_text(struct reader *input)
{
    struct reader piece;
    return piece_next(input, &piece) ? xstrndup((const char *)piece.next, piece.left) : xstrdup("");
}

/* RFC 8878, section 3.1.1: a single segment with a 4-byte size, then raw blocks. */
void frame_stored(struct buffer *out, struct bytes bytes)
{
    enum { BLOCK_SIZE = 128 << 10 };
    buffer_print(out, "\x28\xb5\x2f\xfd\xa0");
    buffer_u32(out, (uint32_t)bytes.size);
    struct reader rest = reader_of(bytes);
    do {
        struct bytes block = reader_bytes(&rest, MIN(rest.left, BLOCK_SIZE));
        buffer_u32(out, (uint32_t)block.size << 3 | !rest.left);
        out->size--;
        buffer_append(out, block);
    } while (rest.left);
}

void chunks_seal(struct bytes input, struct buffer *file)
{
    uint32_t sequences[CHANNEL_COUNT] = {0};
    SCOPED(buffer) struct buffer frame = {0};
    for (struct reader rest = reader_of(input), piece; piece_next(&rest, &piece);) {
        uint8_t bits = reader_u8(&piece), channel = bits % CHANNEL_COUNT;
        struct chunk chunk = {channel, .flags = bits & STARTS_EPOCH ? CHUNK_STARTS_EPOCH : 0};
        if ((bits & KIND_MASK) == HAS_OWN_CODEC) {
            chunk.codec = reader_u8(&piece);
            chunk.raw_size = reader_u32(&piece);
        }
        chunk.payload = reader_bytes(&piece, piece.left);
        if ((bits & KIND_MASK) == IS_LEFT_UNSEALED) {
            buffer_append(file, chunk.payload);
            continue;
        }
        if (bits & IS_COMPRESSED) {
            frame.size = 0;
            frame_stored(&frame, chunk.payload);
            chunk.codec = CODEC_ZSTD;
            chunk.raw_size = (uint32_t)chunk.payload.size;
            chunk.payload = buffer_bytes(&frame);
        }
        sequences[channel] += !!(bits & FOLLOWS_GAP);
        chunk.sequence = sequences[channel]++;
        chunk_write(file, &chunk);
    }
}

void chunk_piece_add(struct buffer *input, enum channel channel, bool starts_epoch,
                     struct bytes records)
{
    buffer_u8(input, (uint8_t)(channel | (starts_epoch ? STARTS_EPOCH : 0)));
    piece_add(input, records);
}

void message_piece_add(struct buffer *input, enum channel channel, uint64_t tag, struct bytes body)
{
    SCOPED(buffer) struct buffer record = {0};
    record_write(&record, tag, body);
    chunk_piece_add(input, channel, false, buffer_bytes(&record));
}

void chunks_unseal(struct bytes file, struct buffer *input)
{
    SCOPED(buffer) struct buffer raw = {0};
    for (struct reader rest = reader_of(file); rest.left;) {
        struct chunk chunk;
        require(chunk_read((struct bytes){rest.next, rest.left}, &chunk) == CHUNK_WHOLE &&
                    (!chunk.codec || decompress(chunk.payload, chunk.raw_size, &raw)),
                "a seed's chunks are whole");
        chunk_piece_add(input, chunk.channel, chunk.flags & CHUNK_STARTS_EPOCH,
                        chunk.codec ? buffer_bytes(&raw) : chunk.payload);
        reader_bytes(&rest, CHUNK_HEADER_SIZE + chunk.payload.size);
    }
}
