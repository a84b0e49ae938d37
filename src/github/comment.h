/* The one comment that a workflow keeps on a pull request.
 *
 * Comments have no compare-and-swap, so a job may overwrite a row that another has just added. But
 * every job uploads its bundle before it writes, and lists the run's artifacts afterwards. So
 * whoever writes last sees the bundle of every row that it may have dropped, and writes again. Each
 * job also reads the comment once more a moment later, which is all there is to go by where the
 * artifacts cannot be listed. Jobs that both created a comment keep the older one. */
#ifndef FLAME_GITHUB_COMMENT_H
#define FLAME_GITHUB_COMMENT_H

#include "github/api.h"
#include "github/comment_entry.h"
#include "github/run.h"

/* With more jobs than this, commenting from each would use up the token's requests. */
enum { MOST_COMMENTING_JOBS = 50 };

struct comment_request {
    const struct run *run;
    uint64_t pull;
    const comment_entry_list *entries;
    bool are_all_entries; /* of the run, as report/ has them */
    bool only_on_change;  /* start no comment unless an entry has news */
    bool has_own_token;   /* not the run's, so the author is not github-actions */
    uint64_t rivals;      /* jobs that may be doing the same right now */
};

/* After a failure, `api` says whether permission was the cause. */
struct error *comment_publish(struct api *api, const struct comment_request *request);

#endif
