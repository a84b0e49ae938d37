/* What the caller of a reader needs of the profile. */
#ifndef FLAME_FORMAT_READ_OPTIONS_H
#define FLAME_FORMAT_READ_OPTIONS_H

#include "profile/profile.h"

struct read_options {
    /* Without it a reader may only sum its samples, which keeps memory from growing with them. */
    bool keep_timeline;
    bool drop_addresses;          /* a reader may, which leaves it fewer distinct stacks */
    bool find_inlined;            /* in the binaries that perf script text names */
    const char *symbol_directory; /* may be null */
    /* What the user asked to see; may be null. Events that differ only in their modifiers or kind
     * of core are read as one, unless this tells them apart. */
    const char *event;
};

#endif
