/* Where frames go, before there are pixels: a list of boxes in which every box is followed by its
 * descendants. A layout is bounded by leaving frames out, and never by changing a total: a run of
 * frames that were left out becomes one "omitted" box. A zeroed layout is empty. */
#ifndef FLAME_RENDER_LAYOUT_H
#define FLAME_RENDER_LAYOUT_H

#include "profile/call_tree.h"

#define CALL_OMITTED UINT32_MAX

enum { MOST_LANES = 32 };

struct box {
    double start, end; /* along the axis */
    uint64_t total, waiting;
    call_id call; /* or CALL_OMITTED */
    uint32_t depth;
    uint32_t lane;        /* threads that ran at the same time are drawn one above the other */
    uint32_t folded_rows; /* not 0: the box stands for the middle of a very deep stack */
    uint32_t style;       /* see style.h */
};

struct box_layout {
    ARRAY(struct box) boxes; /* the first is the root */
    double span;             /* the length of the axis */
    bool is_timed;           /* the axis is nanoseconds, not weight */
    size_t omitted_threads;  /* they found no lane */
};

#define AUTO_LAYOUT AUTO(layout_deinit) struct box_layout

void layout_deinit(struct box_layout *layout);

static inline double box_width(const struct box *box)
{
    return box->end - box->start;
}

/* Appends an omitted box in place of this one, or lengthens the one just before it. */
void layout_omit(struct box_layout *layout, const struct box *box);

/* Folds the middle of the deepest stacks, so that their roots and leaves fit a drawable height. A
 * frame with a notable weight of its own stays, wherever it is. */
void layout_fold_deep_stacks(struct box_layout *layout);

/* What layout_thin() keeps. */
struct box_limits {
    double least_width;
    double least_spike_width; /* for the rows that only spikes reach */
    size_t most_boxes;        /* the widest, and among equals the shallowest */
    uint32_t most_depth;      /* 0 for any */
};

/* Replaces the contents of `thinned`. */
void layout_thin(const struct box_layout *layout, struct box_limits limits,
                 struct box_layout *thinned);
/* `count` things took `bytes`: how many of them should fit `limit`, with a margin. */
size_t count_within_limit(size_t count, size_t bytes, size_t limit);
/* If `thinned` took more bytes than the limit, asks for fewer boxes and returns true. */
bool layout_tighten(struct box_limits *limits, const struct box_layout *thinned, size_t bytes,
                    size_t limit);

/* A box's row is its lane's first row plus its depth. Returns the number of rows. */
uint32_t layout_rows(const struct box_layout *layout, uint32_t first_rows[MOST_LANES]);

/* Counts widths in ranks that are 3 to 6% apart, to find a cut-off without sorting. */
enum { WIDTH_RANK_BITS = 4, WIDTH_RANKS = 66 << WIDTH_RANK_BITS };

struct width_histogram {
    size_t counts[WIDTH_RANKS];
};

/* Widths are below 2^65. The exponent and first bits of a double are its logarithm, near enough. */
static inline size_t width_rank(double width)
{
    const double shifted = width + 1;
    uint64_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    return (bits >> (__DBL_MANT_DIG__ - 1 - WIDTH_RANK_BITS)) -
           ((size_t)(__DBL_MAX_EXP__ - 1) << WIDTH_RANK_BITS);
}

/* How much of a profile a first layout takes in. */
struct detail {
    double least_share; /* of the axis; narrower frames are omitted */
    size_t usual_boxes; /* beyond these, only frames that show without zooming are kept */
};

double layout_least_width(struct detail detail, const struct width_histogram *histogram,
                          double span);

#endif
