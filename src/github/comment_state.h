/* The entries that a comment shows, hidden at its end, so that the next job can add its own without
 * fetching anything else. */
#ifndef FLAME_GITHUB_COMMENT_STATE_H
#define FLAME_GITHUB_COMMENT_STATE_H

#include "github/run.h"

struct comment_state {
    uint64_t run;    /* 0 where there is no state */
    json_t *entries; /* an object, by key; null where they did not fit or are damaged */
    bool is_full;    /* they did not fit */
};

void comment_state_write(const struct run *run, const json_t *entries, struct buffer *out);

/* The caller owns `entries`. */
struct comment_state comment_state_read(const char *body);

#endif
