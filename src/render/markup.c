#include "render/markup.h"

#include "base/text.h"

enum { LONGEST_INTEGER = 20 };

static const char *const entities[] = {
    ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;"};

void markup_append_text(struct buffer *out, const char *text)
{
    for (;; text++) {
        size_t length = strcspn(text, "&<>\"");
        text_append_printable(out, text, length);
        text += length;
        if (!*text)
            return;
        buffer_append_text(out, entities[(unsigned char)*text]);
    }
}

void markup_append_integer(struct buffer *out, const char *prefix, uint64_t value)
{
    char *next = buffer_reserve(out, strlen(prefix) + LONGEST_INTEGER);
    while (*prefix)
        *next++ = *prefix++;
    for (uint64_t rest = value / 10; rest; rest /= 10)
        next++;
    out->size = (size_t)(next + 1 - out->data);
    do
        *next-- = (char)('0' + value % 10);
    while (value /= 10);
}

void markup_append_hundredths(struct buffer *out, const char *prefix, double value)
{
    uint64_t hundredths = (uint64_t)MIN(value * 100 + 0.5, 0x1p63);
    markup_append_integer(out, prefix, hundredths / 100);
    markup_append_integer(out, hundredths % 100 < 10 ? ".0" : ".", hundredths % 100);
}

void markup_append_pixels(struct buffer *out, const char *prefix, double value)
{
    markup_append_hundredths(out, prefix, value);
    while (out->data[out->size - 1] == '0')
        out->size--;
    out->size -= out->data[out->size - 1] == '.';
}

void markup_append_colour(struct buffer *out, const char *prefix, uint32_t colour)
{
    buffer_append_text(out, prefix);
    markup_append_integer(out, "rgb(", colour >> 16);
    markup_append_integer(out, ",", colour >> 8 & 0xff);
    markup_append_integer(out, ",", colour & 0xff);
    buffer_append_byte(out, ')');
}
