#include "action/build.h"

#include <fcntl.h>
#include <stdio.h>

#include "action/environment.h"
#include "action/script.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "github/runner.h"

enum { LINES_OF_A_FAILURE = 30 };

#define MASK_COMMAND "::add-mask::"

static struct record_result run_build(const word_list *command, const word_list *environment,
                                      const char *directory)
{
    struct record_options options = record_default_options();
    options.command = command->items;
    options.environment = environment->items;
    options.directory = directory;
    options.only_measure = true;
    struct record_result result;
    log_error(record_run(&options, &result));
    result.status = record_exit_status(&result, !result.command_ran);
    return result;
}

/* The runner would obey the base's workflow commands and annotate its compiler's warnings. */
static struct record_result run_build_into(int log, const word_list *command,
                                           const word_list *environment, const char *directory)
{
    fflush(NULL);
    AUTO_CLOSE int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    AUTO_CLOSE int errors = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    struct record_result result = run_build(command, environment, directory);
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    return result;
}

/* Of its workflow commands only the masks are passed on, since these lines may need them. */
static void print_end_of(int log)
{
    FILE *stream = fdopen(dup(log), "r");
    if (!stream)
        return;
    rewind(stream);
    char *last[LINES_OF_A_FAILURE] = {0};
    size_t count = 0, capacity = 0;
    AUTO_FREE char *line = NULL;
    while (getline(&line, &capacity, stream) > 0) {
        if (text_starts_with(line + strspn(line, " \t"), MASK_COMMAND)) {
            printf("%.*s\n", (int)strcspn(line, "\r\n"), line);
            continue;
        }
        char **place = &last[count++ % LINES_OF_A_FAILURE];
        free(*place);
        *place = xstrdup(line);
    }
    fclose(stream);
    puts("::group::How the base's build ended");
    for (size_t i = 0; i < LINES_OF_A_FAILURE; i++) {
        AUTO_FREE char *kept = last[(count + i) % LINES_OF_A_FAILURE];
        runner_print(kept ?: "");
    }
    puts("::endgroup::");
    fflush(stdout);
}

static struct error *build_base(struct action *action, const word_list *command,
                                const word_list *environment, struct record_result *result)
{
    const struct base_place place = base_place_of(action);
    AUTO_WORDS muted = {0};
    AUTO_WORDS moved = {0};
    environment_mute(environment, &muted);
    environment_move_to_base(action, &place, &muted, &moved);
    AUTO_CLOSE int log = -1;
    TRY(file_open_scratch(&log));
    log_note("building the base in %s", place.directory);
    *result = run_build_into(log, command, &moved, place.directory);
    if (!result->status || result->signal)
        return NULL;
    print_end_of(log);
    action->state.not_compared = action_text(
        action, "The base did not build (status %d), so there is nothing to compare with.",
        result->status);
    return NULL;
}

struct error *build_both(struct action *action, const word_list *environment,
                         struct record_result *result)
{
    *result = (struct record_result){0};
    AUTO_WORDS command = {0};
    TRY(script_write(action->inputs.shell, action->inputs.build, action_path(action, "build"),
                     &command));
    if (action->state.base_checkout && !action->state.not_compared) {
        TRY(build_base(action, &command, environment, result));
        if (result->signal)
            return NULL;
        log_note("building the checkout");
    }
    *result = run_build(&command, environment, NULL);
    return NULL;
}
