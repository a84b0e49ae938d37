/* What a box looks like and what is said about it. Boxes that look alike share a style. */
#ifndef FLAME_RENDER_STYLE_H
#define FLAME_RENDER_STYLE_H

#include "render/findings.h"
#include "render/label.h"
#include "render/layout.h"
#include "render/palette.h"

/* What the viewers must know of a style, whatever the palette. viewer/styles.js has these too. */
enum style_trait {
    TRAIT_FOLDED = 1 << 0,
    TRAIT_KERNEL = 1 << 1,
    TRAIT_LIBRARY = 1 << 2,
    TRAIT_INLINED = 1 << 3,
    TRAIT_CHANGED = 1 << 4,
    TRAIT_BLAMED = 1 << 5,
};

/* Omitted boxes have style 0. */
struct style {
    string_id call_name; /* in the tree's names */
    string_id file;      /* in the profile's strings */
    uint32_t line;
    module_id module;
    uint32_t folded_rows;
    uint8_t kind;
    uint8_t flags;
    uint8_t change_swatch, change_step; /* in a differential picture */
    /* The key ends here. */
    struct label label;
    string_id file_name, module_name; /* in `texts`, like the label */
    enum swatch swatch;
    uint32_t colour;
    unsigned traits;
};

/* Borrows the tree and the options. */
struct styles {
    const struct call_tree *tree;
    const struct render_options *options;
    TABLE(struct style) table;
    struct string_table texts;
    bool shows_lines;       /* a frame is a line, not a function */
    bool *is_executable;    /* by path in the profile's strings */
    bool *has_changed;      /* by call; null where nothing was tested */
    enum finding *findings; /* by name; null likewise */
    struct buffer scratch;
};

void styles_init(struct styles *styles, const struct call_tree *tree, enum granularity granularity,
                 const struct render_options *options);
/* Accepts zeroed styles. */
void styles_deinit(struct styles *styles);

/* Adds a text to `texts`, made printable; null counts as empty. */
string_id styles_intern(struct styles *styles, const char *text);

/* Gives every box its style. */
void styles_apply(struct styles *styles, struct box_layout *layout);

/* By call, its style in a merged graph. The caller frees the result. */
uint32_t *styles_of_calls(struct styles *styles);

static inline const struct style *styles_of(const struct styles *styles, const struct box *box)
{
    return &styles->table.items[box->style];
}

/* Such a box is drawn in the colour of waiting. One that waits less keeps its colour, and gets a
 * stripe as long as its wait. */
static inline bool box_only_waits(const struct box *box)
{
    return box->waiting && box->total - box->waiting <= box->total / 50;
}

/* That stripe's share of the box's width; 0 if it has none. */
double styles_stripe(const struct styles *styles, const struct box *box);

struct legend {
    struct legend_entry {
        const char *meaning;
        enum swatch swatch;
        uint32_t colour;
    } entries[SWATCH_COUNT];
    size_t count;
};

/* The colours of this layout that mean something; without a layout, of all styles so far. */
struct legend styles_legend(const struct styles *styles, const struct box_layout *layout);

#endif
