#include "compare/describe.h"

#include <math.h>
#include <unistr.h>

#include "base/text.h"
#include "compare/describe_benchmarks.h"

enum { UNCHANGED_ROWS = 12, AMOUNT_WIDTH = 10, BENCHMARK_WIDTH = 14 };

/* From here on a change is given as a factor. Its interval says more of base's few samples. */
#define LARGE_CHANGE 9.0
/* An interval wider than this says nothing. */
#define WIDEST_SHOWN_INTERVAL 2.0
#define LEAST_SHOWN_SHARE 0.02
#define LEAST_SHOWN_FACTOR 0.005 /* from 1 */
#define NEARLY_ALL 0.98
#define NARROW_INTERVAL 0.05 /* gets decimals */

/* Of a measure, a benchmark or a function. Its text is escaped already. */
struct change_row {
    struct buffer name, verdict, amounts[SIDES], change;
    struct buffer self_change; /* only a function has one */
};

typedef ARRAY(struct change_row) change_rows;

static void rows_deinit(change_rows *rows)
{
    array_for_each (row, rows) {
        struct buffer *cells[] = {&row->name,          &row->verdict, &row->amounts[BASE],
                                  &row->amounts[HEAD], &row->change,  &row->self_change};
        for (size_t i = 0; i < LENGTH_OF(cells); i++)
            buffer_deinit(cells[i]);
    }
    free(rows->items);
}

void describe_change(struct buffer *out, const struct estimate *estimate)
{
    if (!estimate->base || !estimate->head) {
        buffer_append_text(out, estimate->head ? "new" : estimate->base ? "gone" : "-");
        return;
    }
    if (estimate->change >= LARGE_CHANGE) {
        buffer_printf(out, "%.0f times", 1 + estimate->change);
        return;
    }
    bool has_decimal = estimate->high - estimate->low < NARROW_INTERVAL;
    double steps = has_decimal ? 10 : 1;
    /* Adding 0 turns a negative zero into zero. */
    buffer_printf(out, "%s (%.*f to %.*f%%)", format_change(estimate->change).text, has_decimal,
                  floor(100 * steps * estimate->low) / steps + 0, has_decimal,
                  ceil(100 * steps * estimate->high) / steps + 0);
}

static void append_log_line(struct buffer *out, struct buffer *line)
{
    text_append_log_line(out, buffer_text(line));
    buffer_append_byte(out, '\n');
    line->size = 0;
}

static size_t width_of(const char *text)
{
    return u8_mbsnlen((const uint8_t *)text, strlen(text));
}

void describe_aligned(struct buffer *out, const char *text, size_t width)
{
    buffer_printf(out, "%*s%s", (int)(width - MIN(width, width_of(text))), "", text);
}

/* `heading` is that of the columns after the amounts, which are at least `width` wide. */
static void write_text_rows(const change_rows *rows, size_t width, const char *heading,
                            struct buffer *out)
{
    array_for_each (row, rows)
        for (enum side side = BASE; side < SIDES; side++)
            width = MAX(width, width_of(buffer_text(&row->amounts[side])));
    if (rows->count)
        buffer_printf(out, "\n%*s %*s  %s: verdict\n", (int)width, "base", (int)width, "head",
                      heading);
    AUTO_BUFFER line = {0};
    array_for_each (row, rows) {
        describe_aligned(&line, buffer_text(&row->amounts[BASE]), width);
        describe_aligned(&line, buffer_text(&row->amounts[HEAD]), width + 1);
        buffer_printf(&line, "  %-24s ", buffer_text(&row->change));
        if (row->self_change.size)
            buffer_printf(&line, "%-24s ", buffer_text(&row->self_change));
        buffer_printf(&line, "%s: %s", buffer_text(&row->name), buffer_text(&row->verdict));
        append_log_line(out, &line);
    }
}

static void write_markdown_rows(const change_rows *rows, const char *subject, struct buffer *out)
{
    if (!rows->count)
        return;
    bool has_self = rows->items->self_change.size;
    buffer_printf(out, "| %s | Verdict | Base | Head | %s |\n|---|---|--:|--:|--:|%s\n", subject,
                  has_self ? "Total change | Self change" : "Change", has_self ? "--:|" : "");
    array_for_each (row, rows)
        buffer_printf(out, "| %s | %s | %s | %s | %s%s%s |\n", buffer_text(&row->name),
                      buffer_text(&row->verdict), buffer_text(&row->amounts[BASE]),
                      buffer_text(&row->amounts[HEAD]), buffer_text(&row->change),
                      has_self ? " | " : "", buffer_text(&row->self_change));
    buffer_append_byte(out, '\n');
}

static void write_measures(const struct comparison *comparison, bool as_markdown,
                           struct buffer *out)
{
    AUTO(rows_deinit) change_rows rows = {0};
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        const struct estimate *estimate = &comparison->measures[measure];
        /* The time that a harness chose to run for says nothing beside its figures. */
        if (!estimate_is_known(estimate) ||
            (comparison->follows_benchmarks && measure <= MEASURE_WALL))
            continue;
        struct change_row row = {0};
        buffer_append_text(&row.name, measure_title(measure));
        buffer_printf(&row.verdict,
                      as_markdown && verdict_is_change(estimate->verdict) ? "**%s**" : "%s",
                      measure_verdict_name(estimate->verdict));
        buffer_append_text(&row.amounts[BASE],
                           comparison_format_amount(comparison, measure, estimate->base).text);
        buffer_append_text(&row.amounts[HEAD],
                           comparison_format_amount(comparison, measure, estimate->head).text);
        describe_change(&row.change, estimate);
        array_push(&rows, row);
    }
    if (as_markdown)
        write_markdown_rows(&rows, "Whole run", out);
    else
        write_text_rows(&rows, AMOUNT_WIDTH, "change                   whole run", out);
}

static void append_benchmark_change(struct buffer *out, const struct benchmark_change *benchmark)
{
    if (benchmark->presence != PRESENT_IN_BOTH)
        buffer_append_byte(out, '-');
    else if (benchmark->estimate.base && benchmark->estimate.head)
        describe_change(out, &benchmark->estimate);
    else
        buffer_append_text(out, benchmark->estimate.head   ? "from 0"
                                : benchmark->estimate.base ? "to 0"
                                                           : "none");
}

static void append_benchmark_remark(struct buffer *out, const struct benchmark_change *benchmark,
                                    bool as_markdown)
{
    enum verdict verdict = benchmark->estimate.verdict;
    buffer_printf(out, as_markdown && verdict_is_change(verdict) ? "**%s**" : "%s",
                  benchmark->presence == PRESENT_IN_HEAD   ? "new"
                  : benchmark->presence == PRESENT_IN_BASE ? "gone"
                                                           : verdict_name(verdict));
    if (benchmark->cause) {
        buffer_append_text(out, " in ");
        describe_name(out, benchmark->cause, as_markdown, IN_TABLE);
    } else if (benchmark->unexplained) {
        buffer_append_text(out, "; ");
        describe_text(out, benchmark->unexplained, as_markdown);
    }
}

static void write_benchmarks(const struct comparison *comparison, bool as_markdown,
                             struct buffer *out)
{
    AUTO(rows_deinit) change_rows rows = {0};
    array_for_each (benchmark, &comparison->benchmarks) {
        struct change_row row = {0};
        describe_name(&row.name, benchmark->name, as_markdown, IN_TABLE);
        append_benchmark_remark(&row.verdict, benchmark, as_markdown);
        for (enum side side = BASE; side < SIDES; side++)
            describe_benchmark_value(&row.amounts[side], benchmark, side, as_markdown);
        append_benchmark_change(&row.change, benchmark);
        array_push(&rows, row);
    }
    if (as_markdown)
        write_markdown_rows(&rows, "Benchmark", out);
    else
        write_text_rows(&rows, BENCHMARK_WIDTH, "change                   benchmark", out);
    /* A comment holds only the first of them. */
    const struct benchmark_counts *counts = &comparison->benchmark_counts;
    uint64_t all = benchmarks_in_both(counts) + counts->added + counts->gone;
    if (rows.count && all > rows.count)
        buffer_printf(out, "%s more benchmarks are in the job's log.\n\n",
                      format_count(all - rows.count).text);
}

static void append_function_remark(struct buffer *out, const struct comparison *comparison,
                                   const struct function_change *function, bool as_markdown)
{
    if (function->moved) {
        buffer_append_text(out, "inlined, renamed or called another way");
        return;
    }
    enum verdict verdict = function->inclusive.verdict;
    buffer_printf(
        out, as_markdown && function->blamed ? "**%s**" : "%s",
        (comparison->kind == METRIC_KIND_TIME ? verdict_name : measure_verdict_name)(verdict));
    const char *other = function->explained_by ?: function->through;
    if (other) {
        buffer_append_text(out, function->through            ? " through "
                                : verdict_is_change(verdict) ? " with "
                                : verdict == VERDICT_SAME    ? " but for "
                                                             : ", apart from ");
        describe_name(out, other, as_markdown, IN_TABLE);
    } else if (verdict_is_change(function->self.verdict)) {
        buffer_append_text(out, " in its own code");
    }
    if ((function->blamed || function->per_iteration) && function->benchmark) {
        buffer_append_text(out, function->per_iteration ? ", per iteration of " : " in ");
        describe_name(out, function->benchmark, as_markdown, IN_TABLE);
    }
}

static bool matters(const struct comparison *comparison, const struct function_change *function,
                    const struct estimate *time)
{
    double whole = function->per_iteration ? function->inclusive.base : comparison->whole.base;
    return fmax(time->base, time->head) >= LEAST_SHOWN_SHARE * whole;
}

/* A figure is left out where it would compare unlike things, or rest on a handful of samples. */
static void append_function_change(struct buffer *out, const struct comparison *comparison,
                                   const struct function_change *function,
                                   const struct estimate *time)
{
    bool is_vague = time->base && time->head && time->low <= 0 &&
                    time->high - time->low > WIDEST_SHOWN_INTERVAL;
    bool says_something = matters(comparison, function, time) && !is_vague &&
                          (!function->moved || function->presence != PRESENT_IN_BOTH);
    describe_change(out, says_something ? time : &(struct estimate){0});
}

static void append_summary(struct buffer *out, const struct comparison *comparison)
{
    size_t pairs = comparison->pairs;
    if (comparison->pairing)
        buffer_printf(out, "From %zu pair%s of runs, %s.", pairs, pairs == 1 ? "" : "s",
                      comparison->pairing == PAIRING_TOGETHER ? "together" : "in turns");
    else
        buffer_printf(out, "From %zu run%s of base and %zu of head, not paired.",
                      comparison->base_runs, comparison->base_runs == 1 ? "" : "s",
                      comparison->head_runs);
    if (comparison->follows_benchmarks)
        return;
    bool shows_factor = fabs(comparison->machine_factor - 1) >= LEAST_SHOWN_FACTOR &&
                        (!comparison->pairing ||
                         (comparison->functions.count && comparison->functions.items->blamed));
    if (comparison->timed)
        buffer_append_text(out, " The workload is timed, so only shares are compared.");
    else if (shows_factor)
        buffer_printf(out,
                      " Functions are measured against the rest of the code, which took %.2f times "
                      "as long (the machine factor).",
                      comparison->machine_factor);
}

static struct change_row function_row(const struct comparison *comparison,
                                      const struct function_change *function, bool as_markdown)
{
    const struct estimate *time = &function->inclusive;
    struct change_row row = {0};
    describe_name(&row.name, function->name, as_markdown, IN_TABLE);
    append_function_remark(&row.verdict, comparison, function, as_markdown);
    buffer_append_text(&row.amounts[BASE],
                       function_format_amount(comparison, function, time->base).text);
    buffer_append_text(&row.amounts[HEAD],
                       function_format_amount(comparison, function, time->head).text);
    if (function->blamed)
        describe_change(&row.change, time);
    else
        append_function_change(&row.change, comparison, function, time);
    append_function_change(&row.self_change, comparison, function, &function->self);
    return row;
}

/* Profiles that were not paired say nothing that pairs which found no change have not. */
static bool shows_functions(const struct comparison *comparison)
{
    if (comparison->follows_benchmarks)
        return comparison->functions.count && comparison->functions.items->blamed;
    return comparison->functions.count && (comparison->base_runs >= comparison->pairs ||
                                           verdict_is_change(comparison->whole.verdict));
}

static void write_function_table(const struct comparison *comparison, struct buffer *out)
{
    AUTO(rows_deinit) change_rows rows = {0};
    double all = 0;
    array_for_each (function, &comparison->functions)
        all = fmax(all, function->inclusive.base);
    size_t unchanged = 0;
    array_for_each (function, &comparison->functions) {
        const struct estimate *time = &function->inclusive;
        bool is_unchanged_library = !function->is_own && !verdict_is_change(time->verdict);
        bool only_calls = !matters(comparison, function, &function->self) &&
                          (is_unchanged_library || time->base >= NEARLY_ALL * all);
        bool is_beside_the_point = comparison->follows_benchmarks && !function->per_iteration;
        if (!function->blamed && (is_beside_the_point || !matters(comparison, function, time) ||
                                  only_calls || ++unchanged > UNCHANGED_ROWS))
            continue;
        array_push(&rows, function_row(comparison, function, false));
    }
    write_text_rows(&rows, AMOUNT_WIDTH,
                    "inclusive                self                     function", out);
}

void comparison_write_table(const struct comparison *comparison, struct buffer *out)
{
    AUTO_BUFFER line = {0};
    comparison_headline(comparison, false, &line);
    append_log_line(out, &line);
    write_benchmarks(comparison, false, out);
    write_measures(comparison, false, out);
    if (shows_functions(comparison))
        write_function_table(comparison, out);
    buffer_append_byte(out, '\n');
    append_summary(&line, comparison);
    append_log_line(out, &line);
    array_for_each (note, &comparison->notes) {
        buffer_append_text(&line, *note);
        append_log_line(out, &line);
    }
}

void comparison_write_markdown(const struct comparison *comparison, size_t most_rows,
                               struct buffer *out)
{
    write_benchmarks(comparison, true, out);
    write_measures(comparison, true, out);
    AUTO(rows_deinit) change_rows rows = {0};
    size_t blamed = 0;
    array_for_each (function, &comparison->functions)
        if (function->blamed && ++blamed <= most_rows)
            array_push(&rows, function_row(comparison, function, true));
    write_markdown_rows(&rows, "Function", out);
    if (blamed > most_rows)
        buffer_printf(out, "%zu more are not shown. ", blamed - most_rows);
    append_summary(out, comparison);
    array_for_each (note, &comparison->notes) {
        buffer_append_byte(out, ' ');
        describe_text(out, *note, true);
    }
    buffer_append_byte(out, '\n');
}
