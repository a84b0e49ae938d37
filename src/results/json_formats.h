/* The harnesses that write JSON: Google Benchmark, pytest-benchmark, hyperfine, Criterion, and the
 * custom list of github-action-benchmark. */
#ifndef FLAME_RESULTS_JSON_FORMATS_H
#define FLAME_RESULTS_JSON_FORMATS_H

#include <jansson.h>

#include "results/results.h"

/* Adds nothing for a document of another kind. On a failure, `*failed_name` is the JSON string that
 * names the entry, if it has one. */
struct error *json_formats_read(const json_t *document, struct results *results,
                                const json_t **failed_name);

/* Criterion's benchmark.json and sample.json. */
struct error *criterion_read(const json_t *description, const json_t *sample,
                             struct results *results);

#endif
