#include "action/action.h"

#include "base/file.h"
#include "github/names.h"
#include "github/runner.h"

#define STATE_FILE "state.json"

char *action_text(struct action *action, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return arena_copy_text(&action->texts, text, strlen(text));
}

const char *action_path(struct action *action, const char *name)
{
    return action_text(action, "%s/%s", action->folder, name);
}

const char *action_artifact_path(struct action *action, const char *suffix)
{
    return action_text(action, "%s/%s.%s%s", action->folder, action->state.key,
                       action->state.commit, suffix);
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
    profile_set_text_fact(profile, FACT_NAME, action->state.name);
    return NULL;
}

bool action_is_report(const struct action *action)
{
    return action->state.is_report;
}

uint64_t action_job_count(const struct action *action)
{
    json_auto_t *strategy = json_loads(action->inputs.strategy ?: "", 0, NULL);
    return json_field_count(strategy, "job-total");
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

void action_deinit(struct action *action)
{
    schema_release(&action_state_schema, &action->state);
    action_inputs_deinit(&action->inputs);
    api_deinit(&action->api);
    run_deinit(&action->run);
    arena_deinit(&action->texts);
}

struct error *action_save(struct action *action)
{
    json_auto_t *stored = schema_write(&action_state_schema, &action->state);
    return write_json(action_path(action, STATE_FILE), stored);
}

struct error *action_restore(struct action *action)
{
    action->folder = getenv(STATE_VARIABLE);
    if (!action->folder)
        return error_usage(STATE_VARIABLE " is not set; only action.yml runs this command");
    json_auto_t *stored = NULL;
    TRY(read_json(action_path(action, STATE_FILE), &stored));
    schema_read(&action_state_schema, stored, &action->texts, &action->state);
    json_t *given = action->state.inputs;
    /* The first stage has checked it, but the command may have removed it since. */
    error_destroy(action_inputs_enter_directory(given));
    TRY(action_inputs_parse(given, &action->inputs));
    api_init(&action->api, runner_variable(TOKEN_VARIABLE));
    return run_init(&action->run, action_is_report(action));
}
