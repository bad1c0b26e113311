#include "base/hash.h"

#include "base/reader.h"

uint64_t hash_bytes(struct bytes bytes)
{
    uint64_t hash = bytes.size;
    struct reader reader = reader_of(bytes);
    while (reader.left >= 8)
        hash = hash_pair(hash, reader_u64(&reader));
    return hash_pair(hash, reader.left ? reader_uint(&reader, reader.left) : 0);
}

static void hash_index_place(struct hash_index *index, struct hash_slot slot)
{
    size_t at = slot.hash;
    while (index->slots[at & index->mask].id_plus_one)
        at++;
    index->slots[at & index->mask] = slot;
}

void hash_index_add(struct hash_index *index, uint64_t hash, size_t id)
{
    size_t capacity = index->slots ? index->mask + 1 : 0;
    if (index->count * 2 >= capacity) {
        SCOPED(heap) struct hash_slot *old = index->slots;
        index->mask = (capacity ? capacity * 2 : 16) - 1;
        index->slots = xcalloc(index->mask + 1, sizeof *index->slots);
        for (size_t i = 0; i < capacity; i++)
            if (old[i].id_plus_one)
                hash_index_place(index, old[i]);
    }
    hash_index_place(index, (struct hash_slot){(uint32_t)hash, (uint32_t)id + 1});
    index->count++;
}

void hash_index_cleanup(struct hash_index *index)
{
    free(index->slots);
    *index = (struct hash_index){0};
}

static size_t map_home(const struct map *map, uint64_t key)
{
    return (size_t)hash_u64(key) & (map->capacity - 1);
}

static struct map_entry *map_slot(const struct map *map, uint64_t key)
{
    size_t at = map_home(map, key);
    while (map->entries[at].value && map->entries[at].key != key)
        at = (at + 1) & (map->capacity - 1);
    return &map->entries[at];
}

uint64_t map_get(const struct map *map, uint64_t key)
{
    return map->entries ? map_slot(map, key)->value : 0;
}

static void map_grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = xcalloc(map->capacity, sizeof *map->entries);
    FOR_EACH_ENTRY (entry, &old)
        *map_slot(map, entry->key) = *entry;
    free(old.entries);
}

/* Shifts later entries back into the hole, so that no tombstones pile up. */
static void map_remove_at(struct map *map, size_t hole)
{
    size_t mask = map->capacity - 1;
    for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        size_t home = map_home(map, map->entries[at].key);
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole].value = 0;
    map->count--;
}

void map_put(struct map *map, uint64_t key, uint64_t value)
{
    if (!map->entries || map->count * 2 >= map->capacity)
        map_grow(map);
    struct map_entry *slot = map_slot(map, key);
    if (value) {
        map->count += !slot->value;
        *slot = (struct map_entry){key, value};
    } else if (slot->value) {
        map_remove_at(map, (size_t)(slot - map->entries));
    }
}

const struct map_entry *map_next(const struct map *map, const struct map_entry *entry)
{
    for (size_t at = entry ? (size_t)(entry - map->entries) + 1 : 0; at < map->capacity; at++)
        if (map->entries[at].value)
            return &map->entries[at];
    return NULL;
}

void map_cleanup(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
