/* `flame info`: a profile's totals and quality. */
#include "base/clock.h"
#include "base/json_text.h"
#include "base/text.h"
#include "cli/command.h"
#include "files/input.h"
#include "options/input_options.h"
#include "profile/quality.h"
#include "profile/weighing.h"

enum { LABEL_WIDTH = 14 };

struct info_settings {
    struct input_options input;
    bool json;
};

static const struct option_spec info_specs[] = {
    {"json", NULL, option_true, offsetof(struct info_settings, json), "Print JSON"},
    {0},
};

static const struct {
    enum fact_id fact;
    const char *key, *label;
} times[] = {
    {FACT_WALL_TIME, "wall_seconds", "Wall time"},
    {FACT_COMMAND_CPU_TIME, "command_cpu_seconds", "Command CPU"},
    {FACT_CPU_WAIT_TIME, "cpu_wait_seconds", "CPU wait"},
    {FACT_BLOCKED_TIME, "blocked_seconds", "Blocked"},
    {FACT_RECORDER_CPU_TIME, "recorder_cpu_seconds", "Recorder CPU"},
    {FACT_UNSEEN_KERNEL_TIME, "unseen_kernel_seconds", "Unseen kernel"},
};

/* A perf event without samples is left out; an empty pprof sample type is not. */
static bool is_listed(const struct profile *profile, const struct metric *metric)
{
    return metric->count || metric->total || !profile->facts[FACT_SAMPLER].known;
}

static void set_count(json_t *object, const char *key, struct fact count)
{
    if (count.known)
        json_object_set_new(object, key, json_weight(count.value, 0));
}

static json_t *events_json(const struct profile *profile)
{
    json_t *events = json_array();
    array_for_each (metric, &profile->metrics) {
        if (!is_listed(profile, metric))
            continue;
        json_t *event =
            json_pack("{s:o, s:o}", "name", json_printable(profile_text(profile, metric->name)),
                      "unit", json_printable(profile_text(profile, metric->unit)));
        set_count(event, "samples", (struct fact){metric->count_is_known, metric->count});
        json_object_set_new(event, "total", json_weight(metric->total, metric->decimals));
        json_array_append_new(events, event);
    }
    return events;
}

static void add_json_advice(void *list, const char *advice)
{
    json_array_append_new(list, json_printable(advice));
}

static struct fact samples_of_all_events(const struct profile *profile, struct fact samples)
{
    array_for_each (metric, &profile->metrics)
        if (metric != &profile->metrics.items[profile->default_metric] &&
            metric_is_event(profile, metric))
            samples.value += metric->count;
    return samples;
}

static void describe_as_json(const struct profile *profile, struct buffer *out)
{
    const struct fact *facts = profile->facts;
    struct quality quality = profile_quality(profile);
    json_auto_t *info = json_object();
    set_count(info, "samples", samples_of_all_events(profile, quality.samples));
    set_count(info, "lost", quality.lost);
    set_count(info, "truncated", quality.truncated);
    set_count(info, "joined", quality.joined);
    set_count(info, "unsymbolized", quality.unsymbolized);
    set_count(info, "coarsened", quality.coarsened);
    set_count(info, "throttled", facts[FACT_THROTTLED]);
    set_count(info, "thinned", facts[FACT_THINNED]);
    set_count(info, "filtered", quality.filtered);
    if (facts[FACT_FINISHED].known)
        json_object_set_new(info, "finished", json_boolean(facts[FACT_FINISHED].value));
    if (facts[FACT_SAMPLER].known)
        json_object_set_new(info, "sampler",
                            json_printable(profile_text_fact(profile, FACT_SAMPLER)));
    set_count(info, "exit_status", facts[FACT_EXIT_STATUS]);
    for (size_t i = 0; i < LENGTH_OF(times); i++)
        if (facts[times[i].fact].known)
            json_object_set_new(info, times[i].key,
                                json_real((double)facts[times[i].fact].value / (double)SECOND));
    set_count(info, "peak_memory_bytes", facts[FACT_PEAK_MEMORY]);
    set_count(info, "allocations", facts[FACT_ALLOCATIONS]);
    set_count(info, "allocated_bytes", facts[FACT_ALLOCATED_BYTES]);
    set_count(info, "mapped_bytes", facts[FACT_MAPPED_BYTES]);
    set_count(info, "peak_heap_bytes", facts[FACT_PEAK_HEAP]);
    json_object_set_new(info, "events", events_json(profile));
    json_t *advice = json_array();
    quality_advise(profile, add_json_advice, advice);
    json_object_set_new(info, "advice", advice);
    json_append_line(out, info, JSON_INDENT(2));
}

static void add_line(struct buffer *out, const char *label, const char *value)
{
    if (!value || !*value)
        return;
    buffer_printf(out, "%-*s", LABEL_WIDTH + 1, label);
    text_append_log_line(out, value);
    buffer_append_byte(out, '\n');
}

static void add_count_line(struct buffer *out, const char *label, struct fact count)
{
    if (count.known)
        add_line(out, label, format_count(count.value).text);
}

/* The line about quality has said it already. */
static bool only_counts_samples(const struct profile *profile, const struct metric *metric)
{
    return profile->metrics.count == 1 && metric->count_is_known &&
           !strcmp(profile_text(profile, metric->name), "samples");
}

static void add_event_line(struct buffer *out, const struct profile *profile,
                           const struct metric *metric)
{
    AUTO_BUFFER text = {0};
    const struct weight_scale scale = metric_scale(profile, metric);
    buffer_printf(&text, "%s: ", profile_text(profile, metric->name));
    if (weight_scale_is_known(scale))
        buffer_append_text(&text, weight_scale_format(scale, (double)metric->total).text);
    else
        buffer_printf(&text, "%s %s",
                      metric->decimals ? format_weight(metric->total, metric->decimals).text
                                       : format_count(metric->total).text,
                      profile_text(profile, metric->unit));
    if (metric->count_is_known && metric->total && metric->count != metric->total &&
        !metric_traits(metric)->is_memory)
        buffer_printf(&text, " in %s samples", format_count(metric->count).text);
    if (profile->metrics.count > 1 && metric == &profile->metrics.items[profile->default_metric])
        buffer_append_text(&text, " (default)");
    add_line(out, "Event", buffer_text(&text));
}

static void add_advice_line(void *out, const char *advice)
{
    add_line(out, "Advice", advice);
}

static void describe_as_text(const struct profile *profile, struct buffer *out)
{
    const struct fact *facts = profile->facts;
    AUTO_BUFFER quality = {0};
    quality_describe(profile, &quality);
    add_line(out, "Name", profile_text_fact(profile, FACT_NAME));
    add_line(out, "Quality", buffer_text(&quality));
    array_for_each (metric, &profile->metrics)
        if (is_listed(profile, metric) && !only_counts_samples(profile, metric))
            add_event_line(out, profile, metric);
    for (size_t i = 0; i < LENGTH_OF(times); i++)
        if (facts[times[i].fact].known)
            add_line(out, times[i].label, format_duration(facts[times[i].fact].value).text);
    if (facts[FACT_PEAK_MEMORY].known)
        add_line(out, "Peak memory", format_bytes(facts[FACT_PEAK_MEMORY].value).text);
    add_count_line(out, "Allocations", facts[FACT_ALLOCATIONS]);
    if (facts[FACT_PEAK_HEAP].known)
        add_line(out, "Peak heap", format_bytes(facts[FACT_PEAK_HEAP].value).text);
    add_count_line(out, "Exit status", facts[FACT_EXIT_STATUS]);
    add_line(out, "Sampler", profile_text_fact(profile, FACT_SAMPLER));
    add_count_line(out, "Frequency (Hz)", facts[FACT_FREQUENCY]);
    add_line(out, "Processor", profile_text_fact(profile, FACT_CPU_MODEL));
    add_line(out, "Architecture", profile_text_fact(profile, FACT_ARCHITECTURE));
    quality_advise(profile, add_advice_line, out);
}

static struct error *info(void *parsed, const string_list *paths)
{
    struct info_settings *settings = parsed;
    AUTO_PROFILE profile = {0};
    settings->input.shows_quality = true;
    TRY(input_load_all(&settings->input, paths, &profile));
    AUTO_BUFFER text = {0};
    (settings->json ? describe_as_json : describe_as_text)(&profile, &text);
    return command_print(&text);
}

const struct command info_command = {
    .name = "info",
    .operands = "INPUT...",
    .summary = "Show a profile's totals and quality",
    .groups = (const struct option_group[]){{"Output", info_specs},
                                            INPUT_OPTIONS(struct info_settings, input),
                                            {0}},
    .perform = info,
    .settings_size = sizeof(struct info_settings),
};
