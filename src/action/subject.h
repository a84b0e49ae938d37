/* From profiles to an entry (github/entry.h) and its pictures. A job does this with what it
 * recorded. report/ does it again with the profiles in each bundle, so that it passes on no
 * Markdown, link or picture that another job made. */
#ifndef FLAME_ACTION_SUBJECT_H
#define FLAME_ACTION_SUBJECT_H

#include "action/action.h"
#include "github/gallery.h"
#include "profile/split.h"

/* Owns all that it holds. A zeroed subject is empty. */
struct subject {
    json_t *entry;
    profile_parts head, base; /* a profile for each run; the last of `head` is the one shown */
    struct view_options view;
    struct render_options picture;
    enum workload workload;
    json_t *sources, *changed_lines; /* as in a `struct source_code` */
    struct comparison comparison;
};

#define AUTO_SUBJECT AUTO(subject_deinit) struct subject

void subject_deinit(struct subject *subject);

/* Adds a zeroed profile, and returns it. */
struct profile *runs_add(profile_parts *runs);

static inline const struct profile *subject_shown(const struct subject *subject)
{
    return &subject->head.items[subject->head.count - 1];
}

/* Fills in the entry's row and its parts. The parts' pictures go into the gallery; if that is null,
 * they are taken to be in the job's own. */
struct error *subject_describe(struct subject *subject, const struct run *run,
                               struct gallery *gallery);

/* Compares `head` with `base`, and adds the verdict to the entry. */
struct error *subject_compare(struct subject *subject);

/* After subject_compare(). */
struct error *subject_write_difference(const struct subject *subject, const char *path);

/* Sets `figure` in the row. */
struct error *subject_add_figure(const struct subject *subject, const struct profile *profile,
                                 json_t *row, struct gallery *gallery);

/* The status as a table cell. */
void subject_set_outcome(struct subject *subject, const struct outcome *ended);

#endif
