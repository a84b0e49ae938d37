#include "python/line_table.h"

/* The instructions that one entry covers. */
struct run {
    int64_t units, line_change;
    bool has_line;
};

/* In 3.10 an entry is a count of bytes and a signed change of line. */
static struct run next_pair(struct cursor *table)
{
    int64_t units = cursor_u8(table) / 2;
    int64_t byte = cursor_u8(table);
    int64_t change = byte > INT8_MAX ? byte - 256 : byte;
    return change == INT8_MIN ? (struct run){units} : (struct run){units, change, true};
}

/* Six bits to a byte, lowest first. */
static uint32_t next_number(struct cursor *table)
{
    uint32_t number = 0;
    uint8_t byte = 0x40;
    for (unsigned shift = 0; byte & 0x40 && shift < 32; shift += 6) {
        byte = cursor_u8(table);
        number |= (uint32_t)(byte & 0x3f) << shift;
    }
    return number;
}

static int64_t next_signed_number(struct cursor *table)
{
    uint32_t number = next_number(table);
    return number & 1 ? -(int64_t)(number >> 1) : number >> 1;
}

/* From 3.11 the first byte holds the entry's form and its length. Columns are skipped. */
static struct run next_location(struct cursor *table)
{
    enum { FIRST_ONE_LINE = 10, NO_COLUMNS = 13, LONG = 14, NO_LOCATION = 15, LONG_EXTRAS = 3 };
    uint8_t first = cursor_u8(table);
    int form = first >> 3 & 0xf;
    struct run run = {(first & 7) + 1, .has_line = form != NO_LOCATION};
    if (form < FIRST_ONE_LINE) {
        cursor_u8(table);
    } else if (form < NO_COLUMNS) {
        run.line_change = form - FIRST_ONE_LINE;
        cursor_u16(table);
    } else if (form != NO_LOCATION) {
        run.line_change = next_signed_number(table);
    }
    for (int i = 0; form == LONG && i < LONG_EXTRAS; i++)
        next_number(table);
    return run;
}

bool line_table_find(unsigned minor_version, struct cursor table, uint32_t first_line,
                     int64_t instruction, uint32_t *line)
{
    *line = first_line;
    if (instruction < 0)
        return instruction == -1;
    /* Tools that generate code may leave the table out. */
    if (!cursor_remaining(&table)) {
        *line = 0;
        return true;
    }
    int64_t current = first_line;
    while (cursor_remaining(&table) && !table.failed) {
        const struct run run = minor_version == 10 ? next_pair(&table) : next_location(&table);
        current += run.line_change;
        instruction -= run.units;
        if (instruction < 0) {
            *line = run.has_line && current > 0 && current <= INT32_MAX ? (uint32_t)current : 0;
            return true;
        }
    }
    return false;
}
