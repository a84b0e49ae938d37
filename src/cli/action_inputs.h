/* The inputs of action.yml and report/action.yml, parsed. An input that is empty is unset. */
#ifndef FLAME_CLI_ACTION_INPUTS_H
#define FLAME_CLI_ACTION_INPUTS_H

#include "cli/action_script.h"
#include "cli/input.h"
#include "github/json.h"
#include "record/record.h"
#include "render/render.h"

struct action_inputs {
    const char *run, *input;
    bool setup_only;
    const char *name, *working_directory, *shell;
    const char *matrix; /* JSON */

    /* Most inputs stand for options of `flame record`, and `args` can give any of them. */
    struct record_options record;
    struct input_options reading;
    struct render_options picture;
    string_list formats; /* suffixes */

    bool upload;
    uint64_t retention_days;

    word_list texts; /* what the fields above point into */
};

/* `inputs` is zeroed beforehand, and needs action_inputs_deinit() even after a failure. An error
 * names the input. */
struct error *action_inputs_parse(json_t *given, struct action_inputs *inputs);
void action_inputs_deinit(struct action_inputs *inputs);

#endif
