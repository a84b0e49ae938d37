#include "render/packed.h"

#include <zlib.h>

/* Higher levels take several times as long over a call tree, to save a few percent. */
enum { DEFLATE_LEVEL = 4 };

static void append_base64(const uint8_t *bytes, size_t size, struct buffer *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t i = 0; i < size; i += 3) {
        uint32_t group = 0;
        for (size_t k = i; k < i + 3; k++)
            group = group << 8 | (k < size ? bytes[k] : 0);
        char text[] = "====";
        for (size_t k = 0; k < 4 && i + k <= size; k++)
            text[k] = digits[group >> (18 - 6 * k) & 0x3f];
        buffer_append(out, text, 4);
    }
}

void packed_write(const char *name, size_t metric, struct buffer *columns, size_t count,
                  struct buffer *out)
{
    AUTO_BUFFER plain = {0};
    for (struct buffer *column = columns; column < columns + count; column++) {
        buffer_append_varint(&plain, column->size);
        buffer_append(&plain, column->data, column->size);
        buffer_deinit(column);
    }
    uLongf size = compressBound(plain.size);
    AUTO_FREE uint8_t *deflated = xmalloc(size);
    /* With this much room, only a lack of memory makes it fail. */
    if (compress2(deflated, &size, (const Bytef *)plain.data, plain.size, DEFLATE_LEVEL) != Z_OK)
        abort();
    buffer_printf(out, "<metadata id=\"%s-%zu\">", name, metric);
    append_base64(deflated, size, out);
    buffer_append_text(out, "</metadata>\n");
}
