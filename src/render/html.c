/* The HTML page: data, and the script that shows it in several views. */
#include "render/activity.h"
#include "render/assets.h"
#include "render/markup.h"
#include "render/tracks.h"

enum {
    USUAL_GRAPH_BOXES = 80000,
    USUAL_CHART_BOXES = 30000,
    MOST_GRAPH_BYTES = 1200 << 10,
    MOST_CHART_BYTES = 700 << 10,
    MOST_ACTIVITY_BYTES = 1000 << 10,
};

static void write_head(const struct picture *picture, struct buffer *out)
{
    buffer_append_text(out,
                       "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                       "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                       "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
                       "<meta name=\"description\" content=\"");
    markup_append_text(out, string_table_text(&picture->styles.texts, picture->notes));
    buffer_append_text(out, "\">\n<title>");
    markup_append_text(out, string_table_text(&picture->styles.texts, picture->title));
    buffer_printf(out, "</title>\n<style>\n%s%s</style>\n</head>\n", asset_viewer_style,
                  asset_page_style);
}

static void write_chart(struct picture *picture, struct buffer *out)
{
    AUTO_LAYOUT chart = {0};
    picture_lay_out(picture, ARRANGE_IN_ORDER, USUAL_CHART_BOXES, &chart);
    if (chart.is_timed || picture->options.flamechart)
        viewer_data_write_layout(picture, &chart, "chart", MOST_CHART_BYTES, out);
}

struct error *render_html(const struct profile *profile, const struct view_options *view,
                          const struct render_options *options, struct buffer *out)
{
    /* The page turns the stacks round itself, and needs them upright for its other views. */
    struct view_options upright_view = *view;
    struct render_options upright_options = *options;
    upright_view.reverse = upright_options.reverse = false;
    AUTO_PICTURE picture = {0};
    TRY(picture_init(&picture, profile, &upright_view, &upright_options));
    write_head(&picture, out);
    buffer_append_text(out, "<body>\n<noscript>This page needs JavaScript; flame also writes .svg "
                            "pictures, which do not.</noscript>\n<svg width=\"0\" height=\"0\">\n");

    AUTO_LAYOUT graph = {0};
    picture_lay_out(&picture, ARRANGE_MERGED, USUAL_GRAPH_BOXES, &graph);
    viewer_data_write_layout(&picture, &graph, "graph", MOST_GRAPH_BYTES, out);
    bool weights_add_up = !view->mean && !picture.tree.differential;
    json_t *activity =
        weights_add_up ? activity_write(&picture, &graph, MOST_ACTIVITY_BYTES, out) : NULL;
    if (weights_add_up && tracks_exist(&picture.tree))
        write_chart(&picture, out);

    const char *first_view = picture.options.flamechart          ? "chart"
                             : view->reverse || options->reverse ? "bottom-up"
                                                                 : "graph";
    viewer_data_write_settings(
        &picture, &graph, json_pack("{s:s, s:o?}", "firstView", first_view, "activity", activity),
        out);
    buffer_printf(out, "</svg>\n<script>\n%s%s</script>\n</body>\n</html>\n", asset_viewer_script,
                  asset_page_script);
    return NULL;
}
