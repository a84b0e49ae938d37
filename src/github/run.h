/* The workflow run whose profiles are being reported, from the runner's variables and the event's
 * payload. In a `workflow_run` workflow that is the run which triggered it. Text is never null, and
 * lives as long as the struct. */
#ifndef FLAME_GITHUB_RUN_H
#define FLAME_GITHUB_RUN_H

#include "github/json.h"

enum { SHORT_COMMIT = 7 }; /* digits, as GitHub shows one */

struct run {
    json_t *event;
    const char *event_name;
    const char *server_url, *repository;
    const char *default_branch;
    char *workflow; /* the name of its file, without the suffix */
    uint64_t id, attempt;
    uint64_t own_id; /* of the run that this process is in, where its uploads go */
    const char *commit, *branch;
    bool is_other_run; /* what it uploaded is not to be trusted */
    bool is_from_fork;
};

/* `follow_trigger` picks the triggering run in a `workflow_run` workflow. */
struct error *run_init(struct run *run, bool follow_trigger);
/* Accepts a zeroed run. */
void run_deinit(struct run *run);

/* Whether the run is of the default branch's own code, started by someone who may write to it. */
bool run_is_on_default_branch(const struct run *run);

/* The branch that a merge queue merges into; empty for other events. */
const char *run_queue_branch(const struct run *run);

/* Where an artifact opens in the browser, or null if its id is 0. The caller owns it. */
char *run_artifact_url(const struct run *run, uint64_t run_id, uint64_t artifact);

#endif
