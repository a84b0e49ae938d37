/* Removes the samples and frames that a reader does not want to see. */
#ifndef FLAME_PROFILE_FILTER_H
#define FLAME_PROFILE_FILTER_H

#include "profile/pattern_list.h"

/* Which patterns have matched a frame. */
struct filter_matches {
    pattern_set hide, show;
};

/* The patterns are those of profile/pattern.h. Of several in one list, any may match. An empty
 * list, or zero, keeps everything. */
struct filter_options {
    /* The executable's path. Where the input lacks it: the thread's name or a program in its
     * stacks, or else the first frame. */
    const char *process[MOST_PATTERNS];
    const char *focus[MOST_PATTERNS];  /* keeps stacks with a matching function or unnamed module */
    const char *ignore[MOST_PATTERNS]; /* drops them */
    uint64_t skip;                     /* nanoseconds at the start */
    /* Of the stacks that are kept; see hide.h. */
    const char *hide[MOST_PATTERNS], *show[MOST_PATTERNS];
    struct filter_matches *matches; /* is added to, over several profiles; may be null */
};

/* A usage error for a pattern that does not compile. */
struct error *filter_check_pattern(const char *text);

/* Row ids change; all other ids stay. What goes is counted in FACT_FILTERED. Fails where `skip` is
 * set and the samples have no times, and where a pattern takes too long. */
struct error *profile_filter(struct profile *profile, const struct filter_options *options);

/* Logs a line for each pattern that has not come into `matches`. */
void filter_warn_of_unmatched(const struct filter_options *options, struct filter_matches matches);

#endif
