#include "github/outcome.h"

static const struct member members[] = {
    MEMBER(struct outcome, status),
    MEMBER(struct outcome, timed_out),
    MEMBER(struct outcome, cancelled),
};

const struct schema outcome_schema = SCHEMA(struct outcome, members);
