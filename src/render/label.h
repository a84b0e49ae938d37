/* The text on a frame. A name that does not fit first loses its template arguments, then its
 * qualifiers, and only then its end. */
#ifndef FLAME_RENDER_LABEL_H
#define FLAME_RENDER_LABEL_H

#include "base/buffer.h"
#include "base/string_table.h"

/* Ever shorter forms of one name, all of them printable. */
enum { LABEL_NAME, LABEL_BRIEF, LABEL_UNQUALIFIED, LABEL_FORMS };

struct label {
    string_id forms[LABEL_FORMS];
};

/* Interns printable text, cut to a length that no real name needs. `scratch` is overwritten. */
string_id label_intern_text(struct string_table *texts, const char *bytes, size_t size,
                            struct buffer *scratch);
struct label label_create(struct string_table *texts, string_id name, struct buffer *scratch);

/* The best text for this many columns, perhaps empty; it may point into `scratch`. */
const char *label_fit(const struct label *label, const struct string_table *texts, size_t columns,
                      struct buffer *scratch);

/* The size in bytes of the longest beginning of printable text that fits. East Asian characters
 * take two columns. */
size_t label_size_within(const char *text, size_t columns);

#endif
