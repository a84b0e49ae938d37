/* Reading JSON that others wrote. A path is keys joined by dots, as in "pull_request.head.sha".
 * Whatever is missing or of another type reads as empty, so callers need no checks of their own.
 * Results are borrowed from `object`, which may be null. */
#ifndef FLAME_GITHUB_JSON_H
#define FLAME_GITHUB_JSON_H

#include <jansson.h>
#include <stdint.h>

#include "base/buffer.h"

json_t *json_field(const json_t *object, const char *path);
const char *json_field_text(const json_t *object, const char *path);
bool json_field_is(const json_t *object, const char *path, const char *text);
bool json_field_flag(const json_t *object, const char *path);
/* A whole number that is not negative, such as an id. */
uint64_t json_field_count(const json_t *object, const char *path);

/* These set one key. */
void json_field_set_flag(json_t *object, const char *key, bool flag);
void json_field_set_count(json_t *object, const char *key, uint64_t count);

struct json_position {
    const json_t *items;
    size_t next;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a declared name */
#define json_for_each(item, array)                                                          \
    for (struct json_position item##_at = {array}; item##_at.items; item##_at.items = NULL) \
        for (json_t * item; (item = json_array_get(item##_at.items, item##_at.next++));)
/* NOLINTEND(bugprone-macro-parentheses) */

/* `*value` is a new reference. `what` is for messages. */
struct error *parse_json(const struct buffer *text, const char *what, json_t **value);
struct error *read_json(const char *path, json_t **value);
void append_json(struct buffer *out, const json_t *value);
struct error *write_json(const char *path, const json_t *value);

#endif
