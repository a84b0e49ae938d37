#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

struct unit {
    const char *name;
    uint64_t factor;
};

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

/* Reads one number and its unit, adds it to `*sum` and steps over it. */
static bool add_quantity(const char **text, const struct unit *units, uint64_t *sum)
{
    char *end;
    double number = strtod(*text, &end);
    if (end == *text || (size_t)(end - *text) > strspn(*text, "0123456789."))
        return false;
    const char *name = skip_blanks(end);
    size_t length = 0;
    while (isalpha((unsigned char)name[length]))
        length++;
    *text = skip_blanks(name + length);
    for (; units->name; units++) {
        if (strlen(units->name) != length || strncasecmp(units->name, name, length) != 0)
            continue;
        double value = number * (double)units->factor + 0.5;
        /* Without a unit, "1 30" could mean many things. */
        if (value + (double)*sum >= 0x1p62 || (!length && (**text || *sum)))
            return false;
        *sum += (uint64_t)value;
        return true;
    }
    return false;
}

struct error *parse_count(const char *text, uint64_t *count)
{
    const char *digits = skip_blanks(text);
    char *end;
    errno = 0;
    *count = strtoull(digits, &end, 10);
    if (!isdigit((unsigned char)*digits) || errno || *skip_blanks(end))
        return error_usage("'%s' is not a whole number; write digits only, as in 100", text);
    return NULL;
}

struct error *parse_bytes(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {
        {"", 1},          {"b", 1},         {"k", 1 << 10},  {"kb", 1 << 10},
        {"kib", 1 << 10}, {"m", 1 << 20},   {"mb", 1 << 20}, {"mib", 1 << 20},
        {"g", 1 << 30},   {"gib", 1 << 30}, {"gb", 1 << 30}, {0},
    };
    const char *rest = skip_blanks(text);
    *bytes = 0;
    if (!add_quantity(&rest, units, bytes) || *rest)
        return error_usage("'%s' is not a size; write it as in 128K, 16M or 1G", text);
    return NULL;
}

struct error *parse_duration(const char *text, uint64_t *nanoseconds)
{
    static const struct unit units[] = {
        {"", SECOND},         {"us", MICROSECOND},  {"ms", MILLISECOND},
        {"s", SECOND},        {"sec", SECOND},      {"m", 60 * SECOND},
        {"min", 60 * SECOND}, {"h", 3600 * SECOND}, {0},
    };
    const char *rest = skip_blanks(text);
    *nanoseconds = 0;
    do {
        if (!add_quantity(&rest, units, nanoseconds))
            return error_usage("'%s' is not a duration; write it as in 500ms, 90s or 10m", text);
    } while (*rest);
    return NULL;
}

struct short_text format_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct short_text result = {{0}};
    char *next = result.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits[i];
    }
    return result;
}

struct short_text format_bytes(uint64_t bytes)
{
    static const char *const names[] = {"bytes", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    while (unit + 1 < LENGTH_OF(names) && bytes >> (10 * unit) >= 1024)
        unit++;
    uint64_t factor = UINT64_C(1) << (10 * unit);
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", bytes % factor ? 1 : 0,
             (double)bytes / (double)factor, names[unit]);
    return result;
}

struct short_text format_duration(uint64_t nanoseconds)
{
    struct short_text result;
    double seconds = (double)nanoseconds / (double)SECOND;
    unsigned whole = (unsigned)MIN(seconds + 0.5, 4e9);
    if (seconds < 0.9995)
        snprintf(result.text, sizeof result.text, "%.3g ms", seconds * 1000);
    else if (whole < 100)
        snprintf(result.text, sizeof result.text, "%.*f s", seconds < 10 ? 2 : 1, seconds);
    else if (whole < 3600)
        snprintf(result.text, sizeof result.text, "%u min %u s", whole / 60, whole % 60);
    else
        snprintf(result.text, sizeof result.text, "%u h %u min", whole / 3600, whole / 60 % 60);
    return result;
}
