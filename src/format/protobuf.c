#include "format/protobuf.h"

enum { TYPE_BITS = 3 };

bool protobuf_next(struct cursor *message, struct protobuf_field *field)
{
    if (!cursor_remaining(message))
        return false;
    uint64_t tag = cursor_varint(message);
    size_t start = message->offset;
    *field = (struct protobuf_field){tag >> TYPE_BITS, tag & ((1 << TYPE_BITS) - 1)};
    switch (field->type) {
    case WIRE_VARINT:
        field->value = cursor_varint(message);
        field->bytes = cursor_over(message->data + start, message->offset - start);
        break;
    case WIRE_BYTES:
        field->bytes = cursor_slice(message, cursor_varint(message));
        break;
    case WIRE_FIXED64:
        field->value = cursor_u64(message);
        break;
    case WIRE_FIXED32:
        field->value = cursor_u32(message);
        break;
    default:
        message->failed = true;
    }
    message->failed |= !field->number;
    return !message->failed;
}

bool protobuf_read_numbers(struct cursor message, uint64_t *values, size_t count)
{
    memset(values, 0, count * sizeof *values);
    for (struct protobuf_field field; protobuf_next(&message, &field);)
        if (field.number < count)
            values[field.number] = field.value;
    return !message.failed;
}

void protobuf_append_number(struct buffer *out, unsigned field, uint64_t value)
{
    if (!value)
        return;
    buffer_append_varint(out, field << TYPE_BITS | WIRE_VARINT);
    buffer_append_varint(out, value);
}

void protobuf_append_bytes(struct buffer *out, unsigned field, const void *bytes, size_t size)
{
    buffer_append_varint(out, field << TYPE_BITS | WIRE_BYTES);
    buffer_append_varint(out, size);
    buffer_append(out, bytes, size);
}

void protobuf_move(struct buffer *out, unsigned field, struct buffer *contents)
{
    protobuf_append_bytes(out, field, contents->data, contents->size);
    contents->size = 0;
}

void protobuf_append_numbers(struct buffer *out, unsigned field, const uint64_t *values,
                             size_t count)
{
    AUTO_BUFFER message = {0};
    for (unsigned number = 1; number < count; number++)
        protobuf_append_number(&message, number, values[number]);
    protobuf_move(out, field, &message);
}
