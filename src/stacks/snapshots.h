/* The latest snapshots of one thread's stack, and the choice of the one that completes a cut
 * sample.
 *
 * A snapshot is read from the running process a millisecond or so after a sample. By then the
 * thread may be under other callers, and the stack may hold the bytes of calls that have returned.
 * So a snapshot counts only once the thread's next sample has confirmed it, and it lends its
 * callers to a sample only by one of four rules, tried in this order. The examples are stacks of
 * main > left > descend > left_leaf, in a program that also has `right` and `right_leaf`.
 *
 * 1. Nearest: the closest snapshot of the same epoch has every frame of the sample.
 * 2. Told apart: the sample is in left_leaf. Three snapshots under `left` match it further than any
 *    under `right`, and one under `right` goes on into a different call.
 * 3. Surrounded: three snapshots have every frame of the sample, and their epochs enclose the
 *    sample's epoch.
 * 4. Streak: the snapshots before and after the sample agree on the callers, for four times as long
 *    as the gap that the sample lies in.
 *
 * Rules 1 and 4 need callers that are stable from one snapshot to the next. Rules 2 and 4 do not
 * reach back from snapshots that show a later phase of the program. docs/stacks.md has the share of
 * stacks that each rule completes. */
#ifndef FLAME_STACKS_SNAPSHOTS_H
#define FLAME_STACKS_SNAPSHOTS_H

#include "stacks/overlap.h"

enum { MOST_SNAPSHOTS = 32 };

struct timestamp {
    uint64_t time;
    /* Goes up when the thread is sampled with a whole stack, and when samples are lost. Within one
     * epoch the thread was never seen to climb out of its deep stack. */
    uint64_t epoch;
};

/* What the sample after a snapshot showed to be still in place. */
enum confirmation { CONFIRMED_NOTHING, CONFIRMED_CALLERS, CONFIRMED_ALL_FRAMES };

struct snapshot {
    struct timestamp when;
    frame_array frames; /* the sample's that were still in place, then their callers to the root */
    bool has_leaf;      /* all of the sample's were */
    bool is_repeat;     /* of the snapshot before it, so it need not be compared again */
    enum confirmation confirmed;
};

/* Zeroed, it is empty. */
struct snapshots {
    ARRAY(struct snapshot) list; /* oldest first */
};

void snapshots_deinit(struct snapshots *snapshots);

/* Takes over the frames. */
void snapshots_add(struct snapshots *snapshots, const struct snapshot *snapshot);
/* Drops the oldest until the rest fit, but keeps the newest. */
void snapshots_trim(struct snapshots *snapshots, size_t most_bytes);

/* Confirms or drops the newest snapshot, if `sample` is the first one after it. */
void snapshots_confirm(struct snapshots *snapshots, const frame_array *sample,
                       struct timestamp when);

/* Extends `cut` to the root and returns true, or leaves it alone. */
bool snapshots_complete(const struct snapshots *snapshots, frame_array *cut, struct timestamp when);

#endif
