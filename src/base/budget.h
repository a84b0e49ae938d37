/* Bounds on what a recording holds, in bytes: docs/performance.md states them. Each is checked as
 * its holder grows. A holder that is refused goes on with less, and counts what that cost, so that
 * the profile can say so. A budget has no lock of its own. */
#ifndef FLAME_BASE_BUDGET_H
#define FLAME_BASE_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

#define MEBIBYTES(count) ((uint64_t)(count) << 20)

/* Disk space that only we keep in use: programs that were deleted while we held them open. */
#define DELETED_FILES_BUDGET MEBIBYTES(256)
/* Memory for copies of programs whose disk is too full for us to hold them there. */
#define COPIED_FILES_BUDGET MEBIBYTES(64)
/* Memory for the perf maps of all processes together. */
#define PERF_MAPS_BUDGET MEBIBYTES(32)
/* Memory for the stacks of sampled blocks that are live, or were at the peak. */
#define HEAP_LEDGERS_BUDGET MEBIBYTES(32)
/* Memory for the profile's tables of stacks, locations and weights, given --max-size. */
#define PROFILE_TABLES_BUDGET(max_size) (MEBIBYTES(16) + (max_size) + (max_size) / 2)

struct budget {
    uint64_t limit;
    uint64_t used;
};

static inline bool budget_allows(const struct budget *budget, uint64_t bytes)
{
    return budget->used <= budget->limit && bytes <= budget->limit - budget->used;
}

static inline bool budget_is_exceeded(const struct budget *budget)
{
    return budget->used > budget->limit;
}

/* Records that one holder, whose share is `*held`, now holds `bytes`. */
static inline void budget_update(struct budget *budget, uint64_t *held, uint64_t bytes)
{
    budget->used += bytes - *held;
    *held = bytes;
}

#endif
