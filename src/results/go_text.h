/* The text of `go test -bench`. Lines that are no results are the tests' own output. */
#ifndef FLAME_RESULTS_GO_TEXT_H
#define FLAME_RESULTS_GO_TEXT_H

#include "format/span.h"
#include "results/results.h"

bool go_text_recognise(struct span text);

/* `name` is for messages. */
struct error *go_text_read(struct span text, const char *name, struct results *results);

#endif
