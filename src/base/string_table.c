#include "base/string_table.h"

void string_table_init(struct string_table *table)
{
    *table = (struct string_table){0};
    array_push(table, {"", 0});
}

void string_table_deinit(struct string_table *table)
{
    arena_deinit(&table->arena);
    table_deinit(table);
}

static string_id intern_hashed(struct string_table *table, const char *text, size_t length,
                               uint32_t hash)
{
    if (!length)
        return 0;
    hash_index_reserve(&table->index, table->count);
    for (size_t position = hash;; position++) {
        struct hash_slot *slot = &table->index.slots[position & (table->index.capacity - 1)];
        if (!slot->id_plus_one) {
            array_push(table, {arena_copy_text(&table->arena, text, length), length});
            *slot = (struct hash_slot){hash, (uint32_t)table->count};
            return slot->id_plus_one - 1;
        }
        if (slot->hash != hash)
            continue;
        const struct interned_string *known = &table->items[slot->id_plus_one - 1];
        if (known->length == length && !memcmp(known->text, text, length))
            return slot->id_plus_one - 1;
    }
}

string_id string_table_intern(struct string_table *table, const char *text, size_t length)
{
    return intern_hashed(table, text, length, (uint32_t)hash_bytes(text, length));
}

/* The empty string if there is none. */
static const struct interned_string *first_with_hash(const struct string_table *table,
                                                     uint32_t hash)
{
    for (size_t position = hash;; position++) {
        const struct hash_slot *slot = &table->index.slots[position & (table->index.capacity - 1)];
        if (!slot->id_plus_one || slot->hash == hash)
            return &table->items[MAX(slot->id_plus_one, 1) - 1];
    }
}

void string_table_intern_all(struct string_table *table, const struct interned_string *texts,
                             size_t count, string_id *ids)
{
    uint32_t *hashes = ids;
    for (size_t i = 0; i < count; i++) {
        hashes[i] = (uint32_t)hash_bytes(texts[i].text, texts[i].length);
        hash_index_prefetch(&table->index, hashes[i]);
    }
    for (size_t i = 0; i < count && table->index.capacity; i++) {
        const struct interned_string *likely = first_with_hash(table, hashes[i]);
        __builtin_prefetch(likely->text);
        __builtin_prefetch(likely->text + likely->length);
    }
    for (size_t i = 0; i < count; i++)
        ids[i] = intern_hashed(table, texts[i].text, texts[i].length, hashes[i]);
}
