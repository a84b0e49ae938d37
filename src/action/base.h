/* Where the base version is, when `build` or `base-directory` has it run on this runner. */
#ifndef FLAME_ACTION_BASE_H
#define FLAME_ACTION_BASE_H

#include "action/action.h"

/* Absolute folders, which live as long as the action. */
struct base_place {
    const char *head_top;  /* of the user's checkout */
    const char *top;       /* of the base's */
    const char *directory; /* what `working-directory` is to head */
    const char *workspace; /* what GITHUB_WORKSPACE is to head */
};

/* The top of the user's checkout, or of the workspace where git knows of none. */
const char *base_head_top(struct action *action);

/* Where that is in the workspace: "", or such as "/app". */
const char *base_top_in_workspace(struct action *action);

/* Puts `base-directory` into the state. An error names the input. */
struct error *base_take_directory(struct action *action);

/* Once the state has a `base_checkout`. */
struct base_place base_place_of(struct action *action);

#endif
