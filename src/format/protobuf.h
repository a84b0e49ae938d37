/* The wire format of Protocol Buffers, as much as pprof uses. */
#ifndef FLAME_FORMAT_PROTOBUF_H
#define FLAME_FORMAT_PROTOBUF_H

#include "base/buffer.h"
#include "base/cursor.h"

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

struct protobuf_field {
    uint64_t number;
    enum wire_type type;
    uint64_t value; /* 0 for WIRE_BYTES */
    /* A nested message, a string or packed numbers. A single varint is here too, so that repeated
     * numbers read the same whether they are packed or not. */
    struct cursor bytes;
};

/* False at the end of the message, or with `message->failed` set. */
bool protobuf_next(struct cursor *message, struct protobuf_field *field);

/* Reads a message of single numbers into `values`, by field number. Others are 0 or ignored. */
bool protobuf_read_numbers(struct cursor message, uint64_t *values, size_t count);

/* A zero is left out, as proto3 has it. */
void protobuf_append_number(struct buffer *out, unsigned field, uint64_t value);
void protobuf_append_bytes(struct buffer *out, unsigned field, const void *bytes, size_t size);
/* Appends `contents` as one field, and empties it for the next. */
void protobuf_move(struct buffer *out, unsigned field, struct buffer *contents);
/* The converse of protobuf_read_numbers(), as one field. */
void protobuf_append_numbers(struct buffer *out, unsigned field, const uint64_t *values,
                             size_t count);

#endif
