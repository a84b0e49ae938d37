#include "base/markdown.h"

#include <ctype.h>
#include <unistr.h>

#include "base/text.h"

#define ZERO_WIDTH_SPACE "&#8203;"

void markdown_verbatim(struct buffer *out, const char *text, size_t limit)
{
    const uint8_t *start = (const uint8_t *)text;
    const uint8_t *end = start;
    for (ucs4_t character; *end && limit; limit--)
        end += u8_mbtouc(&character, end, strnlen((const char *)end, sizeof character));
    text_append_printable(out, text, (size_t)(end - start));
    buffer_append_text(out, *end ? "…" : "");
}

static bool is_markup(const char *text, size_t position)
{
    const char *here = text + position;
    unsigned char before = position ? here[-1] : ' ';
    switch (*here) {
    case '_':
        return !isalnum(before) || !isalnum((unsigned char)here[1]);
    case ':':
        return here[1] == '/';
    case '.':
        return position >= strlen("www") &&
               !strncasecmp(here - strlen("www"), "www", strlen("www"));
    default:
        return strchr("\\`*[]<>&|~$!", *here);
    }
}

/* GitHub looks for these in the rendered text, so escaping them does not help. */
static bool starts_reference(const char *text, size_t position)
{
    const char *here = text + position;
    if (*here == '-')
        return position >= strlen("gh") && !strncasecmp(here - strlen("gh"), "gh", strlen("gh"));
    return *here == '@' || *here == '#';
}

void markdown_text(struct buffer *out, const char *text, size_t limit)
{
    AUTO_BUFFER shown = {0};
    markdown_verbatim(&shown, text, limit);
    text = buffer_text(&shown);
    for (size_t i = 0; text[i]; i++) {
        buffer_printf(out, is_markup(text, i) ? "&#%d;" : "%c", text[i]);
        buffer_append_text(out, starts_reference(text, i) ? ZERO_WIDTH_SPACE : "");
    }
}

void markdown_code(struct buffer *out, const char *text, size_t limit, enum markdown_place place)
{
    AUTO_BUFFER shown = {0};
    markdown_verbatim(&shown, *text ? text : " ", limit);
    AUTO_BUFFER fence = {0};
    do
        buffer_append_byte(&fence, '`');
    while (strstr(buffer_text(&shown), buffer_text(&fence)));
    const char *padding = fence.size > 1 ? " " : "";
    buffer_printf(out, "%s%s", fence.data, padding);
    for (size_t i = 0; i < shown.size; i++) {
        if (shown.data[i] == '|' && place == IN_TABLE)
            buffer_append_byte(out, '\\');
        buffer_append_byte(out, shown.data[i]);
    }
    buffer_printf(out, "%s%s", padding, fence.data);
}
