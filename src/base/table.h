/* Interning tables: an array of records, each found again by its key, which is its first
 * `key_size` bytes and holds no padding. A record's id is its index. Nothing is ever removed, and a
 * zeroed table is empty. */
#ifndef FLAME_BASE_TABLE_H
#define FLAME_BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/array.h"
#include "base/hash.h"

#define TABLE_ABSENT UINT32_MAX

struct hash_slot {
    uint32_t hash;
    uint32_t id_plus_one; /* 0: free */
};

/* Open addressing from hashes to ids, at most half full. */
struct hash_index {
    struct hash_slot *slots;
    size_t capacity;  /* a power of two */
    size_t unindexed; /* records that table_intern_child() gave no slot */
};

/* At least doubles the capacity. `least_capacity` is 0 or a power of two. */
void hash_index_grow(struct hash_index *index, size_t least_capacity);

/* Makes room for one more id beside the `count` that are there. */
static inline void hash_index_reserve(struct hash_index *index, size_t count)
{
    if (count - index->unindexed >= index->capacity / 2)
        hash_index_grow(index, 0);
}

/* The slot that holds `key`, or the free one where it belongs, with its hash filled in. */
static inline struct hash_slot *hash_index_slot(struct hash_index *index, const void *records,
                                                size_t count, size_t record_size, const void *key,
                                                size_t key_size)
{
    hash_index_reserve(index, count);
    uint32_t hash = (uint32_t)hash_bytes(key, key_size);
    for (size_t position = hash;; position++) {
        struct hash_slot *slot = &index->slots[position & (index->capacity - 1)];
        if (!slot->id_plus_one) {
            slot->hash = hash;
            return slot;
        }
        if (slot->hash == hash && records &&
            !memcmp((const char *)records + (slot->id_plus_one - 1) * record_size, key, key_size))
            return slot;
    }
}

#define TABLE(type)              \
    struct {                     \
        type *items;             \
        size_t count, capacity;  \
        struct hash_index index; \
    }

#define table_slot(table, key, key_size)                                                          \
    hash_index_slot(&(table)->index, (table)->items, (table)->count, sizeof *(table)->items, key, \
                    key_size)

/* Not inline: gcc drops the calls of a function that it can see only prefetches. */
void hash_index_prefetch(const struct hash_index *index, uint32_t hash);

/* For a key that will soon be looked up: in a large table, that would wait for memory. */
#define table_prefetch(table, key, key_size) \
    hash_index_prefetch(&(table)->index, (uint32_t)hash_bytes(key, key_size))

/* The id of the record with this key, or TABLE_ABSENT. */
#define table_find(table, key, key_size) (table_slot(table, key, key_size)->id_plus_one - 1)

/* The id of the record with the key of `*record`; a copy is appended when there is none. */
#define table_intern(table, record, key_size)                                 \
    ({                                                                        \
        const __typeof__(*(table)->items) *interned = (record);               \
        struct hash_slot *found_slot = table_slot(table, interned, key_size); \
        if (!found_slot->id_plus_one) {                                       \
            array_push(table, *interned);                                     \
            found_slot->id_plus_one = (uint32_t)(table)->count;               \
        }                                                                     \
        found_slot->id_plus_one - 1;                                          \
    })

/* The same for a table that is a tree, where every record must come this way and `parent` is part
 * of the key. Most of a call stack is chains: a record that directly follows its parent is found
 * there, which spares it a slot and the cache miss. */
#define table_intern_child(table, record, key_size, parent)                   \
    ({                                                                        \
        const __typeof__(*(table)->items) *child = (record);                  \
        uint32_t child_id = (parent) + 1;                                     \
        if (child_id == (table)->count) {                                     \
            array_push(table, *child);                                        \
            (table)->index.unindexed++;                                       \
        } else if (memcmp(&(table)->items[child_id], child, key_size) != 0) { \
            child_id = table_intern(table, child, key_size);                  \
        }                                                                     \
        child_id;                                                             \
    })

#define table_deinit(table)                \
    do {                                   \
        free((table)->items);              \
        free((table)->index.slots);        \
        memset(table, 0, sizeof *(table)); \
    } while (0)

#endif
