#include "render/svg_heading.h"

#include <ctype.h>

#include "render/markup.h"

/* Pixels. The fonts are in picture.css; a column is as wide as the widest of them needs. */
enum { TITLE_HEIGHT = 28, LINE_HEIGHT = 18, ENTRY_GAP = 14, WIDEST_ENTRY = 140 };
enum { FEWEST_COLUMNS = 10 };
#define TITLE_COLUMN 10.5
#define COLUMN 6.4
#define BROAD_LETTERS "MWmw@%"

void svg_line_write(const char *css_class, double y, const char *text, struct buffer *out)
{
    buffer_printf(out, "<text class=\"%s\" x=\"%d\"", css_class, PICTURE_MARGIN);
    markup_append_pixels(out, " y=\"", y);
    buffer_append_text(out, "\">");
    markup_append_text(out, text);
    buffer_append_text(out, "</text>\n");
}

struct heading_cursor {
    struct buffer *out;
    double width, y;
};

/* The fonts are proportional: a capital takes a third of a column more, a broad letter a whole. */
static size_t line_size(const char *text, size_t columns)
{
    size_t size = label_size_within(text, columns);
    size_t thirds = 0;
    for (size_t i = 0; i < size; i++) {
        thirds += strchr(BROAD_LETTERS, text[i]) ? 3 : isupper((unsigned char)text[i]) != 0;
        if (i + thirds / 3 >= columns)
            return label_size_within(text, i);
    }
    return size;
}

static void write_paragraph(struct heading_cursor *cursor, const char *css_class, const char *text,
                            double column_width, double line_height)
{
    size_t columns = MAX((size_t)(cursor->width / column_width), FEWEST_COLUMNS);
    while (*text) {
        size_t size = line_size(text, columns);
        const char *blank = text[size] ? memrchr(text, ' ', size + 1) : NULL;
        if (blank && blank > text)
            size = (size_t)(blank - text);
        AUTO_FREE char *line = xstrndup(text, size);
        svg_line_write(css_class, cursor->y += line_height, line, cursor->out);
        text += size + strspn(text + size, " ");
    }
}

/* As running text, so that it is evenly spaced in any font. */
static void write_legend(struct heading_cursor *cursor, const struct legend *legend)
{
    struct buffer *out = cursor->out;
    for (size_t i = 0; i < legend->count;) {
        buffer_printf(out, "<text class=\"note legend\" x=\"%d\"", PICTURE_MARGIN);
        markup_append_pixels(out, " y=\"", cursor->y += LINE_HEIGHT);
        buffer_append_text(out, "\">");
        for (double x = 0; i < legend->count && (x == 0 || x + WIDEST_ENTRY <= cursor->width);
             i++) {
            const struct legend_entry *entry = &legend->entries[i];
            markup_append_integer(out, "<tspan dx=\"", x > 0 ? ENTRY_GAP : 0);
            markup_append_colour(out, "\" fill=\"", entry->colour);
            buffer_printf(out, "\">%s</tspan> %s", entry->swatch == SWATCH_OMITTED ? "▬" : "■",
                          entry->meaning);
            x += ENTRY_GAP + COLUMN * (double)(strlen("# ") + strlen(entry->meaning));
        }
        buffer_append_text(out, "</text>\n");
    }
}

double svg_heading_write(const struct picture *picture, const struct legend *legend,
                         struct buffer *out)
{
    const struct string_table *texts = &picture->styles.texts;
    struct heading_cursor cursor = {out, picture_axis_width(picture)};
    write_paragraph(&cursor, "title", string_table_text(texts, picture->title), TITLE_COLUMN,
                    TITLE_HEIGHT);
    cursor.y += 2;
    write_paragraph(&cursor, "subtitle", string_table_text(texts, picture->subtitle), COLUMN,
                    LINE_HEIGHT);
    write_paragraph(&cursor, "note", string_table_text(texts, picture->summary), COLUMN,
                    LINE_HEIGHT);
    array_for_each (warning, &picture->warnings)
        write_paragraph(&cursor, "warning", string_table_text(texts, *warning), COLUMN,
                        LINE_HEIGHT);
    write_legend(&cursor, legend);
    return cursor.y + LINE_HEIGHT;
}
