/* Stores C structs as JSON objects and reads them back, from one table of members for each struct.
 * A member that is zero, null or empty is not written, and one that is missing or of another type
 * reads as that. So a release can add members, and still read what others wrote.
 *
 * Such a struct owns its arrays and its JSON values, and borrows its text. */
#ifndef FLAME_GITHUB_SCHEMA_H
#define FLAME_GITHUB_SCHEMA_H

#include "base/arena.h"
#include "github/json.h"
#include "profile/profile.h"

enum member_type {
    MEMBER_FLAG,
    MEMBER_COUNT,
    MEMBER_OPTIONAL_COUNT,
    MEMBER_NUMBER,
    MEMBER_TEXT,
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

/* The rows of a table. A member is stored under its own name, so renaming one changes the format.
 */
#define MEMBER(type, name)                                                                   \
    {                                                                                        \
#name, offsetof(type, name),                                                               \
     _Generic(((type *)0)->name, bool: MEMBER_FLAG, uint64_t: MEMBER_COUNT,                     \
         struct fact: MEMBER_OPTIONAL_COUNT, double: MEMBER_NUMBER, const char *: MEMBER_TEXT, \
         json_t *: MEMBER_JSON) \
    }
#define CHOICE_MEMBER(type, name, names)                        \
    {                                                           \
#name, offsetof(type, name), MEMBER_CHOICE, NULL, names \
    }
#define STRUCT_MEMBER(type, name, schema)                     \
    {                                                         \
#name, offsetof(type, name), MEMBER_STRUCT, &(schema) \
    }
#define ARRAY_MEMBER(type, name, schema)                     \
    {                                                        \
#name, offsetof(type, name), MEMBER_ARRAY, &(schema) \
    }

/* A new object. Text is kept as it is if that is UTF-8, and else made printable. */
json_t *schema_write(const struct schema *schema, const void *value);

/* `value` is zeroed beforehand. Its text is copied into `texts`. `object` may be anything. */
void schema_read(const struct schema *schema, const json_t *object, struct arena *texts,
                 void *value);

/* Frees what the struct owns. */
void schema_release(const struct schema *schema, void *value);

#endif
