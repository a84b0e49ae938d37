/* Whether two commands can share one CPU and still show how they differ. */
#ifndef FLAME_PAIRING_CHOICE_H
#define FLAME_PAIRING_CHOICE_H

#include "compare/evidence.h"
#include "record/usage.h"

/* What each side did when it had the machine to itself. */
struct runs_alone {
    struct usage usage[SIDES];
    const struct profile *profiles[SIDES];
    bool is_timed;    /* they run for a set time, whatever their speed */
    bool has_results; /* a harness times them */
};

/* `wanted` is PAIRING_NONE for auto. Appends a sentence that says which was taken, and why. */
enum pairing pairing_choose(enum pairing wanted, const struct runs_alone *alone,
                            struct buffer *sentence);

/* Whether a side, run beside the other, sat idle for much of the other's work, as behind a lock. */
bool waited_for_each_other(const struct usage alone[SIDES], const struct timed_pair *together);

#endif
