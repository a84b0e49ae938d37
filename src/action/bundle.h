/* What a bundle holds beside the profile that is shown, so that report/ can make its entry again:
 *
 *   result.json            the entry (github/comment_entry.h). Its "recipe" has the options, the
 *                          timings, the gate's limits, and the number of each kind of profile
 *   base-N.flame           the profiles that were compared, filtered
 *   head-N.flame
 *   compared-head-N.flame
 *
 * A fork's run can upload anything. So reading takes only profiles, numbers and plain text; sizes
 * and counts are bounded; and members are read into memory, never unpacked. */
#ifndef FLAME_ACTION_BUNDLE_H
#define FLAME_ACTION_BUNDLE_H

#include "action/action.h"
#include "action/assessment.h"

struct error *bundle_complete(struct action *action, const struct assessment *assessment);

/* The assessment has its arena, and its entry has the key and the commit. Of the entry, this sets
 * only what does not follow from the profiles. For the bundle of a merged profile it sets `absorbs`
 * and reads no further. */
struct error *bundle_read(struct action *action, const struct buffer *zip,
                          struct assessment *assessment);

#endif
