/* One use of the action, as each stage of `flame action` sees it. Stages are separate steps of
 * action.yml and report/action.yml, so all that they share is in a private folder:
 *
 *   state.json             the inputs, and what earlier stages found (state.h)
 *   head-N.flame           the recordings, unfiltered; the last one is drawn
 *   base-N.flame           what they are compared with
 *   compared-head-N.flame  head's side of the sampled pairs, if there were any
 *   entries.json           what is to be published (github/comment_entry.h), by key
 *   <key>.<commit>.svg     and whatever else is uploaded by itself (github/names.h)
 *   <key>.<commit>.profile the bundle: a folder that is uploaded as one zip file */
#ifndef FLAME_ACTION_ACTION_H
#define FLAME_ACTION_ACTION_H

#include "action/inputs.h"
#include "action/state.h"
#include "github/api.h"
#include "github/comment_entry.h"
#include "github/gallery.h"
#include "github/run.h"

#define INPUTS_VARIABLE "FLAME_ACTION_INPUTS"
#define TOKEN_VARIABLE "FLAME_ACTION_TOKEN"
#define STATE_VARIABLE "FLAME_ACTION_STATE"

enum { LARGEST_PICTURE = 16 << 20 };

struct action {
    const char *folder;
    struct action_state state;
    struct action_inputs inputs;
    struct run run;
    struct api api;  /* it has a token only in the steps that action.yml gives one */
    int exit_status; /* of this stage */
    struct arena texts;
};

/* Accepts a zeroed action. */
void action_deinit(struct action *action);

/* Keeps the state for later stages, each of which starts by restoring it. */
struct error *action_save(struct action *action);
struct error *action_restore(struct action *action);

/* Formats text that lives as long as the action. */
char *action_text(struct action *action, const char *format, ...) PRINTF_LIKE(2);

/* The path of a file in the folder. */
const char *action_path(struct action *action, const char *name);
/* The path of <key>.<commit><suffix>. */
const char *action_artifact_path(struct action *action, const char *suffix);
/* The path of a file of that name in the bundle. */
const char *action_bundled_path(struct action *action, const char *suffix);
/* `side` is "head", "base" or "compared-head", and `number` counts from 1. */
const char *action_recording_path(struct action *action, const char *side, uint64_t number);

/* Reads a profile as the graph shows it: filtered, and called by the use's name. */
struct error *action_load(struct action *action, const char *path, struct profile *profile);

/* Whether this is report/. */
bool action_is_report(const struct action *action);

/* How many jobs the matrix has; 0 where that is unknown. */
uint64_t action_job_count(const struct action *action);

/* Sets the outputs `<step>` and `<step>-name`, which make a step upload the file or folder. */
struct error *action_offer_upload(struct action *action, const char *step, const char *path);

/* Writes and offers the gallery, unless it is empty. */
struct error *action_offer_gallery(struct action *action, const struct gallery *gallery);

/* Puts the run's pull requests into the state, once. A failure is kept for the warning about the
 * comment. */
void action_find_pulls(struct action *action);
uint64_t action_first_pull(const struct action *action); /* 0 for none */

/* Leaves entries for action_publish(). */
struct error *action_add_entries(struct action *action, const comment_entry_list *entries);

/* The stages, in their order. report/ starts with the next two instead of these three. */
struct error *action_prepare(struct action *action);
struct error *action_fetch(struct action *action);
struct error *action_record(struct action *action);

struct error *action_prepare_report(struct action *action);
struct error *action_gather(struct action *action);

struct error *action_draw(struct action *action);
struct error *action_rename(struct action *action);
struct error *action_assess(struct action *action);
struct error *action_publish(struct action *action);
struct error *action_gate(struct action *action);

#endif
