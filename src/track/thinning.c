#include "track/thinning.h"

enum { OVERLOADED_PERCENT = 80, RELAXED_PERCENT = 30, MOST_DOUBLINGS = 6 };
/* Shares of the unwound samples that could have been skipped. */
enum { WORTH_THINNING_PERCENT = 30, NOT_WORTH_THINNING_PERCENT = 10 };

/* Samples of one period can stand for each other. A wait can be a million times as long as the
 * one before it, and extra values vary likewise. */
static bool is_thinnable(const struct event *event)
{
    return event->kind == EVENT_SAMPLE && !event->sample.extra_value_count;
}

bool thinning_skips(struct thinning *thinning, const struct event *event, unsigned *run)
{
    if (is_thinnable(event) && *run && *run < 1U << thinning->doublings) {
        ++*run;
        return true;
    }
    *run = 1;
    thinning->unwound++;
    thinning->unwound_thinnable += is_thinnable(event);
    return false;
}

void thinning_report_load(struct thinning *thinning, unsigned busy_percent)
{
    /* Where waits make the load, skipping the few other samples would only blur them. */
    uint64_t share = thinning->unwound ? 100 * thinning->unwound_thinnable / thinning->unwound : 0;
    if (busy_percent < RELAXED_PERCENT || share < NOT_WORTH_THINNING_PERCENT)
        thinning->doublings -= thinning->doublings > 0;
    else if (busy_percent > OVERLOADED_PERCENT && share >= WORTH_THINNING_PERCENT)
        thinning->doublings += thinning->doublings < MOST_DOUBLINGS;
    thinning->unwound = thinning->unwound_thinnable = 0;
}
