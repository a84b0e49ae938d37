#include "github/schema.h"

#include <math.h>

#include "base/json_text.h"

/* NOLINTBEGIN(misc-no-recursion): as deep as the structs nest, whatever the input */

typedef ARRAY(char) any_array;

/* By copying, since the member's own type is another. */
static any_array array_at(const void *place)
{
    any_array array;
    memcpy(&array, place, sizeof array);
    return array;
}

static json_t *count_to_json(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, INT64_MAX));
}

static json_t *write_array(const struct schema *schema, any_array array)
{
    json_t *items = array.count ? json_array() : NULL;
    for (size_t i = 0; i < array.count; i++)
        json_array_append_new(items, schema_write(schema, array.items + i * schema->size));
    return items;
}

static json_t *write_struct(const struct schema *schema, const void *place)
{
    json_auto_t *object = schema_write(schema, place);
    return json_object_size(object) ? json_incref(object) : NULL;
}

/* Null where there is nothing to write. */
static json_t *write_member(const struct member *member, const void *place)
{
    switch (member->type) {
    case MEMBER_FLAG:
        return *(const bool *)place ? json_true() : NULL;
    case MEMBER_COUNT:
        return *(const uint64_t *)place ? count_to_json(*(const uint64_t *)place) : NULL;
    case MEMBER_OPTIONAL_COUNT: {
        const struct fact *count = place;
        return count->known ? count_to_json(count->value) : NULL;
    }
    case MEMBER_NUMBER:
        return isnormal(*(const double *)place) ? json_real(*(const double *)place) : NULL;
    case MEMBER_TEXT: {
        const char *text = *(const char *const *)place;
        return text ? json_string(text) ?: json_printable(text) : NULL;
    }
    case MEMBER_JSON:
        return json_incref(*(json_t *const *)place);
    case MEMBER_CHOICE: {
        unsigned choice = *(const unsigned *)place;
        return choice ? json_string(member->names[choice]) : NULL;
    }
    case MEMBER_STRUCT:
        return write_struct(member->schema, place);
    case MEMBER_ARRAY:
        return write_array(member->schema, array_at(place));
    }
    return NULL;
}

json_t *schema_write(const struct schema *schema, const void *value)
{
    json_t *object = json_object();
    for (size_t i = 0; i < schema->count; i++) {
        const struct member *member = &schema->members[i];
        json_t *written = write_member(member, (const char *)value + member->offset);
        if (written)
            json_object_set_new(object, member->key, written);
    }
    return object;
}

static unsigned read_choice(const char *const *names, const json_t *stored)
{
    for (unsigned choice = 0; names[choice]; choice++)
        if (!strcmp(names[choice], json_string_value(stored) ?: ""))
            return choice;
    return 0;
}

static void read_array(const struct schema *schema, const json_t *stored, struct arena *texts,
                       void *place)
{
    size_t count = json_array_size(stored);
    any_array array = {count ? xcalloc(count, schema->size) : NULL, count, count};
    for (size_t i = 0; i < count; i++)
        schema_read(schema, json_array_get(stored, i), texts, array.items + i * schema->size);
    memcpy(place, &array, sizeof array);
}

static void read_member(const struct member *member, json_t *stored, struct arena *texts,
                        void *place)
{
    uint64_t count = (uint64_t)MAX(json_integer_value(stored), 0);
    switch (member->type) {
    case MEMBER_FLAG:
        *(bool *)place = json_is_true(stored);
        break;
    case MEMBER_COUNT:
        *(uint64_t *)place = count;
        break;
    case MEMBER_OPTIONAL_COUNT:
        *(struct fact *)place = (struct fact){.known = json_is_integer(stored), .value = count};
        break;
    case MEMBER_NUMBER:
        *(double *)place = json_number_value(stored);
        break;
    case MEMBER_TEXT:
        if (json_is_string(stored))
            *(const char **)place =
                arena_copy_text(texts, json_string_value(stored), json_string_length(stored));
        break;
    case MEMBER_JSON:
        *(json_t **)place = json_incref(stored);
        break;
    case MEMBER_CHOICE:
        *(unsigned *)place = read_choice(member->names, stored);
        break;
    case MEMBER_STRUCT:
        schema_read(member->schema, stored, texts, place);
        break;
    case MEMBER_ARRAY:
        read_array(member->schema, stored, texts, place);
        break;
    }
}

void schema_read(const struct schema *schema, const json_t *object, struct arena *texts,
                 void *value)
{
    for (size_t i = 0; i < schema->count; i++) {
        const struct member *member = &schema->members[i];
        json_t *stored = json_object_get(object, member->key);
        if (stored)
            read_member(member, stored, texts, (char *)value + member->offset);
    }
}

void schema_release(const struct schema *schema, void *value)
{
    for (size_t i = 0; i < schema->count; i++) {
        const struct member *member = &schema->members[i];
        void *place = (char *)value + member->offset;
        if (member->type == MEMBER_JSON)
            json_decref(*(json_t **)place);
        if (member->type == MEMBER_STRUCT)
            schema_release(member->schema, place);
        if (member->type == MEMBER_ARRAY) {
            any_array array = array_at(place);
            for (size_t item = 0; item < array.count; item++)
                schema_release(member->schema, array.items + item * member->schema->size);
            free(array.items);
        }
    }
}

/* NOLINTEND(misc-no-recursion) */
