/* From profiles to an entry (github/comment_entry.h) and its pictures. A job does this with what it
 * recorded. report/ does it again with what each bundle holds, so that it passes on no verdict,
 * link or picture that another job made. */
#ifndef FLAME_ACTION_ASSESSMENT_H
#define FLAME_ACTION_ASSESSMENT_H

#include "compare/gate.h"
#include "compare/parts.h"
#include "github/comment_entry.h"
#include "github/gallery.h"
#include "profile/split.h"
#include "render/render.h"

/* Owns its profiles, timings, JSON and comparison. The rest is zeroed, or lives in `arena`. */
struct assessment {
    struct arena *arena;
    struct comment_entry entry;

    /* A profile for each run. The last of `head` is shown. Where there are any `compared_head`,
     * those stand for head in the comparison. */
    profile_parts head, compared_head, base;
    bool has_older_baselines; /* all of `base` but the first are of older commits */
    struct timings timings;
    struct compare_options options;
    struct gate gate;
    struct render_options picture;
    json_t *sources, *changed_lines; /* as in a `struct source_code` */
    const char *history_name;        /* as in a `struct history_store`; null without a history */

    string_list part_names; /* of the entry's parts, as the profile has them */
    struct split_evidence split;
    struct comparison comparison; /* of the whole */
    struct runs compared[SIDES];  /* what it compared */
    size_t base_runs;             /* with the older baselines that it used */
    size_t unjudged_limits;       /* so many of its notes, the last, are about those */
};

#define AUTO_ASSESSMENT AUTO(assessment_deinit) struct assessment

void assessment_deinit(struct assessment *assessment);

/* Adds a zeroed profile, and returns it. */
struct profile *runs_add(profile_parts *runs);

static inline const struct profile *assessment_shown(const struct assessment *assessment)
{
    return &assessment->head.items[assessment->head.count - 1];
}

/* Fills in the entry's row and its parts. The parts' pictures go into the gallery; if that is null,
 * they are taken to be in the job's own. */
struct error *assessment_describe(struct assessment *assessment, struct gallery *gallery);

/* After assessment_describe(): compares the whole and each part, and holds them to the gate. */
struct error *assessment_compare(struct assessment *assessment);

/* After assessment_compare(). */
struct error *assessment_write_difference(const struct assessment *assessment, const char *path);

/* Draws the entry's own graph into the gallery. */
struct error *assessment_add_figure(struct assessment *assessment, struct gallery *gallery);

#endif
