/* The pull requests that a run is about, their labels, and the lines that they change. */
#ifndef FLAME_GITHUB_PULLS_H
#define FLAME_GITHUB_PULLS_H

#include "github/api.h"
#include "github/run.h"
#include "github/schema.h"

struct pull {
    uint64_t number;
    const char *base, *base_commit; /* empty where unknown */
};

typedef ARRAY(struct pull) pull_list;

extern const struct schema pull_schema;

/* Appends to `list`, which lives in `arena`; most runs have one or none. A `number` other than 0 is
 * the user's choice. For a run that is not our own, every pull request is confirmed against the
 * run's commit. */
struct error *pulls_find(struct api *api, const struct run *run, uint64_t number,
                         struct arena *arena, pull_list *list);

/* Asks GitHub, because the event of a re-run is the old one. With a `number` of 0, it is the pull
 * request that a merge queue is testing, or that the default branch's commit merged. */
struct error *pull_has_label(struct api *api, const struct run *run, uint64_t number,
                             const char *label, bool *found);

/* Fills an object: by path, an object whose keys are the numbers of the lines that the pull request
 * adds or changes, and whose values are their text. */
struct error *pull_changed_lines(struct api *api, uint64_t number, json_t *files);

#endif
