/* Reads the text of `perf script`, with or without call chains. Each event is a metric, which keeps
 * both the number of samples and the sum of their periods. */
#ifndef FLAME_FORMAT_PERF_SCRIPT_H
#define FLAME_FORMAT_PERF_SCRIPT_H

#include "format/line_reader.h"
#include "format/read_options.h"

/* Whether the lines in the source's window are more like this than like folded stacks. */
bool perf_script_recognise(const struct line_reader *lines);

struct error *perf_script_read(struct line_reader *lines, const struct read_options *options,
                               struct profile *profile);

#endif
