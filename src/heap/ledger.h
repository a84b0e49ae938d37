/* What the samples say of one process's heap: for each stack, how much it has allocated lately, how
 * much of its memory is live, and how much was live at the peak. */
#ifndef FLAME_HEAP_LEDGER_H
#define FLAME_HEAP_LEDGER_H

#include "base/budget.h"
#include "base/id_map.h"
#include "track/tracker.h"

enum heap_metric { HEAP_ALLOC_SPACE, HEAP_ALLOC_OBJECTS, HEAP_INUSE_SPACE, HEAP_PEAK_SPACE };
enum { HEAP_METRIC_COUNT = HEAP_PEAK_SPACE + 1 };

struct heap_estimate {
    double certain;             /* from blocks that could not have been missed */
    double by_chance, variance; /* from the others, each divided by its chance */
};

struct heap_site {
    struct sample_series *series; /* the ledger's, for the threads of one name */
    struct heap_estimate estimates[HEAP_METRIC_COUNT];
    uint64_t peak_number; /* its estimate of the peak is of this one; see ledger_settle_peak() */
    uint64_t hash;
    size_t live_blocks;
    bool truncated;
    size_t depth;
    struct code_address frames[]; /* root first */
};

struct heap_mapping {
    uint64_t start, end;
    struct heap_site *site;
};

struct heap_ledger {
    struct budget *budget;
    struct batch *batch;
    ARRAY(struct sample_series *) series;
    ARRAY(struct heap_site *) sites;
    struct id_map sites_by_hash, blocks;
    ARRAY(struct heap_mapping) mappings;
    int64_t peak;
    uint64_t peak_number;
};

/* Borrows both arguments. */
struct heap_ledger *ledger_create(struct budget *budget, struct batch *batch);
/* Accepts null. */
void ledger_destroy(struct heap_ledger *ledger);

/* Null if the stack is new and the budget is spent. */
struct heap_site *ledger_site(struct heap_ledger *ledger, const struct unwound_stack *stack);

/* Call before each of the next four, with the process's peak until then. If that has risen, the
 * blocks that are live now are those that were live at it. */
void ledger_note_peak(struct heap_ledger *ledger, int64_t peak);
void ledger_allocate(struct heap_ledger *ledger, struct heap_site *site, uint64_t address,
                     uint64_t size, double chance);
void ledger_free(struct heap_ledger *ledger, uint64_t address);
void ledger_map(struct heap_ledger *ledger, struct heap_site *site, uint64_t start, uint64_t size);
void ledger_unmap(struct heap_ledger *ledger, uint64_t start, uint64_t size);

/* A site's estimate of the peak is copied only when its live blocks next change. This brings all up
 * to date. */
void ledger_settle_peak(struct heap_ledger *ledger);
/* Clears the estimates of what was allocated, and drops the sites that then have nothing. */
void ledger_forget_allocations(struct heap_ledger *ledger);

#endif
