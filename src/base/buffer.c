#include "base/buffer.h"

#include <stdio.h>

enum { LONGEST_VARINT = 10, USUAL_PRINTF_SIZE = 128 };

void buffer_deinit(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_append_varint(struct buffer *buffer, uint64_t value)
{
    char *next = buffer_reserve(buffer, LONGEST_VARINT);
    for (; value >= 0x80; value >>= 7)
        *next++ = (char)(value | 0x80);
    *next++ = (char)value;
    buffer->size = (size_t)(next - buffer->data);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    for (size_t room = USUAL_PRINTF_SIZE;;) {
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(buffer_reserve(buffer, room), room + 1, format, arguments);
        va_end(arguments);
        if (length < 0)
            memory_exhausted();
        if ((size_t)length <= room) {
            buffer->size += (size_t)length;
            return;
        }
        room = (size_t)length;
    }
}

char *buffer_text(struct buffer *buffer)
{
    *buffer_reserve(buffer, 0) = '\0';
    return buffer->data;
}

char *buffer_take_text(struct buffer *buffer)
{
    char *text = buffer_text(buffer);
    *buffer = (struct buffer){0};
    return text;
}
