/* What colours mean. A palette sorts frames into swatches; a swatch is a range of colours, so that
 * neighbours differ, and one entry of the legend. */
#ifndef FLAME_RENDER_PALETTE_H
#define FLAME_RENDER_PALETTE_H

#include "render/render.h"

/* In the order of the legend. */
enum swatch {
    SWATCH_PROGRAM,
    SWATCH_CODE,
    SWATCH_INLINED,
    SWATCH_INSTALLED_PROGRAM,
    SWATCH_LIBRARY,
    SWATCH_INLINED_LIBRARY,
    SWATCH_JIT,
    SWATCH_INLINED_JIT,
    SWATCH_KERNEL,
    SWATCH_WAITING,
    SWATCH_WAKER,

    SWATCH_MORE,
    SWATCH_LESS,
    SWATCH_UNCHANGED,
    SWATCH_NOISE,
    SWATCH_REMOVED,
    SWATCH_ADDED, /* removed, where the sides are swapped */

    SWATCH_HOT,
    SWATCH_MEMORY,
    SWATCH_IO,
    SWATCH_RED,
    SWATCH_GREEN,
    SWATCH_BLUE,
    SWATCH_AQUA,
    SWATCH_YELLOW,
    SWATCH_PURPLE,
    SWATCH_ORANGE,

    SWATCH_ROOT,
    SWATCH_MARKER,
    SWATCH_OMITTED,
    SWATCH_COUNT
};

/* What a palette may go by. */
struct frame_traits {
    const char *name; /* without a suffix such as _[k] */
    const char *file;
    enum call_kind kind;
    bool inlined, is_waker, is_waiting;
    bool is_in_executable; /* not in a shared library */
};

enum swatch palette_swatch(enum palette palette, const struct frame_traits *frame);
/* For the legend; null where the colour means nothing. */
const char *palette_meaning(enum palette palette, enum swatch swatch);

/* 0xrrggbb, with `shade` from 0 to 1. */
uint32_t palette_colour(enum swatch swatch, double shade);

/* Closer to grey, for code that has no name. */
uint32_t palette_faded(uint32_t colour);

/* Whether it is other people's code in user space. An installed program that was run is not. */
bool palette_is_library(const struct frame_traits *frame);

/* Whether a function of this name is how a thread enters the kernel. */
bool palette_is_kernel_entry(const char *name);

#endif
