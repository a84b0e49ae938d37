/* Baselines: the profiles that runs of the default branch leave as artifacts. */
#ifndef FLAME_GITHUB_BASELINE_H
#define FLAME_GITHUB_BASELINE_H

#include "github/api.h"
#include "github/run.h"

/* The artifact's name, which the caller owns. */
char *baseline_name(const struct run *run, const char *key);

struct baseline_query {
    const char *name;
    const char *branch, *commit; /* the commit may be empty */
    uint64_t own_run;
};

/* Appends the artifacts that may serve to the array `found`: that of the commit, else the newest,
 * and then those before it, newest first. */
struct error *baseline_find(struct api *api, const struct baseline_query *query, json_t *found);

#endif
