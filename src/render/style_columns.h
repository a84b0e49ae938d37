/* Styles as the viewers read them (viewer/styles.js). Only those in use are written, numbered from
 * 1 in the order of their first use. */
#ifndef FLAME_RENDER_STYLE_COLUMNS_H
#define FLAME_RENDER_STYLE_COLUMNS_H

#include "render/style.h"

/* The first columns of a packed table that has styles. */
enum { COLUMN_TEXTS, COLUMN_STYLES, STYLE_COLUMNS };

struct numbering {
    uint32_t *numbers; /* by id; 0 until the first use */
    uint32_t count;
};

/* Borrows the styles, which must not grow meanwhile, and the columns. */
struct style_columns {
    const struct styles *styles;
    struct buffer *columns;
    struct numbering of_styles, of_texts, of_functions;
};

#define AUTO_STYLE_COLUMNS AUTO(style_columns_deinit) struct style_columns

void style_columns_init(struct style_columns *self, const struct styles *styles,
                        struct buffer columns[STYLE_COLUMNS]);
void style_columns_deinit(struct style_columns *self);

/* The style's number, which is 0 for that of omitted boxes. */
uint32_t style_columns_add(struct style_columns *self, uint32_t id);

#endif
