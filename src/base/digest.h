/* CRC-32 and SHA-256. The collector needs both and may link nothing but libc. */
#pragma once

#include "base/buffer.h"

/* The CRC of zlib and of .gnu_debuglink. Start with 0. */
uint32_t crc32_extend(uint32_t crc, struct bytes bytes);

enum { SHA256_SIZE = 32, SHA256_BLOCK_SIZE = 64 };

struct sha256 {
    uint32_t state[8];
    uint64_t length;
    uint8_t block[SHA256_BLOCK_SIZE];
};

struct sha256 sha256_start(void);
void sha256_add(struct sha256 *sha, struct bytes bytes);
void sha256_finish(struct sha256 *sha, uint8_t digest[SHA256_SIZE]);
NEVER_NULL char *sha256_hex(struct bytes bytes);
