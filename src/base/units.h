/* Quantities as people type and read them. Parsers ignore letter case and surrounding blanks, and
 * return usage errors that show a good value. */
#ifndef FLAME_BASE_UNITS_H
#define FLAME_BASE_UNITS_H

#include <stdint.h>

#include "base/error.h"

struct error *parse_count(const char *text, uint64_t *count);
/* "128K", "16M", "1.5GiB": powers of 1024. */
struct error *parse_bytes(const char *text, uint64_t *bytes);
/* "90s", "500ms", "1h30m"; a bare number is seconds. */
struct error *parse_duration(const char *text, uint64_t *nanoseconds);

/* Returned by value, so `.text` can be an argument of printf. */
struct short_text {
    char text[32];
};

struct short_text format_count(uint64_t count);          /* 1,234 */
struct short_text format_bytes(uint64_t bytes);          /* 1.5 MiB */
struct short_text format_duration(uint64_t nanoseconds); /* 3.05 s */

#endif
