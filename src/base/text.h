/* Names are bytes. These compare them, and turn them into text that is safe to show. */
#ifndef FLAME_BASE_TEXT_H
#define FLAME_BASE_TEXT_H

#include "base/buffer.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
/* A list that ends in a null. */
#define TEXTS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Appends valid UTF-8 on one line, fit for XML and JSON once escaped: tabs and line breaks become
 * spaces; other control characters, non-characters and invalid bytes become U+FFFD. */
void text_append_printable(struct buffer *out, const char *bytes, size_t size);

/* The same, and "##[" is broken up: the Actions runner obeys it anywhere in a log line. */
void text_append_log_line(struct buffer *out, const char *text);

static inline bool text_starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

static inline bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

/* Each takes a list that ends in a null. */
bool text_starts_with_any(const char *text, const char *const *prefixes);
bool text_ends_with_any(const char *text, const char *const *suffixes);
bool text_contains_any(const char *text, const char *const *parts);

#endif
