/*
 * Hash tables. A hash_index finds dense ids whose items live in the caller's own array; a map
 * holds number-to-number pairs. Zeroed ones are empty. Their order must never reach output.
 */
#pragma once

#include "base/buffer.h"

static inline uint64_t hash_u64(uint64_t value)
{
    value = (value ^ value >> 32) * 0x9e3779b97f4a7c15U;
    value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9U;
    return value ^ value >> 32;
}

static inline uint64_t hash_pair(uint64_t first, uint64_t second)
{
    return hash_u64(first * 0xff51afd7ed558ccdU + second);
}

uint64_t hash_bytes(struct bytes bytes);

struct hash_slot {
    uint32_t hash;
    uint32_t id_plus_one;
};

struct hash_index {
    struct hash_slot *slots;
    size_t count, mask;
};

struct hash_search {
    const struct hash_index *index;
    uint32_t hash;
    size_t at;
    uint32_t id;
};

static inline struct hash_search hash_search_start(const struct hash_index *index, uint64_t hash)
{
    return (struct hash_search){index, (uint32_t)hash, (uint32_t)hash, 0};
}

static inline bool hash_search_next(struct hash_search *search)
{
    while (search->index->slots) {
        struct hash_slot slot = search->index->slots[search->at++ & search->index->mask];
        if (!slot.id_plus_one)
            break;
        if (slot.hash == search->hash) {
            search->id = slot.id_plus_one - 1;
            return true;
        }
    }
    return false;
}

/* Visits each `match.id` stored under the hash; the body compares the items themselves. */
#define FOR_EACH_MATCH(match, index, hash)                                                         \
    for (struct hash_search match = hash_search_start(index, hash); hash_search_next(&(match));)

void hash_index_add(struct hash_index *index, uint64_t hash, size_t id);
void hash_index_cleanup(struct hash_index *index);

/* A value of zero means that the key is absent. */
struct map_entry {
    uint64_t key, value;
};

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

uint64_t map_get(const struct map *map, uint64_t key);
/* Storing zero removes the key. */
void map_put(struct map *map, uint64_t key, uint64_t value);
void map_cleanup(struct map *map);

static inline void *map_entry_pointer(const struct map_entry *entry)
{
    return (void *)(uintptr_t)entry->value;
}

static inline void *map_get_pointer(const struct map *map, uint64_t key)
{
    return (void *)(uintptr_t)map_get(map, key);
}

static inline void map_put_pointer(struct map *map, uint64_t key, const void *value)
{
    map_put(map, key, (uintptr_t)value);
}

/* The first entry after `entry`, or the first of all for NULL. */
const struct map_entry *map_next(const struct map *map, const struct map_entry *entry);

/* The body must not change the map. */
#define FOR_EACH_ENTRY(entry, map)                                                                 \
    for (const struct map_entry *entry = NULL; (entry = map_next(map, entry));)
