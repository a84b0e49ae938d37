/* Reads the stacks that bpftrace, bcc and DTrace have counted and print one frame to a line, leaf
 * first, with the count after them. Other keys, such as the command's name, become root frames. */
#ifndef FLAME_FORMAT_AGGREGATION_H
#define FLAME_FORMAT_AGGREGATION_H

#include "format/line_reader.h"
#include "format/read_options.h"

/* Whether the lines in the source's window are the output of one of these tools. */
bool aggregation_recognise(const struct line_reader *lines);

/* Each bpftrace map that holds stacks is a metric. */
struct error *aggregation_read(struct line_reader *lines, const struct read_options *options,
                               struct profile *profile);

#endif
