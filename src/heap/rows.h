/* Turns the ledgers' estimates into rows of the profile. What was left to chance is scaled so that
 * the rows add up to the bytes and calls that the library has counted. */
#ifndef FLAME_HEAP_ROWS_H
#define FLAME_HEAP_ROWS_H

#include "heap/ledger.h"

typedef ARRAY(struct heap_ledger *) ledger_list;

struct heap_rows {
    struct batch *batch;
    metric_id ids[HEAP_METRIC_COUNT];
    uint64_t added[HEAP_METRIC_COUNT]; /* so far */
    uint64_t added_by_chance[HEAP_METRIC_COUNT];
    uint64_t time; /* for the next rows; it must not go back */
};

/* What the sites' estimates should add up to. */
struct heap_target {
    uint64_t amount;
    bool includes_certain; /* else it is only what was left to chance */
};

/* It may add less than the target, where the samples say too little. */
void heap_rows_add(struct heap_rows *rows, enum heap_metric metric, const ledger_list *ledgers,
                   struct heap_target target);

/* Adds what the metric still lacks of `total`, under a frame that says it has no stack. */
void heap_rows_complete(struct heap_rows *rows, enum heap_metric metric, uint64_t total);

#endif
