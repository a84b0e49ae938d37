/* Where the record of the default branch is kept: in an artifact of each run, and on a branch. */
#ifndef FLAME_GITHUB_HISTORY_STORE_H
#define FLAME_GITHUB_HISTORY_STORE_H

#include "github/api.h"
#include "github/run.h"
#include "history/history.h"

struct history_store {
    struct api *api;
    const struct run *run;
    const char *name;  /* of the record and its page, without their suffixes */
    const char *title; /* of the page */
    bool
        is_only_read; /* by a pull request, whose author cannot mend a record and gets no warning */
};

/* Merges the newest record, and the newest that this one lacks, in three requests. So what racing
 * runs left is gathered by the next few. It fails if the records cannot be listed, and warns of one
 * that cannot be read. `*may_upload` is false if an upload could replace what an earlier attempt
 * left, and that was not read. */
struct error *history_merge_artifacts(const struct history_store *store, struct history *history,
                                      bool *may_upload);

/* Merges the branch's record into `history`, and commits the result with its page. */
struct error *history_keep_on_branch(const struct history_store *store, const char *branch,
                                     struct history *history);

#endif
