#include "format/table_text.h"

#include <stdio.h>

#include "base/text.h"
#include "profile/quality.h"

struct short_text table_weight(struct weight_scale scale, uint32_t decimals, uint64_t weight)
{
    double nanoseconds = (double)weight * scale.nanoseconds;
    if (!weight_scale_is_known(scale))
        return format_weight(weight, decimals);
    struct short_text result;
    if (scale.bytes > 0) {
        result = weight_scale_format(scale, (double)weight);
        char *blank = strchrnul(result.text, ' ');
        memmove(blank, blank + (*blank != 0), strlen(blank));
    } else if (nanoseconds >= (double)SECOND) {
        snprintf(result.text, sizeof result.text, "%.2fs", nanoseconds / (double)SECOND);
    } else if (nanoseconds >= (double)MILLISECOND) {
        snprintf(result.text, sizeof result.text, "%.2fms", nanoseconds / (double)MILLISECOND);
    } else if (nanoseconds >= (double)MICROSECOND) {
        snprintf(result.text, sizeof result.text, "%.2fus", nanoseconds / (double)MICROSECOND);
    } else {
        snprintf(result.text, sizeof result.text, "%.0fns", nanoseconds);
    }
    return result;
}

void table_append_heading(struct buffer *out, const struct call_tree *tree, uint64_t total,
                          bool is_mean)
{
    const struct profile *profile = tree->profile;
    const char *name = profile_text_fact(profile, FACT_NAME);
    AUTO_BUFFER line = {0};
    if (name)
        buffer_printf(&line, "%s: ", name);
    size_t start = line.size;
    quality_describe(profile, &line);
    if (tree->metric != profile->default_metric && line.size > start &&
        metric_traits(&profile->metrics.items[tree->metric])->is_memory)
        buffer_append_text(&line, " (of CPU time)");
    if (line.size == start || is_mean || strcmp(tree->unit, "samples") != 0) {
        buffer_printf(
            &line, "%s%s %s of %s", line.size > start ? "; " : "", is_mean ? "mean" : "total",
            table_weight(tree->scale, tree->decimals, total).text, tree->weight_name ?: "samples");
    }
    text_append_log_line(out, buffer_text(&line));
    buffer_append_byte(out, '\n');
}

void table_append_function(struct buffer *out, const struct call_tree *tree, uint64_t flat,
                           uint64_t cumulative, const char *title)
{
    uint64_t total = tree->calls.items[0].total;
    buffer_append_text(out, "\n== ");
    text_append_log_line(out, title);
    buffer_printf(out, "\n   flat %s (%.2f%%), cum %s (%.2f%%)",
                  table_weight(tree->scale, tree->decimals, flat).text, table_percent(flat, total),
                  table_weight(tree->scale, tree->decimals, cumulative).text,
                  table_percent(cumulative, total));
}
