/* Sheds load when samples come faster than they can be unwound. A full ring drops whatever comes
 * next, which favours some code. Thinning is even: of `stride` samples of one thread and metric,
 * the first is unwound and the others count under its stack. */
#ifndef FLAME_TRACK_THINNING_H
#define FLAME_TRACK_THINNING_H

#include "sample/event.h"

/* A zeroed one does not thin. */
struct thinning {
    unsigned doublings; /* of the stride */
    /* Since the load was last reported. */
    uint64_t unwound, unwound_thinnable;
};

/* Whether the event is to count under the last stack of its thread and metric. `*run` is how many
 * samples that stack has stood for; it starts at 0. */
bool thinning_skips(struct thinning *thinning, const struct event *event, unsigned *run);

/* `busy_percent` is the unwinding thread's share of a CPU since the last report. */
void thinning_report_load(struct thinning *thinning, unsigned busy_percent);

#endif
