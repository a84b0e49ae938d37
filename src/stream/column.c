#include "stream/column.h"

#include "base/divisor.h"

static uint64_t code_value(enum coding coding, uint64_t value, uint64_t *last)
{
    uint64_t previous = *last;
    if (coding == CODING_PLAIN)
        return value;
    if (coding == CODING_FRESH && value <= previous)
        return 2 * value;
    *last = value;
    return coding == CODING_FRESH ? 2 * (value - previous) - 1 : zigzag_encode(value - previous);
}

void column_encode(struct buffer *out, enum coding coding, const uint64_t *values, size_t count)
{
    uint64_t unit = 0;
    for (size_t i = 0; i < count && unit != 1; i++)
        unit = greatest_common_divisor(unit, values[i]);
    buffer_append_varint(out, unit);
    if (!unit)
        return;
    AUTO_BUFFER numbers = {0};
    uint64_t last = 0;
    for (size_t i = 0; i < count; i++)
        buffer_append_varint(&numbers, code_value(coding, values[i] / unit, &last));
    buffer_append_varint(out, coding);
    buffer_append_varint(out, numbers.size);
    buffer_append(out, numbers.data, numbers.size);
}

struct column_reader column_open(struct cursor *section)
{
    struct column_reader column = {.unit = cursor_remaining(section) ? cursor_varint(section) : 0};
    if (column.unit) {
        column.coding = cursor_varint(section);
        column.numbers = cursor_slice(section, cursor_varint(section));
    }
    column.numbers.failed |= section->failed || column.coding >= CODING_COUNT;
    return column;
}

uint64_t column_next(struct column_reader *column)
{
    if (!column->unit)
        return 0;
    uint64_t number = cursor_varint(&column->numbers);
    if (column->coding == CODING_DELTA)
        number = column->last += zigzag_decode(number);
    else if (column->coding == CODING_FRESH)
        number = number & 1 ? (column->last += number / 2 + 1) : number / 2;
    return number * column->unit;
}
