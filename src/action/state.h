/* What the stages of one use of the action hand on to each other. A member is kept only if the
 * table in state.c lists it. The state owns its JSON values. Its text and arrays live in the
 * action's arena, as that of action_text() does. Text is null where there is none. */
#ifndef FLAME_ACTION_STATE_H
#define FLAME_ACTION_STATE_H

#include "github/outcome.h"
#include "github/pulls.h"

struct action_state {
    json_t *inputs; /* as they were given, without the token */
    bool is_report;
    const char *name, *commit;
    const char *key;          /* names the files and the row; it changes after a failed upload */
    const char *baseline_key; /* the key as it was at first */

    struct outcome outcome;
    bool is_unbuilt; /* the outcome is that of `build`, and the command did not run */
    /* How many recordings there are: head-N.flame, base-N.flame and compared-head-N.flame. Without
     * any of the last kind, those of `head` are compared. */
    uint64_t head, base, compared_head;

    /* Where the base ran on this runner. */
    json_t *timings;            /* timings_to_json(), or null */
    const char *pairing_choice; /* a sentence: which pairing was taken, and why */
    const char *not_compared;   /* a sentence: why there is no base */
    const char *base_label;     /* such as "main at 1a2b3c4, built on this runner" */
    const char *base_folder;    /* the temporary folder that the base was fetched into */
    const char *base_checkout;  /* an absolute folder */

    json_t *sources; /* of a merged profile, as checkout_sources() gives them */

    bool has_sought_pulls;
    pull_list pulls;
    const char *pulls_error; /* why they are unknown */
    bool pulls_refused;      /* for want of a permission */

    const char *regression; /* the message of a gate that fails */
};

extern const struct schema action_state_schema;

#endif
