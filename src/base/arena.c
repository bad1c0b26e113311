#include "base/arena.h"

enum { ARENA_BLOCK_SIZE = 32 * 1024, ARENA_ALIGNMENT = 8 };

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    if (size > ARENA_BLOCK_SIZE / 4) {
        vector_push(&arena->blocks, xmalloc(size));
        return *vector_last(&arena->blocks);
    }
    if (size > arena->left || !arena->next) {
        arena->next = xmalloc(ARENA_BLOCK_SIZE);
        arena->left = ARENA_BLOCK_SIZE;
        vector_push(&arena->blocks, arena->next);
    }
    void *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memory;
}

char *arena_copy(struct arena *arena, struct bytes bytes)
{
    char *copy = arena_alloc(arena, bytes.size + 1);
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = 0;
    return copy;
}

char *arena_text(struct arena *arena, const char *text)
{
    return arena_copy(arena, bytes_of_text(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(heap) char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return arena_text(arena, text);
}

struct bytes arena_adopt(struct arena *arena, struct buffer *buffer)
{
    struct bytes bytes = buffer_bytes(buffer);
    vector_push(&arena->blocks, buffer->data);
    *buffer = (struct buffer){0};
    return bytes;
}

void arena_cleanup(struct arena *arena)
{
    FOR_EACH (block, &arena->blocks)
        free(*block);
    free(arena->blocks.items);
    *arena = (struct arena){0};
}

const char *string_pool_intern(struct string_pool *pool, const char *text)
{
    if (!text)
        text = "";
    uint64_t hash = hash_bytes(bytes_of_text(text));
    FOR_EACH_MATCH (match, &pool->index, hash)
        if (strcmp(pool->strings.items[match.id], text) == 0)
            return pool->strings.items[match.id];
    hash_index_add(&pool->index, hash, pool->strings.count);
    vector_push(&pool->strings, arena_text(&pool->arena, text));
    return *vector_last(&pool->strings);
}

void string_pool_cleanup(struct string_pool *pool)
{
    arena_cleanup(&pool->arena);
    vector_free(&pool->strings);
    hash_index_cleanup(&pool->index);
}
