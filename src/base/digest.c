#include "base/digest.h"

#include "base/reader.h"
#include "base/text.h"

#ifdef __x86_64__
#include <wmmintrin.h>
#endif

/* Written once, before main. Row n advances a byte past n further ones, four bytes a step. */
static uint32_t crc_table[4][256];

__attribute__((constructor)) static void crc_table_fill(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int row = 0; row < 4; row++) {
            for (int bit = 0; bit < 8; bit++)
                crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
            crc_table[row][byte] = crc;
        }
    }
}

static uint32_t crc_advance(uint32_t crc, struct reader reader)
{
    while (reader.left >= 4) {
        crc ^= reader_u32(&reader);
        crc = crc_table[3][crc & 255] ^ crc_table[2][crc >> 8 & 255] ^
              crc_table[1][crc >> 16 & 255] ^ crc_table[0][crc >> 24];
    }
    while (reader.left)
        crc = crc >> 8 ^ crc_table[0][(crc ^ reader_u8(&reader)) & 255];
    return crc;
}

#ifdef __x86_64__
/*
 * Takes all whole blocks of 16 bytes, of which there must be one. A block times x^128 has the same
 * remainder as its halves times these two powers, so it can be added to the next block instead.
 */
__attribute__((target("pclmul"))) static uint32_t crc_fold(uint32_t crc, struct reader *reader)
{
    const __m128i powers = _mm_set_epi64x(0x0ccaa009e, 0x1751997d0);
    __m128i sum = _mm_cvtsi32_si128((int)crc);
    struct bytes blocks = reader_bytes(reader, reader->left / sizeof sum * sizeof sum);
    sum ^= _mm_loadu_si128((const void *)blocks.data);
    for (size_t at = sizeof sum; at < blocks.size; at += sizeof sum)
        sum = _mm_clmulepi64_si128(sum, powers, 0x00) ^ _mm_clmulepi64_si128(sum, powers, 0x11) ^
              _mm_loadu_si128((const void *)(blocks.data + at));
    __m128i last = sum;
    return crc_advance(0, reader_of((struct bytes){(const uint8_t *)&last, sizeof last}));
}
#endif

uint32_t crc32_extend(uint32_t crc, struct bytes bytes)
{
    struct reader reader = reader_of(bytes);
    crc = ~crc;
#ifdef __x86_64__
    if (bytes.size >= 64 && __builtin_cpu_supports("pclmul"))
        crc = crc_fold(crc, &reader);
#endif
    return ~crc_advance(crc, reader);
}

/* FIPS 180-4, sections 4.2.2, 5.3.3 and 6.2.2. */
static const uint32_t round_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

struct sha256 sha256_start(void)
{
    return (struct sha256){.state = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f,
                                     0x9b05688c, 0x1f83d9ab, 0x5be0cd19}};
}

static uint32_t rotate(uint32_t value, int bits)
{
    return value >> bits | value << (32 - bits);
}

static void sha256_compress(struct sha256 *sha)
{
    uint32_t schedule[64];
    struct reader block = reader_of((struct bytes){sha->block, sizeof sha->block});
    for (int i = 0; i < 16; i++)
        schedule[i] = __builtin_bswap32(reader_u32(&block));
    for (int i = 16; i < 64; i++) {
        uint32_t far = schedule[i - 15], near = schedule[i - 2];
        schedule[i] = schedule[i - 16] + (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) +
                      schedule[i - 7] + (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
    }
    uint32_t a = sha->state[0], b = sha->state[1], c = sha->state[2], d = sha->state[3];
    uint32_t e = sha->state[4], f = sha->state[5], g = sha->state[6], h = sha->state[7];
    for (int i = 0; i < 64; i++) {
        uint32_t first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) +
                         round_constants[i] + schedule[i];
        uint32_t second =
            (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
    }
    const uint32_t mixed[] = {a, b, c, d, e, f, g, h};
    for (int i = 0; i < 8; i++)
        sha->state[i] += mixed[i];
}

void sha256_add(struct sha256 *sha, struct bytes bytes)
{
    for (struct reader reader = reader_of(bytes); reader.left;) {
        size_t used = (size_t)(sha->length % SHA256_BLOCK_SIZE);
        struct bytes piece = reader_bytes(&reader, MIN(reader.left, SHA256_BLOCK_SIZE - used));
        memcpy(sha->block + used, piece.data, piece.size);
        sha->length += piece.size;
        if (used + piece.size == SHA256_BLOCK_SIZE)
            sha256_compress(sha);
    }
}

void sha256_finish(struct sha256 *sha, uint8_t digest[SHA256_SIZE])
{
    static const uint8_t padding[SHA256_BLOCK_SIZE] = {0x80};
    uint64_t bits = __builtin_bswap64(sha->length * 8);
    sha256_add(sha, (struct bytes){padding, (size_t)((55 - sha->length) % SHA256_BLOCK_SIZE) + 1});
    sha256_add(sha, (struct bytes){(const uint8_t *)&bits, sizeof bits});
    for (int i = 0; i < SHA256_SIZE; i++)
        digest[i] = (uint8_t)(sha->state[i / 4] >> (24 - i % 4 * 8));
}

char *sha256_hex(struct bytes bytes)
{
    uint8_t digest[SHA256_SIZE];
    struct sha256 sha = sha256_start();
    sha256_add(&sha, bytes);
    sha256_finish(&sha, digest);
    return text_hex((struct bytes){digest, sizeof digest});
}
