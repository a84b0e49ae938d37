#include "history/describe.h"

#include <stdio.h>

#include "base/json_text.h"
#include "base/text.h"
#include "compare/describe.h"
#include "results/results.h"

/* Below this, a whole number would lose digits that matter. */
#define WHOLE_NUMBERS_FROM 1000

enum { CELL_WIDTH = 16 };

static const char *const kind_names[] = {"measure", "benchmark", "function"};

const char *series_title(const struct history_series *series)
{
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (series->kind == SERIES_MEASURE && !strcmp(series->name, measure_key(measure)))
            return measure_title(measure);
    return series->name;
}

struct short_text series_format_value(const struct history_series *series, double value)
{
    double amount = exp(value);
    bool is_time = !strcmp(series->unit, TIME_UNIT);
    const char *unit = is_time ? "ns" : strcmp(series->unit, "count") ? series->unit : "";
    struct short_text text;
    if (amount < WHOLE_NUMBERS_FROM || amount > (double)INT64_MAX) {
        snprintf(text.text, sizeof text.text, "%.3g%s%.12s", amount, *unit ? " " : "", unit);
        return text;
    }
    if (is_time || !strcmp(unit, "bytes"))
        return (is_time ? format_duration : format_bytes)((uint64_t)round(amount));
    /* The record keeps about four digits. */
    double last_digit = pow(10, floor(log10(amount)) - 2);
    snprintf(text.text, sizeof text.text, "%.18s%s%.12s",
             format_count((uint64_t)(round(amount / last_digit) * last_digit)).text,
             *unit ? " " : "", unit);
    return text;
}

void describe_shift(struct log_change shift, struct buffer *out)
{
    struct short_text low = format_change(expm1(shift.size - shift.margin));
    struct short_text high = format_change(expm1(shift.size + shift.margin));
    buffer_printf(out, "%s (%.*s to %s)", format_change(expm1(shift.size)).text,
                  (int)strcspn(low.text + (*low.text == '+'), "%"), low.text + (*low.text == '+'),
                  high.text + (*high.text == '+'));
}

static void describe_cause(const struct trend_cause *cause, struct buffer *out)
{
    if (!cause->function)
        return;
    int decimals = fabs(cause->share_after - cause->share_before) < 0.02;
    buffer_printf(out, "; %s went from %.*f%% to %.*f%% of the profile", cause->function, decimals,
                  100 * cause->share_before, decimals, 100 * cause->share_after);
}

/* The value next to a step from or to 0, on the side that has one. */
static struct short_text value_beside_zero(const struct trend_step *step)
{
    double value = -INFINITY;
    array_for_each (point, &step->of->points) {
        bool is_after = point->commit >= step->point.commit;
        if (isfinite(point->value) && (!is_after || step->point.shift.size > 0))
            value = point->value;
        if (is_after && isfinite(point->value))
            break;
    }
    return series_format_value(step->of->series, value);
}

struct short_text step_format_change(const struct trend_step *step)
{
    double size = step->point.shift.size;
    if (isfinite(size))
        return format_change(expm1(size));
    return size > 0 ? (struct short_text){"from 0"} : (struct short_text){"to 0"};
}

void describe_step(const struct trend_step *step, struct buffer *out)
{
    const struct log_change shift = step->point.shift;
    buffer_printf(out, "%s ", series_title(step->of->series));
    if (isinf(shift.size))
        buffer_printf(out, shift.size > 0 ? "went from 0 to %s" : "went from %s to 0",
                      value_beside_zero(step).text);
    else
        describe_shift(shift, out);
    buffer_append_text(out, step->point.is_paired ? ", in pairs with its parent" : "");
    describe_cause(&step->cause, out);
}

void describe_place(const struct trend *trend, const struct trend_step *step, struct buffer *out)
{
    AUTO_FREE char *likeliest = history_commit_label(trend->history, step->point.commit);
    AUTO_FREE char *earliest = history_commit_label(trend->history, step->point.earliest);
    AUTO_FREE char *latest = history_commit_label(trend->history, step->point.latest);
    buffer_append_text(out, likeliest);
    if (step->point.earliest < step->point.latest)
        buffer_printf(out, ", or another from %s to %s", earliest, latest);
}

void describe_drift(const struct series_trend *series, struct buffer *out)
{
    const struct drift *drift = &series->fit.drift;
    buffer_printf(out, "%s ", series_title(series->series));
    describe_shift(drift->shift, out);
    buffer_printf(out, " over %s commits", format_count(drift->last - drift->first).text);
    describe_cause(&series->drift_cause, out);
}

void describe_trend(const struct trend *trend, struct buffer *out)
{
    size_t commits = trend->history->commits.count;
    size_t stepping = 0;
    size_t drifting = 0;
    for (size_t i = 0; i < trend->steps.count; i++)
        stepping +=
            !i || trend->steps.items[i].point.commit != trend->steps.items[i - 1].point.commit;
    array_for_each (series, &trend->series)
        drifting += trend_drifts(series);
    buffer_printf(out, "%s commit%s", format_count(commits).text, commits == 1 ? "" : "s");
    if (trend->machines.count > 1)
        buffer_printf(out, " on %zu runner models", trend->machines.count);
    if (!stepping && !drifting && commits < (size_t)2 * SHORTEST_LEVEL) {
        buffer_printf(out, ": finding a step takes at least %d", 2 * SHORTEST_LEVEL);
        return;
    }
    if (stepping)
        buffer_printf(out, ": a step at %zu commit%s", stepping, stepping == 1 ? "" : "s");
    else
        buffer_append_text(out, ": no step found");
    if (drifting)
        buffer_printf(out, ", drift in %zu series", drifting);
    else
        buffer_append_text(out, ", no drift found");
}

bool step_is_repetition(const struct trend *trend, const struct trend_step *step)
{
    const struct history_series *series = step->of->series;
    if (series->kind == SERIES_BENCHMARK)
        return false;
    for (const struct trend_step *other = step;
         other-- > trend->steps.items && other->point.commit == step->point.commit;) {
        if (series->kind == SERIES_FUNCTION && other->cause.function == series->name)
            return true;
        if (series->kind == SERIES_MEASURE && !strcmp(series->name, measure_key(MEASURE_WALL)) &&
            !strcmp(other->of->series->name, measure_key(MEASURE_CPU)) &&
            fabs(other->point.shift.size - step->point.shift.size) < step->point.shift.margin)
            return true;
    }
    return false;
}

static void end_line(struct buffer *line, struct buffer *out)
{
    text_append_log_line(out, buffer_text(line));
    buffer_append_byte(out, '\n');
    line->size = 0;
}

static void write_findings(const struct trend *trend, struct buffer *out)
{
    AUTO_BUFFER line = {0};
    describe_trend(trend, &line);
    buffer_append_byte(&line, '.');
    end_line(&line, out);
    array_for_each (step, &trend->steps) {
        if (step == trend->steps.items || step->point.commit != step[-1].point.commit) {
            buffer_append_text(out, "\nStep at ");
            describe_place(trend, step, &line);
            end_line(&line, out);
        }
        if (!step_is_repetition(trend, step)) {
            buffer_append_text(out, "  ");
            describe_step(step, &line);
            end_line(&line, out);
        }
    }
    const char *heading = "\nDrift\n";
    array_for_each (series, &trend->series) {
        if (trend_drifts(series)) {
            buffer_printf(out, "%s  ", TAKE(heading) ?: "");
            describe_drift(series, &line);
            end_line(&line, out);
        }
    }
}

/* Not all of a function's steps matter. */
static size_t count_steps(const struct trend *trend, const struct series_trend *series)
{
    if (series->series->kind != SERIES_FUNCTION)
        return series->fit.steps.count;
    size_t count = 0;
    array_for_each (step, &trend->steps)
        count += step->of == series;
    return count;
}

void trend_write_table(const struct trend *trend, struct buffer *out)
{
    write_findings(trend, out);
    buffer_printf(out, "\n%*s%*s  noise  steps   drift  series\n", CELL_WIDTH, "first", CELL_WIDTH,
                  "last");
    AUTO_BUFFER line = {0};
    array_for_each (series, &trend->series) {
        const point_list *points = &series->points;
        describe_aligned(&line, series_format_value(series->series, points->items[0].value).text,
                         CELL_WIDTH);
        describe_aligned(
            &line, series_format_value(series->series, points->items[points->count - 1].value).text,
            CELL_WIDTH);
        if (points->count > SHORTEST_LEVEL)
            buffer_printf(&line, " %5.1f%%", 100 * series->fit.noise);
        else
            buffer_printf(&line, " %6s", "-");
        buffer_printf(&line, " %6zu %7s  %s %s", count_steps(trend, series),
                      trend_drifts(series) ? format_change(expm1(series->fit.drift.shift.size)).text
                                           : "-",
                      kind_names[series->series->kind], series->series->name);
        end_line(&line, out);
    }
}

static json_t *json_rounded(double value)
{
    return isinf(value) ? json_null() : json_real(round(value * 1e6) / 1e6 + 0);
}

static json_t *json_commit(const struct trend *trend, size_t index)
{
    return json_printable(history_text(trend->history, trend->history->commits.items[index].id));
}

static json_t *json_change(const struct series_trend *series, struct log_change shift,
                           const struct trend_cause *cause)
{
    json_t *change = json_pack(
        "{so ss so so so sb}", "name", json_printable(series->series->name), "kind",
        kind_names[series->series->kind], "change", json_rounded(expm1(shift.size)), "low",
        json_rounded(expm1(shift.size - shift.margin)), "high",
        json_rounded(expm1(shift.size + shift.margin)), "worse", trend_is_worse(series, shift));
    if (change && cause->function)
        json_object_update_new(change,
                               json_pack("{so so so}", "function", json_printable(cause->function),
                                         "share_before", json_rounded(cause->share_before),
                                         "share_after", json_rounded(cause->share_after)));
    return change;
}

static json_t *json_drift(const struct series_trend *series)
{
    if (!series || !series->fit.drift.shift.margin)
        return NULL;
    const struct drift *drift = &series->fit.drift;
    json_t *change = json_change(series, drift->shift, &series->drift_cause);
    json_object_update_new(change, json_pack("{sb si si}", "significant", trend_drifts(series),
                                             "first", drift->first, "last", drift->last));
    return change;
}

void trend_write_json(const struct trend *trend, struct buffer *out)
{
    json_t *steps = json_array();
    array_for_each (step, &trend->steps) {
        json_t *item =
            json_pack("{si so si si sb}", "index", step->point.commit, "commit",
                      json_commit(trend, step->point.commit), "earliest", step->point.earliest,
                      "latest", step->point.latest, "paired", step->point.is_paired);
        json_object_update_new(item, json_change(step->of, step->point.shift, &step->cause));
        json_array_append_new(steps, item);
    }
    json_t *all = json_array();
    array_for_each (series, &trend->series)
        json_array_append_new(
            all, json_pack("{so ss so sI so so?}", "name", json_printable(series->series->name),
                           "kind", kind_names[series->series->kind], "unit",
                           json_printable(series->series->unit), "commits",
                           (json_int_t)series->points.count, "noise",
                           json_rounded(series->fit.noise), "drift", json_drift(series)));
    json_t *commits = json_array();
    for (size_t i = 0; i < trend->history->commits.count; i++)
        json_array_append_new(commits, json_commit(trend, i));
    json_auto_t *root =
        json_pack("{so so? so so}", "steps", steps, "drift", json_drift(trend_largest_drift(trend)),
                  "series", all, "commits", commits);
    json_append_line(out, root, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
}
