/* The one way to read binary input: little-endian, unaligned and checked. A read past the end
 * returns zero or null and sets `failed`, which stays set, so a parser checks once per record. The
 * cursor borrows its bytes. */
#ifndef FLAME_BASE_CURSOR_H
#define FLAME_BASE_CURSOR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *data;
    size_t size, offset;
    bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
    return (struct cursor){.data = data, .size = size};
}

static inline size_t cursor_remaining(const struct cursor *cursor)
{
    return cursor->failed ? 0 : cursor->size - cursor->offset;
}

/* Steps over `size` bytes and returns where they start. */
static inline const void *cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (cursor->failed || size > cursor->size - cursor->offset) {
        cursor->failed = true;
        return NULL;
    }
    cursor->offset += size;
    return cursor->data ? cursor->data + cursor->offset - size : NULL;
}

static inline const void *cursor_array(struct cursor *cursor, uint64_t count, size_t item_size)
{
    uint64_t size;
    cursor->failed |= __builtin_mul_overflow(count, item_size, &size);
    return cursor_bytes(cursor, size);
}

/* A cursor over the next `size` bytes. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
    const void *data = cursor_bytes(cursor, size);
    return cursor->failed ? (struct cursor){.failed = true} : cursor_over(data, size);
}

static inline void cursor_seek(struct cursor *cursor, uint64_t offset)
{
    if (offset > cursor->size)
        cursor->failed = true;
    else
        cursor->offset = offset;
}

/* An unsigned number of one to eight bytes. */
static inline uint64_t cursor_number(struct cursor *cursor, size_t size)
{
    uint64_t value = 0;
    const void *bytes = cursor_bytes(cursor, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    return (uint8_t)cursor_number(cursor, 1);
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    return (uint16_t)cursor_number(cursor, 2);
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_number(cursor, 4);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    return cursor_number(cursor, 8);
}

/* Unsigned LEB128. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return cursor->failed ? 0 : value;
    }
    cursor->failed = true;
    return 0;
}

/* A NUL-terminated string, in place. */
static inline const char *cursor_text(struct cursor *cursor)
{
    size_t remaining = cursor_remaining(cursor);
    size_t length = remaining ? strnlen((const char *)cursor->data + cursor->offset, remaining) : 0;
    return cursor_bytes(cursor, length + 1);
}

#endif
