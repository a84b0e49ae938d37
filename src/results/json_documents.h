/* Finds the JSON documents in a harness's output, which may have other text around them. */
#ifndef FLAME_RESULTS_JSON_DOCUMENTS_H
#define FLAME_RESULTS_JSON_DOCUMENTS_H

#include "format/span.h"
#include "results/results.h"

/* By the keys in it, so that the start of a file will do, and a damaged one is still known. */
bool json_documents_recognise(struct span text);

/* `name` is for messages. */
struct error *json_documents_read(struct span text, const char *name, struct results *results);

#endif
