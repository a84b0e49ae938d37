#include "action/state.h"

static const struct member members[] = {
    MEMBER(struct action_state, inputs),
    MEMBER(struct action_state, is_report),
    MEMBER(struct action_state, name),
    MEMBER(struct action_state, key),
    MEMBER(struct action_state, baseline_key),
    MEMBER(struct action_state, commit),
    STRUCT_MEMBER(struct action_state, outcome, outcome_schema),
    MEMBER(struct action_state, is_unbuilt),
    MEMBER(struct action_state, head),
    MEMBER(struct action_state, base),
    MEMBER(struct action_state, compared_head),
    MEMBER(struct action_state, timings),
    MEMBER(struct action_state, pairing_choice),
    MEMBER(struct action_state, not_compared),
    MEMBER(struct action_state, base_label),
    MEMBER(struct action_state, base_folder),
    MEMBER(struct action_state, base_checkout),
    MEMBER(struct action_state, sources),
    MEMBER(struct action_state, has_sought_pulls),
    ARRAY_MEMBER(struct action_state, pulls, pull_schema),
    MEMBER(struct action_state, pulls_error),
    MEMBER(struct action_state, pulls_refused),
    MEMBER(struct action_state, regression),
};

const struct schema action_state_schema = SCHEMA(struct action_state, members);
