/* The stage that runs the command. It ends with the command's status, and sets no outputs, so those
 * of its step are the command's own. */
#include "base/file.h"
#include "base/text.h"
#include "cli/action.h"
#include "cli/record_options.h"
#include "github/runner.h"

enum { LARGEST_ENVIRONMENT = 64 << 20 };

/* Whether a `run:` step would not have this variable. act passes inputs as INPUT_<NAME>. */
static bool is_our_variable(const struct action *action, const char *setting)
{
    AUTO_FREE char *name = xstrndup(setting, strcspn(setting, "="));
    const char *input;
    json_t *value;
    json_object_foreach (field(action->state, "inputs"), input, value)
        if (text_starts_with(name, "INPUT_") && !strcasecmp(name + strlen("INPUT_"), input))
            return true;
    return !strcmp(name, STATE_VARIABLE) || !strcmp(name, "GITHUB_ACTION_PATH") ||
           !strcmp(name, "INPUT_GITHUB-TOKEN");
}

/* From the copy that action.yml made, or our own where there is no /proc to copy it from. */
static void read_environment(struct action *action, word_list *environment)
{
    const char *path = action_text(action, "%s/environment", action->folder);
    AUTO_BUFFER settings = {0};
    error_destroy(file_read(path, LARGEST_ENVIRONMENT, &settings));
    unlink(path);
    if (!settings.size)
        for (char **setting = environ; *setting; setting++)
            buffer_append(&settings, *setting, strlen(*setting) + 1);
    const char *setting = buffer_text(&settings);
    for (; setting < settings.data + settings.size; setting += strlen(setting) + 1)
        if (!is_our_variable(action, setting))
            word_list_add(environment, xstrdup(setting));
}

struct error *action_record(struct action *action)
{
    const struct action_inputs *inputs = &action->inputs;
    AUTO_WORDS environment = {0};
    AUTO_WORDS command = {0};
    read_environment(action, &environment);
    TRY(script_write(inputs->shell, inputs->run, action_text(action, "%s/run", action->folder),
                     &command));

    struct record_options options = inputs->record;
    options.command = command.items;
    options.environment = environment.items;
    options.directory = inputs->working_directory;
    options.profile_path = action_recording_path(action, "head", 1);
    options.name = field_text(action->state, "name");
    options.run_unsampled = true;
    TRY(record_options_check(&options));

    /* Saved first, so that the profile is found even if this process is killed. */
    field_set_count(action->state, "head", 1);
    TRY(action_save(action));
    struct record_result result;
    struct error *error = record_run(&options, &result);
    action->exit_status = record_exit_status(&result, !result.command_ran);
    (result.command_ran ? runner_warn_of : runner_error)(error);
    field_set_count(action->state, "head", result.profile_written);
    field_set_count(action->state, "status", (uint64_t)action->exit_status);
    runner_warn_of(action_save(action));
    return NULL;
}
