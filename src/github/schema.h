/* Stores C structs as JSON objects and reads them back, from one table of members for each struct.
 * A member that is zero, null or empty is not written, and one that is missing or of another type
 * reads as that. So a release can add members, and still read what others wrote.
 *
 * The text and the arrays of such a struct live in an arena. It owns only its JSON values, and
 * without any it can be copied freely. */
#ifndef FLAME_GITHUB_SCHEMA_H
#define FLAME_GITHUB_SCHEMA_H

#include "base/arena.h"
#include "github/json.h"
#include "profile/profile.h"

enum member_type {
    MEMBER_FLAG,
    MEMBER_SMALL_COUNT,
    MEMBER_COUNT,
    MEMBER_OPTIONAL_COUNT,
    MEMBER_NUMBER,        /* at most as large as a count */
    MEMBER_AMOUNT,        /* a number that is not negative */
    MEMBER_TEXT,          /* never null once it is read */
    MEMBER_OPTIONAL_TEXT, /* null where it is missing */
    MEMBER_JSON,
    MEMBER_CHOICE, /* an enum, stored by name */
    MEMBER_STRUCT,
    MEMBER_ARRAY, /* an ARRAY() of structs */
};

struct member {
    const char *key;
    size_t offset;
    enum member_type type;
    const struct schema *schema; /* of a struct, or of an array's items */
    const char *const *names;    /* of a choice's values, and then a null pointer */
};

struct schema {
    size_t size;
    const struct member *members;
    size_t count;
};

#define SCHEMA(type, members)                     \
    {                                             \
        sizeof(type), members, LENGTH_OF(members) \
    }

/* A table's rows. A member is stored under its own name, so renaming one changes the format. */
/* clang-format off */
#define MEMBER(type, name) {#name, offsetof(type, name), _Generic(((type *)0)->name, \
    bool: MEMBER_FLAG,                                                               \
    uint32_t: MEMBER_SMALL_COUNT,                                                    \
    uint64_t: MEMBER_COUNT,                                                          \
    struct fact: MEMBER_OPTIONAL_COUNT,                                              \
    double: MEMBER_NUMBER,                                                           \
    const char *: MEMBER_OPTIONAL_TEXT,                                              \
    json_t *: MEMBER_JSON)}
#define AMOUNT_MEMBER(type, name) {#name, offsetof(type, name), MEMBER_AMOUNT}
#define TEXT_MEMBER(type, name) {#name, offsetof(type, name), MEMBER_TEXT}
#define CHOICE_MEMBER(type, name, names) {#name, offsetof(type, name), MEMBER_CHOICE, NULL, names}
#define STRUCT_MEMBER(type, name, schema) {#name, offsetof(type, name), MEMBER_STRUCT, &(schema)}
#define ARRAY_MEMBER(type, name, schema) {#name, offsetof(type, name), MEMBER_ARRAY, &(schema)}
/* A struct whose members are stored among those of the struct around it. */
#define FLAT_MEMBER(type, name, schema) {NULL, offsetof(type, name), MEMBER_STRUCT, &(schema)}
/* clang-format on */

/* For the items of an ARRAY(const char *). */
extern const struct schema text_schema;

/* A new object. Text is kept as it is if that is UTF-8, and else made printable. */
json_t *schema_write(const struct schema *schema, const void *value);

/* Sets every member that the schema lists. `object` may be anything. */
void schema_read(const struct schema *schema, const json_t *object, struct arena *arena,
                 void *value);

/* Lets go of the JSON values. Those in arrays are not looked for. */
void schema_release(const struct schema *schema, void *value);

static inline const char *arena_text(struct arena *arena, const char *text)
{
    return text ? arena_copy_text(arena, text, strlen(text)) : NULL;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t size);

/* array_push() for an array that lives in an arena. */
#define arena_push(arena, array, ...)                                                             \
    do {                                                                                          \
        __typeof__(*(array)->items) pushed = __VA_ARGS__;                                         \
        (array)->items =                                                                          \
            arena_grow(arena, (array)->items, (array)->count, &(array)->capacity, sizeof pushed); \
        (array)->items[(array)->count++] = pushed;                                                \
    } while (0)

#endif
