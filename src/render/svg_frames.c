#include "render/svg_frames.h"

#include <math.h>

#include "base/units.h"
#include "render/markup.h"

/* Pixels. */
enum { LABEL_INSET = 3, AXIS_HEIGHT = 18, LEAST_TICK_DISTANCE = 90, LEAST_WIDTH_WITH_GAP = 4 };
enum { BAR_HEIGHT = 3, STRIPE_HEIGHT = 3 };
#define GAP 0.75
#define LEAST_BAR_WIDTH 0.25
#define BASELINE_BELOW_MIDDLE 0.35 /* of the font's size */

struct canvas {
    const struct picture *picture;
    struct buffer *out;
    struct buffer scratch;
    double scale; /* pixels for each unit of the axis */
    double top;
    uint32_t rows, first_rows[MOST_LANES];
};

struct rectangle {
    double x, y, width, height;
};

static struct rectangle place(const struct canvas *canvas, const struct box *box)
{
    const struct render_options *options = &canvas->picture->options;
    uint32_t row = canvas->first_rows[box->lane] + box->depth;
    double height = (double)options->frame_height;
    return (struct rectangle){
        PICTURE_MARGIN + box->start * canvas->scale,
        canvas->top + height * (options->inverted ? row : canvas->rows - 1 - row),
        box_width(box) * canvas->scale,
        height - (height > 2),
    };
}

static void write_title(const struct canvas *canvas, const struct box *box)
{
    const struct picture *picture = canvas->picture;
    struct buffer *out = canvas->out;
    string_id name = styles_of(&picture->styles, box)->label.forms[LABEL_NAME];
    markup_append_text(out, string_table_text(&picture->styles.texts, name));
    buffer_append_text(out, " (");
    picture_append_weight(picture, box->depth ? box->total : picture->whole, out);
    double whole = (double)(picture->whole ?: call_tree_extras(&picture->tree, 0)->total_before);
    if (!box->depth) {
        buffer_append_text(out, ", 100%)");
        return;
    }
    markup_append_hundredths(out, ", ", 100 * (double)box->total / whole);
    if (picture->tree.differential) {
        double change =
            (double)box->total -
            findings_weight_before(&picture->tree, &picture->options.findings, box->call);
        const char *sign = change == 0                               ? "%; "
                           : (change > 0) != picture->options.negate ? "%; +"
                                                                     : "%; -";
        markup_append_hundredths(out, sign, 100 * fabs(change) / whole);
    }
    buffer_append_text(out, "%)");
}

static void write_label(struct canvas *canvas, const struct style *style, struct rectangle area)
{
    const struct render_options *options = &canvas->picture->options;
    double columns =
        MAX(area.width - LABEL_INSET - 1, 0) / (options->font_size * options->font_width);
    const char *label = label_fit(&style->label, &canvas->picture->styles.texts,
                                  round_to_weight(floor(columns)), &canvas->scratch);
    if (!*label)
        return;
    markup_append_pixels(canvas->out, "<text x=\"", area.x + LABEL_INSET);
    markup_append_pixels(
        canvas->out, "\" y=\"",
        round(area.y + area.height / 2 + options->font_size * BASELINE_BELOW_MIDDLE));
    buffer_append_text(canvas->out, "\">");
    markup_append_text(canvas->out, label);
    buffer_append_text(canvas->out, "</text>");
}

static void write_frame(struct canvas *canvas, const struct box *box)
{
    struct buffer *out = canvas->out;
    const struct style *style = styles_of(&canvas->picture->styles, box);
    struct rectangle area = place(canvas, box);
    buffer_append_text(out, "<g><title>");
    write_title(canvas, box);
    markup_append_pixels(out, "</title><rect x=\"", area.x);
    markup_append_pixels(out, "\" y=\"", area.y);
    markup_append_pixels(out, "\" width=\"", area.width);
    markup_append_pixels(out, "\" height=\"", area.height);
    markup_append_colour(out, "\" fill=\"", style->colour);
    buffer_append_text(out, "\"/>");
    write_label(canvas, style, area);
    buffer_append_text(out, "</g>\n");
}

/* Frames keep their exact widths, so the gaps between them are drawn over their right edges. */
static void write_gaps(const struct canvas *canvas, const struct box_layout *layout)
{
    struct buffer *out = canvas->out;
    markup_append_pixels(out, "<path class=\"gaps\" stroke-width=\"", GAP);
    buffer_append_text(out, "\" d=\"");
    array_for_each (box, &layout->boxes) {
        struct rectangle area = place(canvas, box);
        if (box->call == CALL_OMITTED || area.width < LEAST_WIDTH_WITH_GAP)
            continue;
        markup_append_pixels(out, "M", area.x + area.width - GAP / 2);
        markup_append_pixels(out, " ", area.y);
        markup_append_pixels(out, "v", area.height);
    }
    buffer_append_text(out, "\"/>\n");
}

static void begin_bars(enum swatch swatch, int height, struct buffer *out)
{
    markup_append_colour(out, "<path class=\"bars\" stroke=\"", palette_colour(swatch, 0));
    buffer_printf(out, "\" stroke-width=\"%d\" d=\"", height);
}

static void add_bar(double x, double y, double width, struct buffer *out)
{
    if (width < LEAST_BAR_WIDTH)
        return;
    markup_append_pixels(out, "M", x);
    markup_append_pixels(out, " ", y);
    markup_append_pixels(out, "h", width);
}

/* A low bar on their caller, so that it does not seem to have spent that time itself. */
static void write_omitted_frames(const struct canvas *canvas, const struct box_layout *layout)
{
    begin_bars(SWATCH_OMITTED, BAR_HEIGHT, canvas->out);
    array_for_each (box, &layout->boxes) {
        struct rectangle area = place(canvas, box);
        double top = area.y + (canvas->picture->options.inverted ? 0 : area.height - BAR_HEIGHT);
        if (box->call == CALL_OMITTED)
            add_bar(area.x, top + BAR_HEIGHT / 2.0, area.width, canvas->out);
    }
    buffer_append_text(canvas->out, "\"/>\n");
}

static void write_waiting_stripes(const struct canvas *canvas, const struct box_layout *layout)
{
    begin_bars(SWATCH_WAITING, STRIPE_HEIGHT, canvas->out);
    array_for_each (box, &layout->boxes) {
        struct rectangle area = place(canvas, box);
        add_bar(area.x, area.y + STRIPE_HEIGHT / 2.0,
                area.width * styles_stripe(&canvas->picture->styles, box), canvas->out);
    }
    buffer_append_text(canvas->out, "\"/>\n");
}

static void write_time_axis(const struct canvas *canvas, double span, double bottom)
{
    struct buffer *out = canvas->out;
    double least_step = LEAST_TICK_DISTANCE / canvas->scale;
    double step = pow(10, ceil(log10(least_step)));
    step /= step / 5 >= least_step ? 5 : step / 2 >= least_step ? 2 : 1;
    for (int tick = 0; tick * step + least_step / 2 < span; tick++) {
        double x = PICTURE_MARGIN + tick * step * canvas->scale;
        markup_append_pixels(out, "<path class=\"tick\" d=\"M", x);
        markup_append_pixels(out, " ", canvas->top);
        markup_append_pixels(out, "V", bottom + AXIS_HEIGHT);
        markup_append_pixels(out, "\"/><text class=\"note\" x=\"", x + LABEL_INSET + 1);
        markup_append_pixels(out, "\" y=\"", bottom + AXIS_HEIGHT - LABEL_INSET);
        buffer_printf(out, "\">%s</text>\n",
                      format_duration((uint64_t)MIN(tick * step, 0x1p63)).text);
    }
}

double svg_frames_write(const struct picture *picture, const struct box_layout *layout, double top,
                        struct buffer *out)
{
    const struct render_options *options = &picture->options;
    struct canvas canvas = {picture, out, .scale = picture_axis_width(picture) / layout->span,
                            .top = top};
    canvas.rows = layout_rows(layout, canvas.first_rows);
    double bottom = top + canvas.rows * (double)options->frame_height;
    if (layout->is_timed)
        write_time_axis(&canvas, layout->span, bottom);

    buffer_append_text(out, "<g id=\"frames\" font-family=\"");
    markup_append_text(out, options->font_type);
    markup_append_pixels(out, "\" font-size=\"", options->font_size);
    buffer_append_text(out, "\">\n");
    array_for_each (box, &layout->boxes)
        if (box->call != CALL_OMITTED)
            write_frame(&canvas, box);
    buffer_append_text(out, "</g>\n");
    write_gaps(&canvas, layout);
    write_omitted_frames(&canvas, layout);
    /* Along a time axis, a stripe would seem to say when the waiting was. */
    if (!layout->is_timed)
        write_waiting_stripes(&canvas, layout);
    buffer_deinit(&canvas.scratch);
    return bottom + (layout->is_timed ? AXIS_HEIGHT : 0);
}
