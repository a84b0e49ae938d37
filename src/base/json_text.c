#include "base/json_text.h"

#include <float.h>
#include <math.h>

#include "base/text.h"

json_t *json_printable(const char *bytes)
{
    AUTO_BUFFER text = {0};
    text_append_printable(&text, bytes, strlen(bytes));
    return json_string(buffer_text(&text));
}

json_t *json_weight(uint64_t weight, uint32_t decimals)
{
    if (decimals || weight > INT64_MAX)
        return json_real((double)weight / pow(10, decimals));
    return json_integer((json_int_t)weight);
}

static int append_piece(const char *piece, size_t size, void *out)
{
    buffer_append(out, piece, size);
    return 0;
}

void json_append_line(struct buffer *out, const json_t *value, size_t flags)
{
    /* jansson reports a failed allocation as a null value, far from where it happened. */
    if (json_dump_callback(value, append_piece, out, flags | JSON_REAL_PRECISION(DBL_DIG)))
        memory_exhausted();
    buffer_append_byte(out, '\n');
}
