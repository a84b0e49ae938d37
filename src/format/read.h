/* Reads a profile in any format that we know, recognised by its content. */
#ifndef FLAME_FORMAT_READ_H
#define FLAME_FORMAT_READ_H

#include "format/source.h"
#include "profile/profile.h"

struct read_options {
    /* Without it a reader may only sum its samples, which keeps memory from growing with them. */
    bool keep_timeline;
    bool drop_addresses;          /* a reader may, which leaves it fewer distinct stacks */
    bool keep_event_modifiers;    /* else "cycles:u" and "cycles:k" in perf script text are one */
    bool find_inlined;            /* in the binaries that perf script text names */
    const char *symbol_directory; /* may be null */
};

/* Fills a profile that is initialised and empty. Lines that had to be skipped are logged. */
struct error *format_read(struct source *source, const struct read_options *options,
                          struct profile *profile);

#endif
