/* What the tables of `top`, `peek` and `list` share. */
#ifndef FLAME_FORMAT_TABLE_TEXT_H
#define FLAME_FORMAT_TABLE_TEXT_H

#include "profile/call_tree.h"

enum { WEIGHT_WIDTH = 10 };

/* "1.50s" or "2.00MiB": one word, so that the columns stay easy to cut. */
struct short_text table_weight(struct weight_scale scale, uint32_t decimals, uint64_t weight);

static inline double table_percent(uint64_t part, uint64_t whole)
{
    return (double)part * (100 / (double)MAX(whole, 1));
}

/* A line with the profile's name and quality. `total` is a mean if `is_mean`. */
void table_append_heading(struct buffer *out, const struct call_tree *tree, uint64_t total,
                          bool is_mean);

/* A blank line, the title, and a line of figures that the caller ends. */
void table_append_function(struct buffer *out, const struct call_tree *tree, uint64_t flat,
                           uint64_t cumulative, const char *title);

#endif
