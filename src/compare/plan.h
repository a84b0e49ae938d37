/* The stopping rule: given the evidence so far, what is worth running next. It knows nothing of
 * clocks or processes; whoever runs the pairs keeps the budget. */
#ifndef FLAME_COMPARE_PLAN_H
#define FLAME_COMPARE_PLAN_H

#include "compare/gate.h"

enum step_kind {
    STEP_DONE,
    STEP_TIMED_PAIR,      /* not sampled; goes into `timings.together` or `timings.turns` */
    STEP_CONFIRMING_PAIR, /* the same, in turns, because a gate is about to fail */
    STEP_SAMPLED_PAIR,    /* for the blame; the first replaces the profiles of the runs alone */
};

struct step {
    enum step_kind kind;
    enum pairing pairing;
    uint64_t frequency; /* for a sampled pair, unless the user chose one or ptrace samples */
    bool off_cpu;       /* record a sampled pair with waiting, since that is what grew */
    /* The result would be misleading without this step, so run it even if the budget is spent. */
    bool is_required;
};

struct plan_options {
    enum pairing pairing; /* together or turns */
    size_t repeat;        /* a fixed number of timed pairs; 0 for as many as the verdict needs */
    bool is_out_of_time;  /* the budget has no room for another pair: only required steps come */
    const struct gate *gate;
};

/* Beyond so many, pairs run only if `repeat` asks for them. */
size_t plan_most_pairs(const struct comparison *comparison);

/* `comparison` is that of the evidence as it stands. */
struct step plan_next_step(const struct evidence *evidence, const struct comparison *comparison,
                           const struct plan_options *options);

#endif
