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

string_id string_table_intern(struct string_table *table, const char *text, size_t length)
{
    if (!length)
        return 0;
    hash_index_reserve(&table->index, table->count);
    uint32_t hash = (uint32_t)hash_bytes(text, length);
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
