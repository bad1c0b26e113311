#include "stream/identity.h"

#include "base/text.h"

#include <stdio.h>

struct identity identity_make(uint64_t kind, struct bytes bytes)
{
    struct identity identity = {0};
    if (kind && kind <= UINT8_MAX && bytes.size && bytes.size <= IDENTITY_MAX_SIZE) {
        identity.kind = (uint8_t)kind;
        identity.size = (uint8_t)bytes.size;
        memcpy(identity.data, bytes.data, bytes.size);
    }
    return identity;
}

struct identity identity_of_digest(enum identity_kind kind, struct sha256 *sha)
{
    struct identity identity = {.kind = (uint8_t)kind, .size = SHA256_SIZE};
    sha256_finish(sha, identity.data);
    return identity;
}

struct bytes identity_bytes(const struct identity *identity)
{
    return (struct bytes){identity->data, identity->size};
}

bool identity_equal(const struct identity *a, const struct identity *b)
{
    return a->kind && a->kind == b->kind && bytes_equal(identity_bytes(a), identity_bytes(b));
}

struct identity_text identity_format(const struct identity *identity)
{
    static const char *const prefixes[] = {"", "", "sha256-", "boot-", "pe-", "uuid-"};
    struct identity_text out;
    SCOPED(heap) char *hex = text_hex(identity_bytes(identity));
    if (identity->kind < COUNT_OF(prefixes))
        snprintf(out.text, sizeof out.text, "%s%s", prefixes[identity->kind], hex);
    else
        snprintf(out.text, sizeof out.text, "kind%u-%s", identity->kind, hex);
    return out;
}
