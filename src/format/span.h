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

static inline string_id span_intern(struct span span, struct string_table *table)
{
    return string_table_intern(table, span.start, span_length(span));
}

#endif
