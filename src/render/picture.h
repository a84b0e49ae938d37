/* What the SVG and the HTML page have in common: the tree, the options with their defaults filled
 * in, the heading, and styled layouts. A picture borrows its profile and must not move. */
#ifndef FLAME_RENDER_PICTURE_H
#define FLAME_RENDER_PICTURE_H

#include <math.h>

#include "render/style.h"

enum { PICTURE_MARGIN = 10 }; /* pixels */
enum { MOST_PICTURE_BYTES = 3 << 20 };

struct picture {
    struct render_options options;
    struct call_tree tree;
    struct styles styles;
    size_t number;             /* among the pictures of a page, which has one for each metric */
    uint64_t whole;            /* the weight that is 100% */
    struct weight_scale scale; /* unknown where the options name or scale the counts */

    /* In the styles' texts. The summary gives duration, weight and quality. */
    string_id title, subtitle, summary, notes;
    ARRAY(string_id) warnings;
};

#define AUTO_PICTURE AUTO(picture_deinit) struct picture

struct error *picture_init(struct picture *picture, const struct profile *profile,
                           const struct view_options *view, const struct render_options *options);
/* Accepts a zeroed picture. */
void picture_deinit(struct picture *picture);

enum arrangement { ARRANGE_MERGED, ARRANGE_IN_ORDER };

/* Fills an empty layout with about `usual_boxes` styled boxes at most. A least width that the user
 * chose replaces that limit. */
void picture_lay_out(struct picture *picture, enum arrangement arrangement, size_t usual_boxes,
                     struct box_layout *layout);

static inline bool picture_is_bounded(const struct picture *picture)
{
    return picture->options.least_width.unit == LEAST_WIDTH_DEFAULT;
}

/* The pixels that the axis takes. */
static inline double picture_axis_width(const struct picture *picture)
{
    return (double)picture->options.width - 2 * PICTURE_MARGIN;
}

/* Of the axis. Narrower frames are left out, as the user asked. */
double picture_least_share(const struct picture *picture);
/* Of the base. Lighter code that was removed gets no room. */
double picture_least_removed_share(const struct picture *picture);

/* Not negative. */
static inline uint64_t round_to_weight(double value)
{
    return value < 0x1p64 ? (uint64_t)round(value) : UINT64_MAX;
}

/* "light" or "dark" for a background that the user chose, else "auto". */
const char *picture_theme(const struct picture *picture);

/* "1,234 samples" or "2,048 bytes = 2.00 KiB", as markup. It is exact, since scripts read it. */
void picture_append_weight(const struct picture *picture, uint64_t weight, struct buffer *out);

#endif
