#include "history/page.h"

#include <ctype.h>

#include "history/chart.h"
#include "history/describe.h"
#include "render/assets.h"
#include "render/markup.h"

enum { CHARTS_ON_PAGE = 300, CHARTS_IN_PICTURE = 24, MOST_FINDINGS = 200, OPEN_FINDINGS = 12 };
enum { LATEST_COMMITS = 100, PICTURE_HEADING = 76, PICTURE_COLUMNS = 2 };

static const char *const kind_headings[] = {"Measures", "Benchmarks", "Functions"};

/* By series. Those with a finding get a chart first, then those that the newest commit has. */
static bool *choose_charts(const struct trend *trend, size_t most)
{
    bool *chosen = xcalloc(trend->series.count + 1, sizeof *chosen);
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < trend->series.count && most; i++) {
            const struct series_trend *series = &trend->series.items[i];
            const bool qualifies[] = {series->series->kind == SERIES_MEASURE ||
                                          series->fit.steps.count || trend_drifts(series),
                                      series->points.items[series->points.count - 1].commit + 1 ==
                                          trend->history->commits.count,
                                      true};
            if (!chosen[i] && qualifies[round]) {
                chosen[i] = true;
                most--;
            }
        }
    }
    return chosen;
}

static void write_words(struct buffer *words, struct buffer *out)
{
    markup_append_text(out, buffer_text(words));
    words->size = 0;
}

static void write_summary(const struct trend *trend, size_t most_charts, struct buffer *out)
{
    AUTO_BUFFER words = {0};
    describe_trend(trend, &words);
    if (trend->series.count > most_charts)
        buffer_printf(&words, ". %zu of the %zu series have a chart", most_charts,
                      trend->series.count);
    buffer_append_byte(&words, '.');
    write_words(&words, out);
}

static const char *machine_name(const struct trend *trend, size_t machine)
{
    string_id name = trend->machines.items[machine];
    return name ? history_text(trend->history, name) : "unknown runner model";
}

/* GitHub does not open in a frame, so a link leaves any that the page is in. */
static void write_head(const char *title, struct buffer *out)
{
    buffer_append_text(out,
                       "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
                       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                       "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                       "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
                       "<base target=\"_top\">\n<title>");
    markup_append_text(out, title);
    buffer_printf(out, "</title>\n<style>\n%s%s</style>\n</head>\n", asset_viewer_style,
                  asset_trend_style);
    buffer_append_text(out, "<body class=\"viewer trend\">\n<header><div class=\"top\"><h1>");
    markup_append_text(out, title);
    buffer_append_text(out, "</h1><div class=\"tools\"></div></div>\n");
}

static void write_step(const struct trend *trend, const struct trend_step *step, struct buffer *out)
{
    AUTO_BUFFER words = {0};
    buffer_printf(out, "<li class=\"%s\"><b>Step at ",
                  trend_is_worse(step->of, step->point.shift) ? "worse" : "better");
    chart_write_commit(trend->history, step->point.commit, out);
    buffer_append_text(out, "</b> ");
    describe_step(step, &words);
    write_words(&words, out);
    if (step->point.earliest < step->point.latest) {
        buffer_append_text(out, " <small>The commit may be any from ");
        chart_write_commit(trend->history, step->point.earliest, out);
        buffer_append_text(out, " to ");
        chart_write_commit(trend->history, step->point.latest, out);
        buffer_append_text(out, ".</small>");
    }
    buffer_append_text(out, "</li>\n");
}

/* Returns whether there is room for one more finding. */
static bool count_finding(size_t *count, struct buffer *out)
{
    if (*count == OPEN_FINDINGS)
        buffer_append_text(out, "</ul><details><summary>More</summary><ul class=\"findings\">\n");
    return ++*count <= MOST_FINDINGS;
}

/* The newest commit comes first, and its steps stay in their order. */
static void write_findings(const struct trend *trend, struct buffer *out)
{
    size_t count = 0;
    const struct trend_step *steps = trend->steps.items;
    buffer_append_text(out, "<ul class=\"findings\">\n");
    for (size_t end = trend->steps.count, start = end; end; end = start) {
        while (start && steps[start - 1].point.commit == steps[end - 1].point.commit)
            start--;
        for (size_t i = start; i < end; i++)
            if (!step_is_repetition(trend, &steps[i]) && count_finding(&count, out))
                write_step(trend, &steps[i], out);
    }
    array_for_each (series, &trend->series) {
        if (!trend_drifts(series) || !count_finding(&count, out))
            continue;
        AUTO_BUFFER words = {0};
        buffer_printf(out, "<li class=\"%s\"><b>Drift</b> ",
                      trend_is_worse(series, series->fit.drift.shift) ? "worse" : "better");
        describe_drift(series, &words);
        write_words(&words, out);
        buffer_append_text(out, "</li>\n");
    }
    if (count > MOST_FINDINGS)
        buffer_printf(out, "<li>flame trend lists %zu more.</li>\n", count - MOST_FINDINGS);
    buffer_append_text(out, count > OPEN_FINDINGS ? "</ul></details>\n" : "</ul>\n");
}

static void write_charts(const struct trend *trend, const bool *chosen, size_t commits,
                         struct buffer *out)
{
    size_t all = trend->history->commits.count;
    buffer_printf(out, "<main data-range=\"%s %s commits\"%s>\n", commits < all ? "Last" : "All",
                  format_count(commits).text, commits < all ? " hidden" : "");
    enum series_kind kind = SERIES_KIND_COUNT;
    for (size_t i = 0; i < trend->series.count; i++) {
        const struct chart chart = {trend, &trend->series.items[i], (uint32_t)(all - commits)};
        AUTO_BUFFER drawn = {0};
        if (!chosen[i] || !chart_write(&chart, &drawn))
            continue;
        if (chart.series->series->kind != kind) {
            kind = chart.series->series->kind;
            buffer_printf(out, "<h2>%s</h2>\n", kind_headings[kind]);
        }
        buffer_append(out, drawn.data, drawn.size);
    }
    buffer_append_text(out, "</main>\n");
}

/* For trend.js, a line for each commit: its time, its machine, and its id. */
static void write_commits(const struct trend *trend, struct buffer *out)
{
    const struct history *history = trend->history;
    AUTO_FREE size_t *numbers = xcalloc(history->texts.count, sizeof *numbers);
    for (size_t i = 0; i < trend->machines.count; i++)
        numbers[trend->machines.items[i]] = i;
    buffer_append_text(out, "<div id=\"commits\" hidden data-repository=\"");
    markup_append_text(out, history_text(history, history->repository));
    buffer_append_text(out, "\">");
    array_for_each (commit, &history->commits) {
        markup_append_integer(out, "", commit->time);
        markup_append_integer(out, " ", numbers[commit->machine]);
        buffer_append_byte(out, ' ');
        markup_append_text(out, history_text(history, commit->id));
        buffer_append_byte(out, '\n');
    }
    buffer_append_text(out, "</div>\n");
}

void trend_write_html(const struct trend *trend, const char *title, struct buffer *out)
{
    write_head(title, out);
    buffer_append_text(out, "<p class=\"summary\">");
    write_summary(trend, CHARTS_ON_PAGE, out);
    buffer_append_text(out, "</p>\n<div class=\"legend\">");
    for (size_t i = 0; i < trend->machines.count; i++) {
        buffer_printf(out, "<span class=\"entry\"><i class=\"m%zu\"></i>", i % MACHINE_COLOURS);
        markup_append_text(out, machine_name(trend, i));
        buffer_append_text(out, "</span>");
    }
    buffer_append_text(out, "</div>\n</header>\n");
    write_findings(trend, out);
    AUTO_FREE bool *chosen = choose_charts(trend, CHARTS_ON_PAGE);
    size_t commits = trend->history->commits.count;
    write_charts(trend, chosen, commits, out);
    if (commits > LATEST_COMMITS * 3 / 2)
        write_charts(trend, chosen, LATEST_COMMITS, out);
    write_commits(trend, out);
    buffer_printf(out, "<script>\n%s</script>\n</body>\n</html>\n", asset_trend_script);
}

void trend_write_svg(const struct trend *trend, const char *title, struct buffer *out)
{
    size_t charts = MIN(trend->series.count, CHARTS_IN_PICTURE);
    size_t width = (size_t)PICTURE_COLUMNS * CHART_WIDTH;
    size_t height = PICTURE_HEADING + howmany(charts, PICTURE_COLUMNS) * CHART_HEIGHT;
    buffer_printf(out,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" height=\"%zu\" "
                  "viewBox=\"0 0 %zu %zu\" class=\"trend\">\n<style>\n%s</style>\n"
                  "<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n"
                  "<text class=\"heading\" x=\"12\" y=\"26\">",
                  width, height, width, height, asset_trend_style);
    markup_append_text(out, title);
    buffer_append_text(out, "</text>\n<text x=\"12\" y=\"45\">");
    write_summary(trend, CHARTS_IN_PICTURE, out);
    buffer_append_text(out, "</text>\n<text x=\"12\" y=\"63\">");
    for (size_t i = 0; i < MIN(trend->machines.count, MACHINE_COLOURS); i++) {
        buffer_printf(out, "<tspan class=\"m%zu\" dx=\"%d\">● </tspan>", i, i ? 14 : 0);
        markup_append_text(out, machine_name(trend, i));
    }
    buffer_append_text(out, "</text>\n");
    AUTO_FREE bool *chosen = choose_charts(trend, CHARTS_IN_PICTURE);
    for (size_t i = 0, drawn = 0; i < trend->series.count; i++)
        if (chosen[i])
            drawn += chart_write(
                &(struct chart){trend, &trend->series.items[i], 0,
                                drawn % PICTURE_COLUMNS * CHART_WIDTH,
                                PICTURE_HEADING + drawn / PICTURE_COLUMNS * CHART_HEIGHT},
                out);
    buffer_append_text(out, "</svg>\n");
}

void trend_write_index(const string_list *names, struct buffer *out)
{
    write_head("Histories", out);
    buffer_append_text(out, "</header>\n<ul class=\"findings\">\n");
    array_for_each (name, names) {
        buffer_append_text(out, "<li><a href=\"./");
        for (const unsigned char *byte = (const unsigned char *)*name; *byte; byte++)
            buffer_printf(out, isalnum(*byte) || strchr(".-_", *byte) ? "%c" : "%%%02X", *byte);
        buffer_append_text(out, "\">");
        markup_append_text(out, *name);
        buffer_append_text(out, "</a></li>\n");
    }
    buffer_append_text(out, "</ul>\n</body>\n</html>\n");
}
