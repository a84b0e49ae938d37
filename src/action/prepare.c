/* The first stage: checks the inputs, chooses the name, and makes the folder for the others. */
#include "action/base.h"
#include "action/folder.h"
#include "base/text.h"
#include "github/checkout.h"
#include "github/names.h"
#include "github/runner.h"

static struct error *read_inputs(struct action *action)
{
    AUTO_BUFFER text = {0};
    buffer_append_text(&text, runner_variable(INPUTS_VARIABLE));
    json_t *given;
    TRY(parse_json(&text, INPUTS_VARIABLE ", which action.yml sets,", &given));
    /* The command can read the state. */
    json_object_del(given, "github-token");
    action->state.inputs = given;
    TRY(action_inputs_enter_directory(given));
    return action_inputs_parse(given, &action->inputs);
}

static struct error *check_sources(const struct action_inputs *inputs)
{
    if (!!inputs->run + !!inputs->input + inputs->setup_only > 1)
        return error_usage("inputs 'run', 'input' and 'setup-only' exclude each other; use the "
                           "action once for each");
    bool is_watching = sampler_options_attach(&inputs->record.sampler) &&
                       (inputs->record.duration || inputs->record.timeout);
    if (!inputs->run && !inputs->input && !inputs->setup_only && !is_watching)
        return error_usage("there is nothing to profile; give a command as input 'run', or "
                           "existing profiles as 'input'");
    return NULL;
}

/* The first of the inputs that have the base run on this runner, or null. */
static const char *input_with_base(const struct action_inputs *inputs)
{
    if (inputs->base_run)
        return "base-run";
    return inputs->base_directory ? "base-directory" : inputs->build ? "build" : NULL;
}

static struct error *check_base(const struct action_inputs *inputs)
{
    const char *with_base = input_with_base(inputs);
    if (inputs->baseline && with_base)
        return error_usage("inputs 'baseline' and '%s' exclude each other; keep one", with_base);
    if (!inputs->compare &&
        (inputs->baseline || inputs->base_run || inputs->base_directory || inputs->gate.is_on))
        return error_usage("input 'compare' is false, but 'baseline', 'base-run', 'base-directory' "
                           "and 'fail-on-regression' need a comparison; drop it, or them");
    if (!inputs->run && (with_base || inputs->repeat > 1))
        return error_usage("input '%s' needs a command in 'run'", with_base ?: "repeat");
    if (!with_base && (inputs->has_pairing || inputs->budget))
        return error_usage("input '%s' is for runs of both versions; give 'build', "
                           "'base-directory' or 'base-run' too",
                           inputs->has_pairing ? "pairing" : "budget");
    if (action_inputs_pair(inputs) && sampler_options_attach(&inputs->record.sampler))
        return error_usage(
            "inputs 'pid' and 'all-cpus' sample other processes than those of 'run', "
            "which cannot be paired with '%s'; drop them, or it",
            with_base);
    return NULL;
}

/* These events have secrets and may write, also for a fork's pull request. */
static struct error *check_event(const struct action_inputs *inputs)
{
    const char *event = runner_variable("GITHUB_EVENT_NAME");
    if (inputs->build && (!strcmp(event, "pull_request_target") || !strcmp(event, "workflow_run")))
        return error_usage("input 'build' is refused under %s, where a fork's code would run with "
                           "this repository's secrets; use the pull_request event, and report/ to "
                           "comment for forks",
                           event);
    return NULL;
}

static struct error *check_combinations(const struct action_inputs *inputs)
{
    TRY(check_base(inputs));
    if (!inputs->input && inputs->reading.view.split == SPLIT_BY_FILE)
        return error_usage(
            "input 'split' is 'file', which needs files in 'input'; for 'run', use 'command'");
    return NULL;
}

static void choose_name(struct action *action)
{
    const char *given = action->inputs.name;
    const char *job = getenv("GITHUB_JOB") ?: "profile";
    json_auto_t *matrix = json_loads(action->inputs.matrix ?: "", 0, NULL);
    AUTO_FREE char *name = given ? xstrdup(given) : name_of_job(job, matrix);
    AUTO_FREE char *key = given ? key_of_name(given) : key_of_job(job, matrix);
    AUTO_FREE char *commit = checkout_commit();
    AUTO_BUFFER printable = {0};
    text_append_printable(&printable, name, strlen(name));
    action->state.name = action_text(action, "%s", buffer_text(&printable));
    action->state.key = action_text(action, "%s", key);
    action->state.commit = action_text(action, "%s", commit ?: action->run.commit);
}

static struct error *begin(struct action *action, bool is_report)
{
    TRY(run_init(&action->run, is_report));
    action->state.is_report = is_report;
    choose_name(action);
    TRY(folder_create(action));
    action->state.baseline_key = action->state.key;
    TRY(action_save(action));
    return runner_set_output("state", action->folder);
}

struct error *action_prepare(struct action *action)
{
    const struct action_inputs *inputs = &action->inputs;
    TRY(read_inputs(action));
    TRY(check_sources(inputs));
    TRY(check_combinations(inputs));
    TRY(check_event(inputs));
    if (inputs->setup_only)
        return runner_add_path(
            action_text(action, "%s/dist", runner_variable("GITHUB_ACTION_PATH")));
    if (inputs->base_directory)
        TRY(base_take_directory(action));
    TRY(begin(action, false));
    bool needs_base = inputs->build && inputs->compare && !inputs->base_directory;
    return needs_base ? runner_set_output("fetch", "true") : NULL;
}

struct error *action_prepare_report(struct action *action)
{
    TRY(read_inputs(action));
    TRY(check_combinations(&action->inputs));
    if (action->inputs.gate.is_on && !action->inputs.merge)
        return error_usage("input 'fail-on-regression' judges the merged profile; give 'merge', or "
                           "set it in the jobs that profile");
    return begin(action, true);
}
