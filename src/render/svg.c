/* The SVG file: a finished picture, and beside it the data and script that bring it to life. */
#include "render/assets.h"
#include "render/markup.h"
#include "render/svg_frames.h"
#include "render/svg_heading.h"
#include "render/viewer_data.h"
#include "render/viewer_stacks.h"

enum {
    USUAL_BOXES = 40000,
    MOST_DRAWN_BOXES = 10000,
    MOST_DRAWING_BYTES = 1900 << 10,
    MOST_CHART_BYTES = 500 << 10,
    MOST_SETTINGS_BYTES = 100 << 10,
    MOST_ROWS_ABOVE_LABELS = 16,
    ROWS_ON_A_SCREEN = 32,
    FOOTER_HEIGHT = 30, /* pixels */
};

#define NOTHING_TO_DRAW "There is nothing to draw: the profile has no samples."
#define HOW_TO_ZOOM "To zoom and search, download this file and open it in a browser."

/* In pixels. Thin spikes would make the picture several times as tall, and mostly empty. */
#define LEAST_FRAME_WIDTH 0.1
#define LEAST_SPIKE_WIDTH 2.0
#define LEAST_LABELLED_WIDTH 40.0

/* Returns the height of the picture. */
static double draw(const struct picture *picture, const struct box_layout *layout,
                   struct buffer *out)
{
    const struct legend legend = styles_legend(&picture->styles, layout);
    double y = svg_heading_write(picture, &legend, out);
    bool is_empty = layout->span == 0;
    if (!is_empty)
        y = svg_frames_write(picture, layout, y, out);
    svg_line_write(is_empty ? "subtitle" : "note", y + FOOTER_HEIGHT - PICTURE_MARGIN,
                   is_empty ? NOTHING_TO_DRAW : HOW_TO_ZOOM, out);
    return y + FOOTER_HEIGHT;
}

/* Without script a picture opens at its top, so the first screen must reach down to some labels. */
static uint32_t depth_below_hairlines(const struct box_layout *layout, double pixel)
{
    uint32_t labelled = 0;
    array_for_each (box, &layout->boxes)
        if (box->call != CALL_OMITTED && box_width(box) >= LEAST_LABELLED_WIDTH * pixel)
            labelled = MAX(labelled, box->depth);
    return MAX(labelled + MOST_ROWS_ABOVE_LABELS, ROWS_ON_A_SCREEN);
}

static double draw_bounded(const struct picture *picture, const struct box_layout *layout,
                           struct buffer *out)
{
    double pixel = layout->span / picture_axis_width(picture);
    struct box_limits limits = {LEAST_FRAME_WIDTH * pixel, LEAST_SPIKE_WIDTH * pixel,
                                MOST_DRAWN_BOXES};
    if (!picture->options.inverted && !picture->options.flamechart)
        limits.most_depth = depth_below_hairlines(layout, pixel);
    AUTO_LAYOUT drawn = {0};
    for (;; out->size = 0) {
        layout_thin(layout, limits, &drawn);
        double height = draw(picture, &drawn, out);
        if (!layout_tighten(&limits, &drawn, out->size, MOST_DRAWING_BYTES))
            return height;
    }
}

static void write_background(const struct background *background, struct buffer *out)
{
    if (!background->chosen) {
        buffer_append_text(out,
                           "<rect class=\"page\" width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
        return;
    }
    buffer_printf(out,
                  "<linearGradient id=\"background\" x2=\"0\" y2=\"1\"><stop stop-color=\"#%06x\"/>"
                  "<stop offset=\"1\" stop-color=\"#%06x\"/></linearGradient>\n"
                  "<rect width=\"100%%\" height=\"100%%\" fill=\"url(#background)\"/>\n",
                  background->top, background->bottom);
}

static void write_opening(const struct picture *picture, double height, struct buffer *out)
{
    double width = (double)picture->options.width;
    buffer_printf(out,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0f\" height=\"%.0f\" "
                  "viewBox=\"0 0 %.0f %.0f\" class=\"%s\">\n",
                  width, height, width, height, picture_theme(picture));
    if (picture->notes) {
        buffer_append_text(out, "<desc>");
        markup_append_text(out, string_table_text(&picture->styles.texts, picture->notes));
        buffer_append_text(out, "</desc>\n");
    }
    buffer_printf(out, "<style><![CDATA[\n%s]]></style>\n", asset_picture_style);
    write_background(&picture->options.background, out);
}

/* The file began at `start`, and the viewer gets the room that the drawing has left. */
static void write_viewer(struct picture *picture, struct box_layout *layout, size_t start,
                         struct buffer *out)
{
    buffer_printf(
        out,
        "<style "
        "id=\"viewer-style\"><![CDATA[\n%s]]></style>\n<script><![CDATA[\n%s%s]]></script>\n",
        asset_viewer_style, asset_viewer_script, asset_picture_script);
    if (picture->options.flamechart)
        viewer_data_write_chart(picture, layout, MOST_CHART_BYTES, out);
    size_t used = out->size - start + MOST_SETTINGS_BYTES;
    free(viewer_stacks_write(picture, MOST_PICTURE_BYTES - MIN(used, MOST_PICTURE_BYTES), out));
    viewer_data_write_settings(picture, NULL, out);
}

struct error *render_svg(const struct profile *profile, const struct view_options *view,
                         const struct render_options *options, struct buffer *out)
{
    AUTO_PICTURE picture = {0};
    TRY(picture_init(&picture, profile, view, options));
    AUTO_LAYOUT layout = {0};
    picture_lay_out(&picture, picture.options.flamechart ? ARRANGE_IN_ORDER : ARRANGE_MERGED,
                    USUAL_BOXES, &layout);
    AUTO_BUFFER drawing = {0};
    double height =
        (picture_is_bounded(&picture) ? draw_bounded : draw)(&picture, &layout, &drawing);
    size_t start = out->size;
    write_opening(&picture, height, out);
    buffer_append(out, drawing.data, drawing.size);
    if (layout.span > 0)
        write_viewer(&picture, &layout, start, out);
    buffer_append_text(out, "</svg>\n");
    return NULL;
}
