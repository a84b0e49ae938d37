/* Pictures of a profile: an SVG flame graph, and an HTML page with more views. Both are
 * self-contained, bounded in size, and the same bytes for the same input. */
#ifndef FLAME_RENDER_RENDER_H
#define FLAME_RENDER_RENDER_H

#include "profile/call_tree.h"
#include "source/listing.h"

/* In the order of PALETTE_NAMES. All but the first are what flamegraph.pl means by the name. */
enum palette {
    PALETTE_KIND,
    PALETTE_HOT,
    PALETTE_MEM,
    PALETTE_IO,
    PALETTE_WAKEUP,
    PALETTE_CHAIN,
    PALETTE_JAVA,
    PALETTE_JS,
    PALETTE_PERL,
    PALETTE_PYTHON,
    PALETTE_RUST,
    PALETTE_RED,
    PALETTE_GREEN,
    PALETTE_BLUE,
    PALETTE_AQUA,
    PALETTE_YELLOW,
    PALETTE_PURPLE,
    PALETTE_ORANGE,
};
#define PALETTE_NAMES                                                                          \
    "kind|hot|mem|io|wakeup|chain|java|js|perl|python|rust|red|green|blue|aqua|yellow|purple|" \
    "orange"

/* Colours as 0xrrggbb. */
struct background {
    bool chosen;
    uint32_t top, bottom;
};

/* Narrower frames are left out. */
struct least_width {
    enum { LEAST_WIDTH_DEFAULT, LEAST_WIDTH_PIXELS, LEAST_WIDTH_PERCENT } unit;
    double value;
};

/* What a comparison found, for a differential picture. */
struct findings {
    bool tested; /* what has nothing to do with these names is within noise, and grey */
    const char *const *changed_names;
    size_t changed_count;
    size_t blamed_count; /* the first of those names, where the change starts */
    double base_scale;   /* multiplies the base before the two sides are compared; default 1 */
    const char *scaling; /* a sentence on how the counts relate to the recorded ones */
};

/* Another picture, in the same folder. */
struct picture_link {
    const char *name, *file;
};

/* Zeroed options give the default picture. Text is borrowed. */
struct render_options {
    const char *title;    /* default: the profile's name */
    const char *subtitle; /* a line of its own; duration and quality are shown anyway */
    const char *notes;
    const char *count_name, *name_type, *font_type;
    uint64_t width, frame_height; /* pixels */
    double font_size;
    double font_width; /* of an average character, relative to the size */
    struct least_width least_width;
    enum palette palette;
    struct background background;
    bool reverse;    /* leaves first */
    bool inverted;   /* the root at the top */
    bool flamechart; /* in time order, from the profile's timeline */
    bool negate;     /* swaps the colours of a differential picture */
    double total;    /* the weight that the full width stands for */
    double factor;   /* multiplies the counts that are shown */
    struct findings findings;
    const struct picture_link *links;
    size_t link_count;
    const struct source_listing *source; /* for a page to embed; may be null */
    bool wants_source;                   /* output_write() then makes `source`, by this search */
    struct source_search source_search;
};

/* Each appends a whole file to `out`. A profile with a METRIC_BEFORE gives a differential picture.
 */
struct error *render_svg(const struct profile *profile, const struct view_options *view,
                         const struct render_options *options, struct buffer *out);
struct error *render_html(const struct profile *profile, const struct view_options *view,
                          const struct render_options *options, struct buffer *out);

#endif
