/* `flame action STAGE`: loads the state and runs one stage. */
#include "cli/action.h"

#include <errno.h>

#include "base/file.h"
#include "github/names.h"
#include "github/runner.h"

#define STATE_FILE "state.json"

struct stage {
    const char *name;
    struct error *(*run)(struct action *action);
    bool is_first; /* it makes the folder and the state */
    bool can_fail; /* its trouble is the user's to mend; that of the others is a warning */
};

static const struct stage stages[] = {
    {"prepare", action_prepare, .is_first = true, .can_fail = true},
    {"record", action_record, .can_fail = true},
    {"prepare-report", action_prepare_report, .is_first = true, .can_fail = true},
    {"gather", action_gather},
    {"draw", action_draw},
    {"rename", action_rename},
    {"assess", action_assess},
    {"publish", action_publish},
    {"gate", action_gate, .can_fail = true},
};

char *action_text(struct action *action, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    word_list_add(&action->texts, text);
    return text;
}

const char *action_path(struct action *action, const char *name)
{
    return action_text(action, "%s/%s", action->folder, name);
}

const char *action_artifact_path(struct action *action, const char *suffix)
{
    return action_text(action, "%s/%s.%s%s", action->folder, field_text(action->state, "key"),
                       field_text(action->state, "commit"), suffix);
}

const char *action_bundled_path(struct action *action, const char *suffix)
{
    return action_text(action, "%s/%s", action_artifact_path(action, BUNDLE_SUFFIX),
                       path_base_name(action_artifact_path(action, suffix)));
}

const char *action_recording_path(struct action *action, const char *side, uint64_t number)
{
    return action_text(action, "%s/%s-%llu.flame", action->folder, side,
                       (unsigned long long)number);
}

struct error *action_load(struct action *action, const char *path, struct profile *profile)
{
    struct input_options reading = action->inputs.reading;
    /* The samples carry the names of their files already. */
    reading.view.split = SPLIT_NONE;
    TRY(input_load(&reading, path, profile));
    profile_set_text_fact(profile, FACT_NAME, field_text(action->state, "name"));
    return NULL;
}

bool action_is_report(const struct action *action)
{
    return field_flag(action->state, "is_report");
}

uint64_t action_job_count(const struct action *action)
{
    json_auto_t *strategy = json_loads(action->inputs.strategy ?: "", 0, NULL);
    return field_count(strategy, "job-total");
}

void action_extend_name(struct action *action, const char *tag)
{
    json_t *state = action->state;
    field_set_text(state, "name", action_text(action, "%s (%s)", field_text(state, "name"), tag));
    field_set_text(state, "key", action_text(action, "%s~%s", field_text(state, "key"), tag));
}

struct error *action_offer_upload(struct action *action, const char *step, const char *path)
{
    if (!action->inputs.upload)
        return NULL;
    TRY(runner_set_output(action_text(action, "%s-name", step), path_base_name(path)));
    return runner_set_output(step, path);
}

struct error *action_offer_gallery(struct action *action, const struct gallery *gallery)
{
    if (!gallery->figures)
        return NULL;
    const char *path = action_artifact_path(action, GALLERY_SUFFIX);
    TRY(file_replace(path, gallery->html.data, gallery->html.size, NULL));
    return action_offer_upload(action, "gallery", path);
}

static void action_deinit(struct action *action)
{
    json_decref(action->state);
    action_inputs_deinit(&action->inputs);
    api_deinit(&action->api);
    run_deinit(&action->run);
    word_list_deinit(&action->texts);
}

struct error *action_save(struct action *action)
{
    return write_json(action_path(action, STATE_FILE), action->state);
}

static struct error *load(struct action *action, const struct stage *stage)
{
    action->folder = getenv(STATE_VARIABLE);
    if (!action->folder)
        return error_usage(STATE_VARIABLE " is not set; only action.yml runs this command");
    TRY(read_json(action_path(action, STATE_FILE), &action->state));
    TRY(action_inputs_parse(field(action->state, "inputs"), &action->inputs));
    api_init(&action->api, runner_variable(TOKEN_VARIABLE));
    /* The command may have removed it. */
    if (chdir(action->inputs.working_directory) && stage->run == action_record)
        return error_system(errno, "cannot enter %s", action->inputs.working_directory);
    return run_init(&action->run, action_is_report(action));
}

static int run_stage(const struct stage *stage)
{
    AUTO(action_deinit) struct action action = {0};
    struct error *error = stage->is_first ? NULL : load(&action, stage);
    if (!error)
        error = stage->run(&action);
    if (!error)
        return action.exit_status;
    int status = action.exit_status
                     ?: error->is_usage && stage->can_fail ? EXIT_USAGE
                                                           : EXIT_FAILURE;
    (stage->can_fail ? runner_error : runner_warn_of)(error);
    return status;
}

static int run_action(int argc, char **argv)
{
    AUTO_FREE string_list operands = {0};
    int status;
    if (!command_parse(&action_command, argc, argv, NULL, &operands, &status))
        return status;
    for (size_t i = 0; i < LENGTH_OF(stages); i++)
        if (operands.count == 1 && !strcmp(operands.items[0], stages[i].name))
            return run_stage(&stages[i]);
    return command_finish(error_usage("give one of the stages that action.yml names"));
}

const struct command action_command = {
    .name = "action",
    .operands = "STAGE",
    .summary = "run one step of the GitHub Action; only action.yml needs this",
    .groups = (const struct option_group[]){{0}},
    .run = run_action,
};
