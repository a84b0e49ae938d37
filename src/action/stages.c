#include "action/stages.h"

#include "action/folder.h"
#include "github/runner.h"

struct stage {
    const char *name;
    struct error *(*run)(struct action *action);
    bool is_first; /* it makes the folder and the state */
    bool can_fail; /* its trouble is the user's to fix; that of the others is a warning */
    bool follows_recording;
};

static const struct stage stages[] = {
    {"prepare", action_prepare, .is_first = true, .can_fail = true},
    {"fetch", action_fetch},
    {"record", action_record, .can_fail = true},
    {"prepare-report", action_prepare_report, .is_first = true, .can_fail = true},
    {"gather", action_gather},
    {"draw", action_draw, .follows_recording = true},
    {"rename", action_rename},
    {"assess", action_assess},
    {"publish", action_publish},
    {"gate", action_gate, .can_fail = true},
};

static int run_stage(const struct stage *stage)
{
    AUTO(action_deinit) struct action action = {0};
    if (stage->follows_recording && getenv(STATE_VARIABLE))
        folder_stop_recording(getenv(STATE_VARIABLE));
    struct error *error = stage->is_first ? NULL : action_restore(&action);
    if (!error)
        error = stage->run(&action);
    folder_give_to_runner(action.folder);
    if (!error)
        return action.exit_status;
    /* Any other status leaves a red annotation, even under `continue-on-error`. */
    if (!stage->can_fail) {
        runner_warn_of(error);
        return EXIT_SUCCESS;
    }
    int status = action.exit_status ?: error->is_usage ? EXIT_USAGE : EXIT_FAILURE;
    runner_error(error);
    return status;
}

struct error *action_run_stage(const char *name, int *status)
{
    for (size_t i = 0; i < LENGTH_OF(stages); i++)
        if (!strcmp(name, stages[i].name)) {
            *status = run_stage(&stages[i]);
            return NULL;
        }
    return error_usage("give one of the stages that action.yml names");
}
