#include "github/json.h"

#include "base/file.h"

enum { LARGEST_JSON_FILE = 64 << 20 };

json_t *json_field(const json_t *object, const char *path)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1) {
        AUTO_FREE char *key = xstrndup(path, (size_t)(dot - path));
        object = json_object_get(object, key);
    }
    return json_object_get(object, path);
}

const char *json_field_text(const json_t *object, const char *path)
{
    return json_string_value(json_field(object, path)) ?: "";
}

bool json_field_is(const json_t *object, const char *path, const char *text)
{
    return !strcmp(json_field_text(object, path), text);
}

bool json_field_flag(const json_t *object, const char *path)
{
    return json_is_true(json_field(object, path));
}

uint64_t json_field_count(const json_t *object, const char *path)
{
    json_int_t count = json_integer_value(json_field(object, path));
    return count > 0 ? (uint64_t)count : 0;
}

void json_field_set_flag(json_t *object, const char *key, bool flag)
{
    json_object_set_new(object, key, json_boolean(flag));
}

void json_field_set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)MIN(count, INT64_MAX)));
}

struct error *parse_json(const struct buffer *text, const char *what, json_t **value)
{
    json_error_t fault;
    *value = json_loadb(text->data ?: "", text->size, JSON_DECODE_ANY, &fault);
    return *value ? NULL : error_new("%s is not JSON: line %d: %s", what, fault.line, fault.text);
}

struct error *read_json(const char *path, json_t **value)
{
    AUTO_BUFFER text = {0};
    TRY(file_read(path, LARGEST_JSON_FILE, &text));
    return parse_json(&text, path, value);
}

void append_json(struct buffer *out, const json_t *value)
{
    AUTO_FREE char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    buffer_append_text(out, text ?: "null");
}

struct error *write_json(const char *path, const json_t *value)
{
    AUTO_BUFFER text = {0};
    append_json(&text, value);
    return file_replace(path, text.data, text.size, NULL);
}
