/* Reads folded stacks: "root;caller;leaf 12". If there are several lines and every one ends in two
 * counts, the first becomes a METRIC_BEFORE. Frames are taken as they are, the root among them. */
#ifndef FLAME_FORMAT_FOLDED_READER_H
#define FLAME_FORMAT_FOLDED_READER_H

#include "format/line_reader.h"
#include "format/read_options.h"

/* With `keep_timeline` the profile gets a timeline, whose times are only the order of the lines. */
struct error *folded_read(struct line_reader *lines, const struct read_options *options,
                          struct profile *profile);

#endif
