/* Reads a profile in any format that we know, recognised by its content. */
#ifndef FLAME_FILES_READ_H
#define FLAME_FILES_READ_H

#include "format/read_options.h"
#include "format/source.h"

/* Fills a profile that is initialised and empty. Lines that had to be skipped are logged. */
struct error *files_read(struct source *source, const struct read_options *options,
                         struct profile *profile);

#endif
