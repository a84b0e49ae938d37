/* The HTML page: data, and the script that shows it in several views. */
#include "render/activity.h"
#include "render/assets.h"
#include "render/markup.h"
#include "render/tracks.h"
#include "render/viewer_source.h"
#include "render/viewer_stacks.h"

enum {
    USUAL_CHART_BOXES = 40000,
    MOST_PAGE_METRICS = 8,
    SETTINGS_BYTES = 24 << 10, /* for each metric */
};

/* Shares of the room that there is. What one table leaves goes to the next. */
#define OTHER_METRICS_SHARE 0.4
#define CHART_SHARE 0.12
#define STACKS_SHARE 0.8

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

static size_t share_of_room(const struct buffer *out, size_t end, double share)
{
    return (size_t)(share * (double)MAX(end - MIN(out->size, end), SETTINGS_BYTES));
}

static void write_chart(struct picture *picture, size_t limit, struct buffer *out)
{
    AUTO_LAYOUT chart = {0};
    picture_lay_out(picture, ARRANGE_IN_ORDER, USUAL_CHART_BOXES, &chart);
    if (chart.is_timed || picture->options.flamechart)
        viewer_data_write_chart(picture, &chart, limit, out);
}

/* All that the page has of one metric, before `out` reaches the size `end`. */
static void write_metric(struct picture *picture, const struct view_options *view,
                         const char *first_view, size_t end, struct buffer *out)
{
    end -= SETTINGS_BYTES;
    bool weights_add_up = !view->mean && !picture->tree.differential;
    if (weights_add_up && tracks_exist(&picture->tree))
        write_chart(picture, share_of_room(out, end, CHART_SHARE), out);
    AUTO_FREE uint32_t *places =
        viewer_stacks_write(picture, share_of_room(out, end, STACKS_SHARE), out);
    json_t *activity =
        weights_add_up ? activity_write(picture, places, share_of_room(out, end, 1), out) : NULL;
    viewer_data_write_settings(
        picture, json_pack("{s:s, s:o?}", "firstView", first_view, "activity", activity), out);
}

/* Returns how many there are. */
static size_t find_other_metrics(const struct call_tree *shown, metric_id others[MOST_PAGE_METRICS])
{
    const struct profile *profile = shown->profile;
    size_t count = 0;
    for (metric_id id = 0; id < profile->metrics.count && count + 1 < MOST_PAGE_METRICS; id++) {
        const struct metric *metric = &profile->metrics.items[id];
        bool is_shown = id == shown->metric && shown->weight != WEIGH_BY_WALL_MICROSECONDS;
        /* pprof's "samples" give the same graph as the time that they stand for. */
        bool repeats_shown = id + 1 == shown->metric && shown->kind == METRIC_KIND_TIME &&
                             !strcmp(profile_text(profile, metric->name), "samples");
        if (metric->total && !is_shown && !repeats_shown && !shown->differential)
            others[count++] = id;
    }
    return count;
}

static struct error *write_other_metrics(const struct picture *shown, struct view_options view,
                                         struct render_options options, const char *first_view,
                                         size_t end, struct buffer *out)
{
    metric_id others[MOST_PAGE_METRICS];
    size_t count = find_other_metrics(&shown->tree, others);
    /* These speak of the metric that was asked for. */
    options.count_name = NULL;
    options.total = options.factor = 0;
    options.flamechart = false;
    for (size_t i = 0; i < count; i++) {
        const struct short_text index = format_count(others[i]);
        view.sample_index = index.text;
        AUTO_PICTURE picture = {0};
        TRY(picture_init(&picture, shown->tree.profile, &view, &options));
        picture.number = i + 1;
        write_metric(&picture, &view, first_view,
                     out->size + share_of_room(out, end, 1 / (double)(count - i)), out);
    }
    return NULL;
}

struct error *render_html(const struct profile *profile, const struct view_options *view,
                          const struct render_options *options, struct buffer *out)
{
    /* The page turns the stacks round itself, and needs them upright for its other views. */

    struct render_options upright_options = *options;
    upright_options.reverse = false;
    AUTO_PICTURE picture = {0};
    TRY(picture_init(&picture, profile, view, &upright_options));
    size_t end = out->size + MOST_PICTURE_BYTES;
    write_head(&picture, out);
    buffer_printf(out,
                  "<body>\n<noscript>This page needs JavaScript; flame also writes .svg pictures, "
                  "which do not.</noscript>\n<script>\n%s%s</script>\n"
                  "<svg width=\"0\" height=\"0\">\n",
                  asset_viewer_script, asset_page_script);

    const char *first_view = picture.options.flamechart ? "chart"
                             : options->reverse         ? "bottom-up"
                                                        : "graph";
    TRY(write_other_metrics(&picture, *view, upright_options, first_view,
                            out->size + share_of_room(out, end, OTHER_METRICS_SHARE), out));
    write_metric(&picture, view, first_view, end, out);
    if (options->source)
        viewer_source_write(options->source, out);
    buffer_append_text(out, "</svg>\n</body>\n</html>\n");
    return NULL;
}
