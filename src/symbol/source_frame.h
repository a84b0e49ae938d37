/* What an address is in the source: a function, and the functions that it was inlined into. */
#ifndef FLAME_SYMBOL_SOURCE_FRAME_H
#define FLAME_SYMBOL_SOURCE_FRAME_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

/* Real code stays far below this; deeper inlining is taken for damage. */
enum { MAX_INLINE_DEPTH = 512 };

/* The strings belong to whatever was asked, until it is next asked. */
struct source_frame {
    const char *name;          /* null where unknown */
    const char *file;          /* null where unknown */
    uint32_t line, start_line; /* 0 where unknown */
    const char *linkage_name;  /* null unless it is known and mangled */
};

/* Innermost first; the last one is the real call. */
struct source_frames {
    struct source_frame *items;
    size_t count, capacity;
};

#endif
