/* The inputs of action.yml and report/action.yml, parsed. An input that is empty is unset. */
#ifndef FLAME_ACTION_INPUTS_H
#define FLAME_ACTION_INPUTS_H

#include "action/words.h"
#include "compare/gate.h"
#include "files/input.h"
#include "github/json.h"
#include "record/record.h"
#include "render/render.h"

enum comment_mode { COMMENT_NEVER, COMMENT_ALWAYS, COMMENT_ON_CHANGE };

enum { MOST_REPEATS = 100 };

struct history_input {
    bool is_on;
    const char *branch; /* null for artifacts alone */
};

struct action_inputs {
    const char *run, *input;
    bool setup_only;
    const char *name, *shell;
    const char *matrix, *strategy; /* JSON */

    /* Most inputs stand for options of `flame record`, and `args` can give any of them. */
    struct record_options record;
    struct input_options reading;
    bool debuginfod; /* taken out of `reading`, since only the stage that records may download */
    struct render_options picture;
    string_list formats; /* suffixes */

    bool upload, summary;
    uint64_t retention_days, baseline_retention_days;
    enum comment_mode comment;
    uint64_t pull_request;
    const char *preview_branch;

    bool compare;
    const char *baseline, *base_run, *build, *base_directory;
    bool has_pairing;
    enum pairing pairing;
    const char *accept_label, *results;
    uint64_t repeat, budget; /* 0 where they are unset */
    enum workload workload;
    struct gate gate;
    struct history_input history;

    const char *merge; /* a pattern of names */

    word_list texts; /* what the fields above point into */
};

/* Whether both versions run in pairs until the verdict is settled. `base-run` alone takes a fixed
 * number of turns instead. */
static inline bool action_inputs_pair(const struct action_inputs *inputs)
{
    return inputs->compare &&
           (inputs->build || inputs->base_directory || inputs->has_pairing || inputs->budget);
}

/* Enters `working-directory`. Call it before parsing, which checks the paths in other inputs. */
struct error *action_inputs_enter_directory(const json_t *given);

/* `inputs` is zeroed beforehand, and needs action_inputs_deinit() even after a failure. An error
 * names the input. */
struct error *action_inputs_parse(json_t *given, struct action_inputs *inputs);
void action_inputs_deinit(struct action_inputs *inputs);

#endif
