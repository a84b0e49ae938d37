/* How the profiled command ended. Zeroed, it says that no command ran. */
#ifndef FLAME_GITHUB_OUTCOME_H
#define FLAME_GITHUB_OUTCOME_H

#include "github/schema.h"

struct outcome {
    struct fact status;
    bool timed_out, cancelled;
};

extern const struct schema outcome_schema;

static inline bool outcome_is_failure(const struct outcome *outcome)
{
    return outcome->status.value || outcome->cancelled;
}

#endif
