/* A growable run of bytes, for building text and binary output. A zeroed buffer is empty. */
#ifndef FLAME_BASE_BUFFER_H
#define FLAME_BASE_BUFFER_H

#include <stdint.h>
#include <string.h>

#include "base/array.h"

struct buffer {
    char *data;
    size_t size, capacity;
};

#define AUTO_BUFFER AUTO(buffer_deinit) struct buffer

void buffer_deinit(struct buffer *buffer);

/* Room for `size` more bytes, which the caller fills and then adds to `buffer->size`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t size)
{
    buffer->data = array_grow(buffer->data, &buffer->capacity, buffer->size + size + 1, 1);
    return buffer->data + buffer->size;
}

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size)
        memcpy(buffer_reserve(buffer, size), bytes, size);
    buffer->size += size;
}

static inline void buffer_append_byte(struct buffer *buffer, char byte)
{
    buffer_append(buffer, &byte, 1);
}

static inline void buffer_append_text(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

/* Unsigned LEB128, as protobuf and DWARF have it. */
void buffer_append_varint(struct buffer *buffer, uint64_t value);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);

/* The contents, NUL-terminated; valid until the buffer next changes. */
char *buffer_text(struct buffer *buffer);
/* The same, but the caller owns it and the buffer is left empty. */
char *buffer_take_text(struct buffer *buffer);

#endif
