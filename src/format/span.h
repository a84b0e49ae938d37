/* A piece of a line of text. It borrows its bytes, which no NUL ends. */
#ifndef FLAME_FORMAT_SPAN_H
#define FLAME_FORMAT_SPAN_H

#include <stdbool.h>
#include <string.h>

#include "base/string_table.h"

struct span {
    const char *start, *end;
};

static inline bool ascii_is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r';
}

static inline bool ascii_is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline size_t span_length(struct span span)
{
    return (size_t)(span.end - span.start);
}

static inline bool span_is_empty(struct span span)
{
    return span.start == span.end;
}

static inline struct span span_of(const char *text)
{
    return (struct span){text, text + strlen(text)};
}

static inline bool span_is_indented(struct span line)
{
    return !span_is_empty(line) && (*line.start == ' ' || *line.start == '\t');
}

/* The first place that holds `text`, or null. */
static inline const char *span_find(struct span span, const char *text)
{
    return memmem(span.start, span_length(span), text, strlen(text));
}

static inline bool span_starts_with(struct span span, const char *prefix)
{
    return span_length(span) >= strlen(prefix) && !memcmp(span.start, prefix, strlen(prefix));
}

static inline bool span_equals(struct span span, const char *text)
{
    return span_length(span) == strlen(text) && span_starts_with(span, text);
}

/* These two return whether it was there. */
static inline bool span_drop_prefix(struct span *span, const char *prefix)
{
    bool found = span_starts_with(*span, prefix);
    span->start += found ? strlen(prefix) : 0;
    return found;
}

static inline bool span_drop_suffix(struct span *span, const char *suffix)
{
    size_t length = strlen(suffix);
    if (span_length(*span) < length || memcmp(span->end - length, suffix, length) != 0)
        return false;
    span->end -= length;
    return true;
}

static inline struct span span_trim(struct span span)
{
    while (span.start < span.end && ascii_is_blank(*span.start))
        span.start++;
    while (span.start < span.end && ascii_is_blank(span.end[-1]))
        span.end--;
    return span;
}

/* These two remove a word from one end and return it; it is empty when none is left. */
static inline struct span span_take_first_word(struct span *span)
{
    while (span->start < span->end && ascii_is_blank(*span->start))
        span->start++;
    const char *start = span->start;
    while (span->start < span->end && !ascii_is_blank(*span->start))
        span->start++;
    return (struct span){start, span->start};
}

static inline struct span span_take_last_word(struct span *span)
{
    while (span->start < span->end && ascii_is_blank(span->end[-1]))
        span->end--;
    const char *end = span->end;
    while (span->start < span->end && !ascii_is_blank(span->end[-1]))
        span->end--;
    return (struct span){span->end, end};
}

/* False for an empty word. */
static inline bool span_consists_of(struct span word, const char *bytes)
{
    for (const char *byte = word.start; byte < word.end; byte++)
        if (!*byte || !strchr(bytes, *byte))
            return false;
    return !span_is_empty(word);
}

/* Steps over the digits at the start. False if there are none, or too many. */
static inline bool span_take_decimal(struct span *text, uint64_t *value)
{
    enum { MOST_DIGITS = 19 };
    const char *start = text->start;
    const char *digit = start;
    uint64_t number = 0;
    for (; digit < text->end && ascii_is_digit(*digit); digit++)
        number = number * 10 + (unsigned)(*digit - '0');
    text->start = digit;
    *value = number;
    return digit > start && digit - start <= MOST_DIGITS;
}

static inline bool span_parse_decimal(struct span word, uint64_t *value)
{
    return span_take_decimal(&word, value) && span_is_empty(word);
}

/* In lower case, without "0x". */
static inline bool span_parse_hexadecimal(struct span word, uint64_t *value)
{
    *value = 0;
    for (const char *digit = word.start; digit < word.end; digit++) {
        if (!ascii_is_digit(*digit) && (*digit < 'a' || *digit > 'f'))
            return false;
        *value =
            *value << 4 | (unsigned)(ascii_is_digit(*digit) ? *digit - '0' : *digit - 'a' + 10);
    }
    return !span_is_empty(word) && span_length(word) <= 2 * sizeof *value;
}

static inline string_id span_intern(struct span span, struct string_table *table)
{
    return string_table_intern(table, span.start, span_length(span));
}

#endif
