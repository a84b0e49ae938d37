/* From our names and numbers to jansson's values, and from those to text. */
#ifndef FLAME_BASE_JSON_TEXT_H
#define FLAME_BASE_JSON_TEXT_H

#include <jansson.h>

#include "base/buffer.h"

/* A string of any bytes, cleaned as by text_append_printable(). */
json_t *json_printable(const char *bytes);

/* `weight` * 10^-decimals: an integer wherever jansson can hold it as one. */
json_t *json_weight(uint64_t weight, uint32_t decimals);

/* Appends the value and a line break. `flags` are those of json_dumps(). */
void json_append_line(struct buffer *out, const json_t *value, size_t flags);

#endif
