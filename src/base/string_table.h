/* Interned strings. They are bytes, in no particular encoding. Id 0 is the empty string, ids count
 * up from there, and a string's address stays valid until the table goes. */
#ifndef FLAME_BASE_STRING_TABLE_H
#define FLAME_BASE_STRING_TABLE_H

#include "base/arena.h"
#include "base/table.h"

typedef uint32_t string_id;

struct interned_string {
    const char *text; /* NUL-terminated */
    size_t length;
};

struct string_table {
    struct interned_string *items;
    size_t count, capacity;
    struct hash_index index;
    struct arena arena;
};

void string_table_init(struct string_table *table);
void string_table_deinit(struct string_table *table);

string_id string_table_intern(struct string_table *table, const char *text, size_t length);
/* The same for several texts, which need no NUL. In a large table it is quicker, because their
 * cache misses overlap. */
void string_table_intern_all(struct string_table *table, const struct interned_string *texts,
                             size_t count, string_id *ids);

static inline const char *string_table_text(const struct string_table *table, string_id id)
{
    return table->items[id].text;
}

#endif
