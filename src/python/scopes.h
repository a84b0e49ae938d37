/* The classes and functions that a source file defines, and how they nest. Python 3.10 keeps no
 * qualified names in its code objects, so they are worked out from this. The text need not be valid
 * Python. Only the names are kept. */
#ifndef FLAME_PYTHON_SCOPES_H
#define FLAME_PYTHON_SCOPES_H

#include "base/buffer.h"

struct definition {
    uint32_t first_line; /* of its first decorator, if it has one, as in its code object */
    uint32_t body_line, last_line;
    uint32_t parent; /* its index plus 1, or 0 for the module */
    uint32_t name;   /* an offset into `names` */
    uint32_t indent;
    bool is_class;
};

/* Zeroed, it is a file that defines nothing. */
struct scopes {
    ARRAY(struct definition) by_line;
    struct buffer names;
};

/* `source` ends at its first NUL. */
struct scopes scopes_parse(const char *source);
void scopes_deinit(struct scopes *scopes);

/* Appends the qualified name of the code that starts at `first_line`. That is `name` alone if the
 * source has no such definition there, as when it was edited after Python read it. */
void scopes_append_qualified_name(const struct scopes *scopes, const char *name,
                                  uint32_t first_line, struct buffer *out);

#endif
