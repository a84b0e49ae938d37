/* Finds the functions where a change starts. Samples are taken out one function at a time, the best
 * explanation first, until what is left has all changed alike. That is the code which did not
 * change, and its speed is the machine's. */
#ifndef FLAME_COMPARE_BLAME_H
#define FLAME_COMPARE_BLAME_H

#include "compare/function_sums.h"
#include "compare/noise.h"
#include "compare/scatter.h"

/* A function's samples: those that run through it, or only those that end in it. */
struct suspect {
    string_id name;
    bool self_only;
};

struct finding {
    struct suspect suspect;
    /* Against the unchanged code. It is inconclusive for a suspect that is merely too noisy to
     * serve as a reference. */
    struct measurement measurement;
};

enum { UNCHANGED = 0, OUT_OF_SCOPE = NO_GROUP };

struct blame {
    ARRAY(struct finding) findings;
    uint8_t *owners;    /* by path: one of the two above, or 1 + the index of its finding */
    double rival_speed; /* that of a reading which fits almost as well; 0 if there is none */
};

/* What is known of the machine's speed on the two sides. */
enum speed_prior {
    SPEED_UNKNOWABLE, /* the workload is timed */
    SPEED_UNRELATED,
    SPEED_SIMILAR,
    SPEED_EQUAL,
};

/* The paths that are IN_SCOPE must have weight on both sides. Leaves the scatter in `noise`. */
void blame_init(struct blame *blame, struct noise *noise, const uint8_t *scope,
                enum speed_prior prior);
void blame_deinit(struct blame *blame);

/* Sets `roles` for measuring the suspect, or with name 0 everything, against the unchanged code. */
void blame_assign_roles(const struct blame *blame, const struct paths *paths,
                        struct suspect suspect, uint8_t *roles);

/* Slower or faster, where a change is both beyond noise and large enough to matter. */
enum verdict measurement_verdict(const struct measurement *measurement);

#endif
