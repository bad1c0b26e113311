/* Memory that is released all at once, and strings interned in it. Zeroed ones are empty. */
#pragma once

#include "base/hash.h"

struct arena {
    VECTOR(void *) blocks;
    uint8_t *next;
    size_t left;
};

NEVER_NULL void *arena_alloc(struct arena *arena, size_t size);
/* A copy with a NUL after it. */
NEVER_NULL char *arena_copy(struct arena *arena, struct bytes bytes);
NEVER_NULL char *arena_text(struct arena *arena, const char *text);
NEVER_NULL char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
/* Takes over the buffer's contents. */
struct bytes arena_adopt(struct arena *arena, struct buffer *buffer);
void arena_cleanup(struct arena *arena);

struct string_pool {
    struct arena arena;
    VECTOR(const char *) strings;
    struct hash_index index;
};

/* Equal texts give the same pointer. NULL gives the empty string. */
NEVER_NULL const char *string_pool_intern(struct string_pool *pool, const char *text);
void string_pool_cleanup(struct string_pool *pool);
