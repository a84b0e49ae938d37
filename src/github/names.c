#include "github/names.h"

#include <unistr.h>
#include <zlib.h>

#include "base/text.h"

/* With a commit and a suffix, a key still fits in a file name. */
enum { LONGEST_KEY = 96 };

/* Forbidden in an artifact's name, or special in upload-artifact's path or in an expression. */
#define UNSAFE_CHARACTERS "\":<>|*?\\/[]{}"

static bool is_safe_at(const char *name, size_t position)
{
    unsigned char byte = name[position];
    if (position == 0 && (byte == '.' || byte == ' '))
        return false;
    return byte >= ' ' && byte != 0x7f && !strchr(UNSAFE_CHARACTERS, byte);
}

/* `identity` is hashed where the key alone would not tell names apart. */
static char *make_key(const char *name, const char *identity, bool is_ambiguous)
{
    size_t length = strnlen(name, LONGEST_KEY);
    const uint8_t *invalid = u8_check((const uint8_t *)name, length);
    if (invalid)
        length = (size_t)(invalid - (const uint8_t *)name);
    AUTO_BUFFER key = {0};
    for (size_t i = 0; i < length; i++)
        buffer_append_byte(&key, is_safe_at(name, i) ? name[i] : '_');
    if (is_ambiguous || strcmp(buffer_text(&key), name) != 0)
        buffer_printf(&key, "-%08lx", crc32_z(0, (const Bytef *)identity, strlen(identity)));
    return buffer_take_text(&key);
}

char *key_of_name(const char *name)
{
    return make_key(name, name, false);
}

/* An object's members count as values of their own, as they do in the names that GitHub gives. */
static json_t *matrix_values(json_t *matrix)
{
    json_t *values = json_array();
    const char *key;
    json_t *value;
    json_t *member;
    json_object_foreach (matrix, key, value) {
        if (!json_is_object(value))
            json_array_append(values, value);
        const char *member_key;
        json_object_foreach (value, member_key, member)
            json_array_append(values, member);
    }
    return values;
}

static void append_values(struct buffer *out, const json_t *values, const char *opening,
                          const char *separator)
{
    json_for_each (value, values) {
        buffer_append_text(out, opening);
        opening = separator;
        if (json_is_string(value))
            buffer_append_text(out, json_string_value(value));
        else if (json_is_real(value))
            buffer_printf(out, "%.15g", json_real_value(value));
        else
            append_json(out, value);
    }
}

char *name_of_job(const char *job, json_t *matrix)
{
    json_auto_t *values = matrix_values(matrix);
    AUTO_BUFFER name = {0};
    buffer_append_text(&name, job);
    append_values(&name, values, " (", ", ");
    buffer_append_text(&name, json_array_size(values) ? ")" : "");
    return buffer_take_text(&name);
}

char *key_of_job(const char *job, json_t *matrix)
{
    json_auto_t *values = matrix_values(matrix);
    AUTO_BUFFER name = {0};
    AUTO_BUFFER identity = {0};
    buffer_append_text(&name, job);
    append_values(&name, values, "-", "_");
    buffer_append_text(&identity, job);
    append_values(&identity, values, "\n", "\n");
    bool is_ambiguous =
        json_array_size(values) > 1 && strchr(strchr(buffer_text(&identity), '\n'), '_');
    return make_key(buffer_text(&name), buffer_text(&identity), is_ambiguous);
}

char *key_of_bundle(const char *artifact)
{
    if (!text_ends_with(artifact, BUNDLE_SUFFIX))
        return NULL;
    const char *dot = memrchr(artifact, '.', strlen(artifact) - strlen(BUNDLE_SUFFIX));
    bool has_commit = dot && !strcmp(dot + 1 + strspn(dot + 1, HEXADECIMAL_DIGITS), BUNDLE_SUFFIX);
    return has_commit ? xstrndup(artifact, (size_t)(dot - artifact)) : NULL;
}
