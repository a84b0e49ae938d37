#include "results/json_formats.h"

#include "base/buffer.h"

enum { MOST_CACHES = 8 };

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static struct error *add_number(struct results *results, struct repeat repeat, const json_t *value,
                                const char *key)
{
    /* A script that prints the list often quotes its numbers. */
    const char *quoted = json_string_value(value) ?: "";
    char *end;
    repeat.value = strtod(quoted, &end);
    if (json_is_number(value))
        repeat.value = json_number_value(value);
    else if (end == quoted || end[strspn(end, " \t")])
        return error_new("%.200s has no number in \"%s\"", *repeat.name ? repeat.name : "an entry",
                         key);
    return results_add(results, repeat);
}

/* The repeats under `list_key` or, where the harness left them out, their summary. */
static struct error *add_repeats(struct results *results, struct repeat repeat, const json_t *entry,
                                 const char *list_key)
{
    const json_t *list = json_object_get(entry, list_key);
    if (!json_array_size(list)) {
        const char *key = json_object_get(entry, "median") ? "median" : "mean";
        return add_number(results, repeat, json_object_get(entry, key), key);
    }
    repeat.iterations /= (double)json_array_size(list);
    for (size_t i = 0; i < json_array_size(list); i++)
        TRY(add_number(results, repeat, json_array_get(list, i), list_key));
    return NULL;
}

/* What real_time has beyond cpu_time is either the benchmark's own waiting or a wait for a free
 * CPU. The second is noise, and is taken out as far as the recording rules the first out. */
static double without_wait_for_cpu(const json_t *entry, const struct repeat *repeat,
                                   const struct results *results)
{
    /* The bound is of the run's busiest thread, which the harness's is once it dwarfs the bound. */
    const double largest_part = 0.25;
    double real_time = number_at(entry, "real_time");
    double cpu_time = number_at(entry, "cpu_time");
    double own_wait =
        results->longest_own_wait / unit_nanoseconds(repeat->unit) / repeat->iterations;
    bool is_bounded = own_wait > 0 && own_wait < largest_part * cpu_time;
    return is_bounded && !strstr(repeat->name, "/manual_time") ? MIN(real_time, cpu_time + own_wait)
                                                               : real_time;
}

static struct error *read_google(const json_t *entry, struct results *results)
{
    if (json_is_true(json_object_get(entry, "error_occurred")) ||
        json_is_true(json_object_get(entry, "skipped"))) {
        results->failed++;
        return NULL;
    }
    struct repeat repeat = {text_at(entry, "name"), text_at(entry, "time_unit")};
    if (!*text_at(entry, "aggregate_name")) {
        repeat.iterations = number_at(entry, "iterations");
    } else {
        /* With --benchmark_report_aggregates_only, the median stands for the repeats. */
        repeat.name = text_at(entry, "run_name");
        if (strcmp(text_at(entry, "aggregate_name"), "median") != 0 ||
            results_find(results, repeat.name))
            return NULL;
    }
    if (!*repeat.unit)
        repeat.unit = "ns";
    if (!json_is_number(json_object_get(entry, "real_time")))
        return add_number(results, repeat, json_object_get(entry, "real_time"), "real_time");
    repeat.value = without_wait_for_cpu(entry, &repeat, results);
    return results_add(results, repeat);
}

static struct error *read_pytest(const json_t *entry, struct results *results)
{
    const json_t *stats = json_object_get(entry, "stats");
    struct repeat repeat = {text_at(entry, "fullname"), "s",
                            .iterations =
                                number_at(stats, "rounds") * number_at(stats, "iterations")};
    if (!*repeat.name)
        repeat.name = text_at(entry, "name");
    return add_repeats(results, repeat, stats, "data");
}

static struct error *read_hyperfine(const json_t *entry, struct results *results)
{
    struct repeat repeat = {text_at(entry, "command"), "s",
                            .iterations = (double)json_array_size(json_object_get(entry, "times"))};
    return add_repeats(results, repeat, entry, "times");
}

static struct error *read_custom(const json_t *entry, struct results *results)
{
    const json_t *stated = json_object_get(entry, "biggerIsBetter");
    struct repeat repeat = {text_at(entry, "name"), text_at(entry, "unit")};
    if (stated && !json_is_boolean(stated))
        return error_new("\"biggerIsBetter\" of %.200s is neither true nor false", repeat.name);
    repeat.bigger_is_better = stated ? json_is_true(stated) : unit_is_bigger_better(repeat.unit);
    return add_number(results, repeat, json_object_get(entry, "value"), "value");
}

static void read_machine(const json_t *document, struct results *results)
{
    const json_t *cpu = json_object_get(json_object_get(document, "machine_info"), "cpu");
    results_set_machine(results, text_at(cpu, "brand_raw"));
    results_set_machine(results, text_at(cpu, "brand"));

    /* Google Benchmark does not name the processor, and its clock rate varies. */
    const json_t *caches = json_object_get(json_object_get(document, "context"), "caches");
    AUTO_BUFFER sizes = {0};
    for (size_t i = 0; i < MIN(json_array_size(caches), MOST_CACHES); i++)
        buffer_printf(&sizes, "%s%.6g KiB", i ? ", " : "one with caches of ",
                      number_at(json_array_get(caches, i), "size") / 1024);
    results_set_machine(results, buffer_text(&sizes));
}

struct error *json_formats_read(const json_t *document, struct results *results,
                                const json_t **failed_name)
{
    const json_t *entries = json_object_get(document, "benchmarks");
    struct error *(*read_entry)(const json_t *, struct results *) =
        json_object_get(json_array_get(entries, 0), "stats") ? read_pytest : read_google;
    if (json_is_object(json_array_get(document, 0))) {
        entries = document;
        read_entry = read_custom;
    } else if (!entries) {
        entries = json_object_get(document, "results");
        read_entry = read_hyperfine;
    }
    read_machine(document, results);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        *failed_name = json_object_get(entry, "name") ?: json_object_get(entry, "command");
        struct error *error = read_entry(entry, results);
        TRY(json_is_string(*failed_name) ? error : error_context(error, "entry %zu", i + 1));
    }
    return NULL;
}

struct error *criterion_read(const json_t *description, const json_t *sample,
                             struct results *results)
{
    const json_t *iterations = json_object_get(sample, "iters");
    const json_t *times = json_object_get(sample, "times");
    if (!json_array_size(times) || json_array_size(times) != json_array_size(iterations))
        return error_new("\"iters\" and \"times\" are not two lists of one length");
    for (size_t i = 0; i < json_array_size(times); i++) {
        double count = json_number_value(json_array_get(iterations, i));
        const json_t *time = json_array_get(times, i);
        if (count <= 0 || !json_is_number(time))
            return error_new("sample %zu has no iterations or no time", i + 1);
        TRY(results_add(results, (struct repeat){text_at(description, "full_id"), TIME_UNIT,
                                                 json_number_value(time) / count, count}));
    }
    return NULL;
}
