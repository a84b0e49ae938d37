/* Baselines: the profiles that runs of the default branch leave as artifacts. */
#ifndef FLAME_GITHUB_BASELINE_H
#define FLAME_GITHUB_BASELINE_H

#include "github/api.h"
#include "github/run.h"

/* "<workflow>.<architecture>.<key>": what tells one line of runs from another. The caller owns it.
 */
char *baseline_stem(const struct run *run, const char *key);
/* The artifact's name, which the caller owns. */
char *baseline_name(const struct run *run, const char *key);

struct baseline_query {
    const char *name;
    const char *branch, *commit; /* the commit may be empty */
    uint64_t own_run;
    bool wants_only_newest; /* so one page of them will do */
};

/* Appends the artifacts that may serve to the array `found`: that of the commit, else the newest,
 * and then those before it, newest first. */
struct error *baseline_find(struct api *api, const struct baseline_query *query, json_t *found);

#endif
