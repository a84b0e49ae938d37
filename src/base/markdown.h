/* Text from profiles and workflows as GitHub's Markdown, in which it stays text: no markup, link,
 * mention or reference, and no end to the table cell or HTML element around it. Text longer than
 * `limit` characters is cut short. */
#ifndef FLAME_BASE_MARKDOWN_H
#define FLAME_BASE_MARKDOWN_H

#include "base/buffer.h"

/* Also fit for the inside of an HTML element. */
void markdown_text(struct buffer *out, const char *text, size_t limit);

enum markdown_place { IN_PARAGRAPH, IN_TABLE };

void markdown_code(struct buffer *out, const char *text, size_t limit, enum markdown_place place);

/* Printable and on one line, but not escaped: for the rest of a line in a fenced block. */
void markdown_verbatim(struct buffer *out, const char *text, size_t limit);

#endif
