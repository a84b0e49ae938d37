#include "github/schema.h"

#include <math.h>

#include "base/json_text.h"

/* NOLINTBEGIN(misc-no-recursion): as deep as the structs nest, whatever the input */

enum { MOST_ITEMS = 10000 };

typedef ARRAY(char) any_array;

static const struct member text_members[] = {{"text", 0, MEMBER_TEXT}};
const struct schema text_schema = SCHEMA(const char *, text_members);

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

static double bounded(double number)
{
    return isnan(number) ? 0 : copysign(fmin(fabs(number), (double)INT64_MAX), number);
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
    case MEMBER_SMALL_COUNT:
        return *(const uint32_t *)place ? count_to_json(*(const uint32_t *)place) : NULL;
    case MEMBER_COUNT:
        return *(const uint64_t *)place ? count_to_json(*(const uint64_t *)place) : NULL;
    case MEMBER_OPTIONAL_COUNT: {
        const struct fact *count = place;
        return count->known ? count_to_json(count->value) : NULL;
    }
    case MEMBER_NUMBER:
    case MEMBER_AMOUNT: {
        double number = bounded(*(const double *)place);
        return number ? json_real(number) : NULL;
    }
    case MEMBER_TEXT:
    case MEMBER_OPTIONAL_TEXT: {
        const char *text = *(const char *const *)place;
        if (text && !*text && member->type == MEMBER_TEXT)
            return NULL;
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
        if (written && !member->key)
            json_object_update_new(object, written);
        else if (written)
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

static void read_array(const struct schema *schema, const json_t *stored, struct arena *arena,
                       void *place)
{
    size_t count = MIN(json_array_size(stored), MOST_ITEMS);
    any_array array = {NULL, count, count};
    if (count)
        array.items = memset(arena_allocate(arena, count * schema->size), 0, count * schema->size);
    for (size_t i = 0; i < count; i++)
        schema_read(schema, json_array_get(stored, i), arena, array.items + i * schema->size);
    memcpy(place, &array, sizeof array);
}

static void read_member(const struct member *member, json_t *stored, struct arena *arena,
                        void *place)
{
    uint64_t count = (uint64_t)MAX(json_integer_value(stored), 0);
    switch (member->type) {
    case MEMBER_FLAG:
        *(bool *)place = json_is_true(stored);
        break;
    case MEMBER_SMALL_COUNT:
        *(uint32_t *)place = (uint32_t)MIN(count, UINT32_MAX);
        break;
    case MEMBER_COUNT:
        *(uint64_t *)place = count;
        break;
    case MEMBER_OPTIONAL_COUNT:
        *(struct fact *)place = (struct fact){.known = json_is_integer(stored), .value = count};
        break;
    case MEMBER_NUMBER:
        *(double *)place = bounded(json_number_value(stored));
        break;
    case MEMBER_AMOUNT:
        *(double *)place = fmax(bounded(json_number_value(stored)), 0);
        break;
    case MEMBER_TEXT:
        *(const char **)place = arena_text(arena, json_string_value(stored)) ?: "";
        break;
    case MEMBER_OPTIONAL_TEXT:
        *(const char **)place = arena_text(arena, json_string_value(stored));
        break;
    case MEMBER_JSON:
        *(json_t **)place = json_incref(stored);
        break;
    case MEMBER_CHOICE:
        *(unsigned *)place = read_choice(member->names, stored);
        break;
    case MEMBER_STRUCT:
        schema_read(member->schema, stored, arena, place);
        break;
    case MEMBER_ARRAY:
        read_array(member->schema, stored, arena, place);
        break;
    }
}

void schema_read(const struct schema *schema, const json_t *object, struct arena *arena,
                 void *value)
{
    for (size_t i = 0; i < schema->count; i++) {
        const struct member *member = &schema->members[i];
        read_member(member, member->key ? json_object_get(object, member->key) : (json_t *)object,
                    arena, (char *)value + member->offset);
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
    }
}

/* NOLINTEND(misc-no-recursion) */

void *arena_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = 2 * count + 1;
    void *grown = arena_allocate(arena, *capacity * size);
    return count ? memcpy(grown, items, count * size) : grown;
}
