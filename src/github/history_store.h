/* Where the record of the default branch is kept: in an artifact of each run, and on a branch. */
#ifndef FLAME_GITHUB_HISTORY_STORE_H
#define FLAME_GITHUB_HISTORY_STORE_H

#include "github/api.h"
#include "github/run.h"
#include "history/history.h"

struct history_store {
    struct api *api;
    const struct run *run;
    const char *name;   /* of the record and its page, without their suffixes */
    const char *title;  /* of the page */
    const char *branch; /* null for artifacts alone */
};

/* Merges the newest artifact, and the newest that this one lacks, in three requests. It is for pull
 * requests, whose authors cannot mend a record, so any trouble is only logged. */
void history_store_read(const struct history_store *store, struct history *history);

/* For a run of the default branch, whose commit `history` holds. It merges the artifacts in the
 * same way, so what racing runs left is gathered by the next few. With a branch, it merges the
 * record there instead and commits the result, also in three requests; it reads artifacts only
 * if that record may lack a run. Trouble is a warning.
 *
 * Returns whether to upload the result: not if that could replace an artifact which an earlier
 * attempt left, and which was not read. */
bool history_store_update(const struct history_store *store, struct history *history);

#endif
