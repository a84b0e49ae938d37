#include "base/text.h"

#include <unistr.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

void text_append_printable(struct buffer *out, const char *bytes, size_t size)
{
    size_t plain = 0;
    while (plain < size && bytes[plain] >= ' ' && bytes[plain] <= '~')
        plain++;
    buffer_append(out, bytes, plain);
    for (size_t i = plain; i < size;) {
        ucs4_t character;
        size_t length = (size_t)u8_mbtouc(&character, (const uint8_t *)bytes + i, size - i);
        if (character == '\t' || character == '\n' || character == '\r')
            buffer_append_byte(out, ' ');
        else if (character < 0x20 || (character >= 0x7f && character < 0xa0) ||
                 (character >= 0xfffd && character <= 0xffff))
            buffer_append_text(out, REPLACEMENT_CHARACTER);
        else
            buffer_append(out, bytes + i, length);
        i += length;
    }
}

void text_append_log_line(struct buffer *out, const char *text)
{
    for (const char *command; (command = strstr(text, "##[")); text = command + 2) {
        text_append_printable(out, text, (size_t)(command - text));
        buffer_append_text(out, "## ");
    }
    text_append_printable(out, text, strlen(text));
}

bool text_starts_with_any(const char *text, const char *const *prefixes)
{
    /* A picture asks this of every name, and the first byte nearly always settles it. */
    for (; *prefixes; prefixes++)
        if ((**prefixes == *text || !**prefixes) && text_starts_with(text, *prefixes))
            return true;
    return false;
}

bool text_ends_with_any(const char *text, const char *const *suffixes)
{
    for (; *suffixes; suffixes++)
        if (text_ends_with(text, *suffixes))
            return true;
    return false;
}

bool text_contains_any(const char *text, const char *const *parts)
{
    for (; *parts; parts++)
        if (strstr(text, *parts))
            return true;
    return false;
}
