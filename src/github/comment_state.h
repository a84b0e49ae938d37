/* The entries that a comment shows, hidden at its end, so that the next job can add its own without
 * fetching anything else. */
#ifndef FLAME_GITHUB_COMMENT_STATE_H
#define FLAME_GITHUB_COMMENT_STATE_H

#include "github/comment_entry.h"
#include "github/run.h"

struct comment_state {
    uint64_t run;               /* 0 where there is no state */
    comment_entry_list entries; /* none where they did not fit or are damaged */
    bool is_full;               /* they did not fit */
};

/* `entries` is null where they do not fit. */
void comment_state_write(const struct run *run, const comment_entry_list *entries,
                         struct buffer *out);

struct comment_state comment_state_read(const char *body, struct arena *arena);

#endif
