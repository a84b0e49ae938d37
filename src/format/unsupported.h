/* Files that get mistaken for profiles, and profiles in formats that we do not read. Some of their
 * lines end in a number, so that they could pass for folded stacks. Each is refused by name, with
 * the way to convert it where there is one. Neither function consumes anything. */
#ifndef FLAME_FORMAT_UNSUPPORTED_H
#define FLAME_FORMAT_UNSUPPORTED_H

#include "format/line_reader.h"

/* By the magic number in the source's window. */
struct error *unsupported_refuse_binary(const struct source *source);
/* By the next line. */
struct error *unsupported_refuse_text(const struct line_reader *lines);

#endif
