#include "results/stored.h"

#include "base/file.h"
#include "base/json_text.h"
#include "base/units.h"
#include "stream/reader.h"
#include "stream/writer.h"

enum { MOST_STORED_VALUES = 3, STORED_DIGITS = 12, MOST_RECORDING_BYTES = 1 << 30 };

static json_t *json_of_values(const struct benchmark *benchmark)
{
    if (benchmark->values.count > MOST_STORED_VALUES)
        return json_pack("[f, f, f]", benchmark_quantile(benchmark, 0.25),
                         benchmark_value(benchmark), benchmark_quantile(benchmark, 0.75));
    json_t *values = json_array();
    array_for_each (value, &benchmark->values)
        json_array_append_new(values, json_real(*value));
    return values;
}

void results_store(const struct results *results, struct profile *profile)
{
    json_t *list = json_array();
    array_for_each (benchmark, &results->benchmarks)
        json_array_append_new(
            list, json_pack("{s:o, s:o, s:b, s:o, s:f}", "name", json_printable(benchmark->name),
                            "unit", json_printable(benchmark->unit), "bigger_is_better",
                            benchmark->bigger_is_better, "values", json_of_values(benchmark),
                            "iterations", benchmark->iterations));
    json_auto_t *stored =
        json_pack("{s:o, s:I}", "benchmarks", list, "failed", (json_int_t)results->failed);
    AUTO_FREE char *text = json_dumps(stored, JSON_COMPACT | JSON_REAL_PRECISION(STORED_DIGITS));
    profile_set_text_fact(profile, FACT_RESULTS, text);
}

static struct error *read_benchmark(json_t *stored, struct results *results)
{
    struct repeat repeat = {0};
    int bigger_is_better;
    json_t *values;
    if (json_unpack(stored, "{s:s, s:s, s:b, s:o, s:F}", "name", &repeat.name, "unit", &repeat.unit,
                    "bigger_is_better", &bigger_is_better, "values", &values, "iterations",
                    &repeat.iterations))
        return error_new("a benchmark is incomplete");
    repeat.bigger_is_better = bigger_is_better;
    for (size_t i = 0; i < MIN(json_array_size(values), MOST_STORED_VALUES); i++) {
        repeat.value = json_number_value(json_array_get(values, i));
        TRY(results_add(results, repeat));
        repeat.iterations = 0;
    }
    return NULL;
}

struct error *results_of_profile(const struct profile *profile, struct results *results)
{
    const char *text = profile_text_fact(profile, FACT_RESULTS);
    if (!text)
        return NULL;
    json_auto_t *stored = json_loads(text, 0, NULL);
    const json_t *list = json_object_get(stored, "benchmarks");
    struct error *error = json_is_array(list) ? NULL : error_new("they are no list");
    for (size_t i = 0; !error && i < json_array_size(list); i++)
        error = read_benchmark(json_array_get(list, i), results);
    json_int_t failed = json_integer_value(json_object_get(stored, "failed"));
    results->failed += (size_t)MIN(MAX(failed, 0), MOST_BENCHMARKS);
    results_set_machine(results, profile_text_fact(profile, FACT_CPU_MODEL));
    return error_remedy(error_context(error, "a profile's results of benchmarks are damaged"),
                        "record it again");
}

struct error *results_join(struct profile *into, const struct profile *from)
{
    if (!from->facts[FACT_RESULTS].known)
        return NULL;
    AUTO_RESULTS results = {0};
    TRY(results_of_profile(into, &results));
    TRY(results_of_profile(from, &results));
    results_store(&results, into);
    return NULL;
}

/* While the busiest thread waits for anything but a CPU, another one runs or all are blocked. */
static double longest_own_wait(const struct profile *profile)
{
    const struct fact *facts = profile->facts;
    if (!facts[FACT_BLOCKED_TIME].known || !profile->metrics.count)
        return 0;
    const struct metric *metric = &profile->metrics.items[profile->default_metric];
    if (!metric->total || metric->role != METRIC_PLAIN ||
        strcmp(profile_text(profile, metric->unit), TIME_UNIT) != 0)
        return 0;
    AUTO_FREE uint64_t *of_thread = xcalloc(profile->threads.count, sizeof *of_thread);
    uint64_t busiest = 0;
    array_for_each (row, &profile->rows) {
        of_thread[row->thread] += row->metric == profile->default_metric ? row->total : 0;
        busiest = MAX(busiest, of_thread[row->thread]);
    }
    /* The other threads may have run for a period without a sample. */
    double others = 1 - (double)busiest / (double)metric->total + 1 / (double)MAX(metric->count, 1);
    return (double)facts[FACT_BLOCKED_TIME].value +
           (double)facts[FACT_COMMAND_CPU_TIME].value * others;
}

struct error *results_add_to_recording(const char *results_path, uint64_t moment,
                                       const char *recording, uint64_t max_size)
{
    AUTO_BUFFER file = {0};
    TRY(file_read(recording, MOST_RECORDING_BYTES, &file));
    AUTO_PROFILE profile;
    profile_init(&profile);
    TRY(stream_decode(file.data, file.size, recording, &profile));
    AUTO_RESULTS results = {.longest_own_wait = longest_own_wait(&profile)};
    TRY(results_read_since(results_path, moment, &results));
    results_store(&results, &profile);
    size_t size = strlen(profile_text_fact(&profile, FACT_RESULTS));
    if (size > max_size / 2)
        return error_new("the results in %s take %s, more than half of the profile's bound; raise "
                         "max-size",
                         results_path, format_bytes(size).text);
    struct stream_writer *writer = stream_writer_create(recording, max_size);
    struct error *error = stream_writer_finish(writer, &profile);
    stream_writer_destroy(writer);
    return error;
}
