#include "history/chart.h"

#include "base/markdown.h"
#include "compare/describe.h"
#include "compare/statistics.h"
#include "history/describe.h"
#include "render/markup.h"

enum { LEFT = 78, RIGHT = CHART_WIDTH - 14, TOP = 46, BOTTOM = CHART_HEIGHT - 26 };
enum { MOST_DOTS = 160, LONGEST_TITLE = 52, LONGEST_LABEL = 32 };
enum { LABEL_WIDTH = 100, STEP_LABEL_WIDTH = 44 };

/* A quiet series should look quiet, so the axis spans at least this, as a logarithm. */
#define LEAST_SPAN 0.1

struct plot {
    const struct chart *chart;
    struct buffer *out;
    point_list dots;
    double first, last; /* commits */
    double low, high;
    bool has_zero, has_others; /* zeros lie on the lowest line, below the scale */
};

static double x_of(const struct plot *plot, double commit)
{
    double part =
        plot->last > plot->first ? (commit - plot->first) / (plot->last - plot->first) : 1;
    return LEFT + part * (RIGHT - LEFT);
}

static double y_of(const struct plot *plot, double value)
{
    double part = (value - plot->low) / (plot->high - plot->low);
    return BOTTOM - fmin(fmax(part, 0), 1) * (BOTTOM - TOP);
}

static void choose_dots(struct plot *plot)
{
    const point_list *points = &plot->chart->series->points;
    size_t from = 0;
    while (from < points->count && points->items[from].commit < plot->chart->first_commit)
        from++;
    size_t size = howmany(points->count - from, MOST_DOTS);
    AUTO_FREE double *values = xcalloc(size + 1, sizeof *values);
    for (; from < points->count; from += size) {
        size_t count = MIN(size, points->count - from);
        const struct point *point = &points->items[from];
        size_t alike = 0;
        uint32_t machine = point->machine;
        for (size_t i = 0; i < count; i++)
            if (point[i].machine == machine)
                values[alike++] = point[i].value;
        double middle = median(values, alike);
        while (point->value != middle || point->machine != machine)
            point++;
        array_push(&plot->dots, *point);
    }
}

static void choose_scale(struct plot *plot)
{
    plot->first = plot->chart->first_commit;
    plot->last = (double)plot->chart->trend->history->commits.count - 1;
    array_for_each (dot, &plot->dots) {
        plot->has_zero |= !isfinite(dot->value);
        if (!isfinite(dot->value))
            continue;
        plot->low = plot->has_others ? fmin(plot->low, dot->value) : dot->value;
        plot->high = plot->has_others ? fmax(plot->high, dot->value) : dot->value;
        plot->has_others = true;
    }
    double span = plot->high - plot->low;
    double room = (fmax(1.1 * span, LEAST_SPAN) - span) / 2;
    plot->low -= room;
    plot->high += room;
    if (plot->has_zero)
        plot->low -= plot->high - plot->low;
}

void chart_write_commit(const struct history *history, size_t index, struct buffer *out)
{
    AUTO_FREE char *url = history_commit_url(history, index);
    AUTO_FREE char *label = history_commit_label(history, index);
    if (url) {
        buffer_append_text(out, "<a href=\"");
        markup_append_text(out, url);
        buffer_append_text(out, "\">");
    }
    /* Paths differ at their ends. */
    const char *shown = label + MAX(strlen(label), LONGEST_LABEL) - LONGEST_LABEL;
    while (shown > label && (*shown & 0xc0) == 0x80)
        shown++;
    buffer_append_text(out, shown > label ? "…" : "");
    markup_append_text(out, shown);
    buffer_append_text(out, url ? "</a>" : "");
}

static void write_heading(const struct plot *plot)
{
    const struct series_trend *series = plot->chart->series;
    const char *title = series_title(series->series);
    AUTO_BUFFER shown = {0};
    markdown_verbatim(&shown, title, LONGEST_TITLE);
    buffer_append_text(plot->out, "<text class=\"name\" x=\"12\" y=\"20\"><title>");
    markup_append_text(plot->out, title);
    buffer_append_text(plot->out, "</title>");
    markup_append_text(plot->out, buffer_text(&shown));
    buffer_printf(plot->out, "</text>\n<text class=\"end\" x=\"%d\" y=\"20\">", RIGHT);
    const struct log_change drift = series->fit.drift.shift;
    if (trend_drifts(series))
        buffer_printf(plot->out, "<tspan class=\"%s\">drift %s</tspan>",
                      trend_is_worse(series, drift) ? "worse" : "better",
                      format_change(expm1(drift.size)).text);
    else if (series->points.count > SHORTEST_LEVEL)
        buffer_printf(plot->out, "noise %.1f%%", 100 * series->fit.noise);
    buffer_append_text(plot->out, "</text>\n");
}

static void write_axes(const struct plot *plot)
{
    for (int line = 0; line <= (plot->has_others ? 2 : 0); line++) {
        double value = plot->low + (plot->high - plot->low) * line / 2;
        if (!line && plot->has_zero)
            value = -INFINITY;
        buffer_printf(plot->out,
                      "<path class=\"grid\" d=\"M%d %.0fH%d\"/><text class=\"end\" x=\"%d\" "
                      "y=\"%.0f\">",
                      LEFT, y_of(plot, value), RIGHT, LEFT - 8, y_of(plot, value) + 4);
        struct short_text label = series_format_value(plot->chart->series->series, value);
        /* There is no room for a long unit. */
        char *space = strchr(label.text, ' ');
        if (space && strlen(space) > sizeof "ops/s")
            *space = '\0';
        markup_append_text(plot->out, label.text);
        buffer_append_text(plot->out, "</text>\n");
    }
    for (int is_last = plot->first == plot->last; is_last <= 1; is_last++) {
        buffer_printf(plot->out, "<text%s x=\"%d\" y=\"%d\">", is_last ? " class=\"end\"" : "",
                      is_last ? RIGHT : LEFT, BOTTOM + 17);
        chart_write_commit(plot->chart->trend->history,
                           (size_t)(is_last ? plot->last : plot->first), plot->out);
        buffer_append_text(plot->out, "</text>\n");
    }
}

static double drifted(const struct series_trend *series, double commit)
{
    const struct drift *drift = &series->fit.drift;
    return trend_drifts(series)
               ? drift->shift.size * fmax(commit - drift->first, 0) / (drift->last - drift->first)
               : 0;
}

/* A line through the dots of one model from `start` up to the commit `end`. It marks them done. */
static void write_level(const struct plot *plot, const struct point *start, uint32_t end,
                        bool *done)
{
    const struct series_trend *series = plot->chart->series;
    AUTO_ARRAY(double) values = {0};
    double last = 0;
    for (size_t i = (size_t)(start - plot->dots.items); i < plot->dots.count; i++) {
        const struct point *dot = &plot->dots.items[i];
        if (dot->commit < end && dot->machine == start->machine) {
            array_push(&values, dot->value - drifted(series, dot->commit));
            last = dot->commit;
            done[i] = true;
        }
    }
    if (values.count < SHORTEST_LEVEL)
        return;
    double level = median(values.items, values.count);
    const double corners[] = {start->commit,
                              fmin(fmax(series->fit.drift.first, start->commit), last), last};
    buffer_printf(plot->out, "<path class=\"level m%u\" d=\"", start->machine % MACHINE_COLOURS);
    for (size_t i = 0; i < LENGTH_OF(corners); i++)
        buffer_printf(plot->out, "%c%.1f %.1f", i ? 'L' : 'M', x_of(plot, corners[i]),
                      y_of(plot, level + drifted(series, corners[i])));
    buffer_append_text(plot->out, "\"/>\n");
}

static void write_levels(const struct plot *plot)
{
    AUTO_FREE bool *done = xcalloc(plot->dots.count, sizeof *done);
    const struct series_fit *fit = &plot->chart->series->fit;
    size_t next = 0;
    array_for_each (dot, &plot->dots) {
        while (next < fit->steps.count && fit->steps.items[next].commit <= dot->commit)
            next++;
        if (!done[dot - plot->dots.items])
            write_level(plot, dot,
                        next < fit->steps.count ? fit->steps.items[next].commit : UINT32_MAX, done);
    }
}

static void write_steps(const struct plot *plot)
{
    double sizes_free_from = 0;
    double commits_free_from = LEFT + LABEL_WIDTH;
    array_for_each (step, &plot->chart->trend->steps) {
        if (step->of != plot->chart->series || step->point.commit <= plot->first)
            continue;
        double x = x_of(plot, step->point.commit - 0.5);
        double left = x_of(plot, fmax(step->point.earliest - 1.0, plot->first));
        AUTO_BUFFER words = {0};
        describe_step(step, &words);
        buffer_printf(plot->out, "<g class=\"step %s\"><title>",
                      trend_is_worse(step->of, step->point.shift) ? "worse" : "better");
        markup_append_text(plot->out, buffer_text(&words));
        buffer_printf(plot->out,
                      "</title><rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"/>"
                      "<path d=\"M%.1f %dV%d\"/>",
                      left, TOP, x_of(plot, step->point.latest) - left, BOTTOM - TOP, x, TOP,
                      BOTTOM);
        if (x >= sizes_free_from) {
            buffer_printf(plot->out, "<text x=\"%.1f\" y=\"%d\">%s</text>", fmin(x, RIGHT - 10),
                          TOP - 5, step_format_change(step).text);
            sizes_free_from = x + STEP_LABEL_WIDTH;
        }
        AUTO_FREE char *url = history_commit_url(plot->chart->trend->history, step->point.commit);
        if (url && x >= commits_free_from && x < RIGHT - LABEL_WIDTH) {
            buffer_printf(plot->out, "<text x=\"%.1f\" y=\"%d\">", x, BOTTOM + 17);
            chart_write_commit(plot->chart->trend->history, step->point.commit, plot->out);
            buffer_append_text(plot->out, "</text>");
            commits_free_from = x + LABEL_WIDTH;
        }
        buffer_append_text(plot->out, "</g>\n");
    }
}

/* trend.js reads `data-runs`: a commit's index and its value for each dot. */
static void write_dots(const struct plot *plot)
{
    for (uint32_t colour = 0; colour < MACHINE_COLOURS; colour++) {
        AUTO_BUFFER path = {0};
        AUTO_BUFFER runs = {0};
        array_for_each (dot, &plot->dots) {
            if (dot->machine % MACHINE_COLOURS != colour)
                continue;
            markup_append_pixels(&path, "M", round(10 * x_of(plot, dot->commit)) / 10);
            markup_append_pixels(&path, " ", round(y_of(plot, dot->value)));
            buffer_append_text(&path, "h0");
            markup_append_integer(&runs, runs.size ? "&#10;" : "", dot->commit);
            buffer_append_byte(&runs, ' ');
            markup_append_text(&runs,
                               series_format_value(plot->chart->series->series, dot->value).text);
        }
        if (path.size)
            buffer_printf(plot->out, "<path class=\"dots m%u\" d=\"%s\" data-runs=\"%s\"/>\n",
                          colour, buffer_text(&path), buffer_text(&runs));
    }
}

bool chart_write(const struct chart *chart, struct buffer *out)
{
    struct plot plot = {chart, out};
    choose_dots(&plot);
    if (!plot.dots.count)
        return false;
    choose_scale(&plot);
    buffer_printf(out,
                  "<svg class=\"chart\" x=\"%zu\" y=\"%zu\" width=\"%d\" height=\"%d\" "
                  "viewBox=\"0 0 %d %d\">\n",
                  chart->x, chart->y, CHART_WIDTH, CHART_HEIGHT, CHART_WIDTH, CHART_HEIGHT);
    write_heading(&plot);
    write_axes(&plot);
    write_steps(&plot);
    write_levels(&plot);
    write_dots(&plot);
    buffer_append_text(out, "</svg>\n");
    free(plot.dots.items);
    return true;
}
