/* The pieces of Markdown that tell of one row. Each function appends to `out`. Only page_layout.c
 * needs this. */
#ifndef FLAME_GITHUB_ROW_MARKDOWN_H
#define FLAME_GITHUB_ROW_MARKDOWN_H

#include "github/comment_entry.h"
#include "github/run.h"

enum { LONGEST_ROW_NAME = 90, LONGEST_SENTENCE = 500 };

/* A row with what is around it. */
struct shown_row {
    const struct run *run;
    const struct comment_entry *entry;
    const struct table_row *row; /* the entry's own, or a part's */
    bool is_terse;               /* without the hottest function, the page and the base's figures */
};

static inline bool row_is_part(const struct shown_row *shown)
{
    return shown->row != &shown->entry->row;
}

struct column {
    const char *title, *alignment;
    /* Appends nothing where the row has nothing to say. */
    void (*write)(const struct shown_row *shown, struct buffer *out);
    const char *otherwise; /* the cell of such a row, unless it is a part */
};

enum { COLUMN_COUNT = 9 };

/* Those that follow the name. */
extern const struct column row_columns[COLUMN_COUNT];

void row_write_name(const struct table_row *row, struct buffer *out);
void row_write_linked_name(const struct shown_row *shown, struct buffer *out);

/* A coloured dot and a space, or nothing. */
const char *row_mark(const struct table_row *row);

static inline bool row_has_headline(const struct table_row *row)
{
    return row->is_compared || row->rendered.headline;
}

/* One paragraph without its end: the whole, the cause, and the hot lines. */
void row_write_headline(const struct shown_row *shown, struct buffer *out);

/* A paragraph about the limit that the row is past, if there is one. */
void row_write_gate(const struct shown_row *shown, struct buffer *out);

/* Blocks. `has_led` says that the page has the row's headline already. */
void row_write_details(const struct shown_row *shown, bool has_led, struct buffer *out);

#endif
