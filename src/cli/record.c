/* `flame record`: records, then writes the other outputs from the finished file. */
#include <signal.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/units.h"
#include "cli/command.h"
#include "debuginfod/names.h"
#include "files/input.h"
#include "files/output.h"
#include "options/input_options.h"
#include "options/record_options.h"
#include "options/render_options.h"
#include "perf/catalogue.h"
#include "profile/memory_metrics.h"
#include "profile/quality.h"

struct record_settings {
    struct record_options record;
    struct input_options input;
    struct render_options picture;
    string_list outputs;
    bool quiet;
    bool has_tried_outputs, outputs_failed;
};

static const struct option_spec output_specs[] = {
    {"output|o", "FILE", option_append, offsetof(struct record_settings, outputs),
     "Write " OUTPUT_SUFFIXES "; may be repeated (profile.flame and profile.svg)"},
    {"quiet|q", NULL, option_true, offsetof(struct record_settings, quiet), "Print only errors"},
    {0},
};

static void log_advice(void *context, const char *advice)
{
    log_warning("%s", advice);
}

static void summarise(const struct record_settings *settings, const struct profile *profile,
                      const struct record_result *result)
{
    if (result->timed_out && settings->record.command)
        log_warning("the command was ended after %s; raise --timeout to let it finish",
                    format_duration(settings->record.timeout).text);
    AUTO_BUFFER line = {0};
    quality_describe(profile, &line);
    const struct fact *wall = &profile->facts[FACT_WALL_TIME];
    const struct fact *cpu = &profile->facts[FACT_COMMAND_CPU_TIME];
    if (wall->known)
        buffer_printf(&line, "; %s by the clock", format_duration(wall->value).text);
    if (cpu->known)
        buffer_printf(&line, ", %s of CPU", format_duration(cpu->value).text);
    const struct fact *memory = &profile->facts[FACT_PEAK_MEMORY];
    if (memory->known)
        buffer_printf(&line, ", %s of memory", format_bytes(memory->value).text);
    const struct fact *allocations = &profile->facts[FACT_ALLOCATIONS];
    if (allocations->known)
        buffer_printf(&line, "; %s allocations, and a heap of up to %s",
                      format_count(allocations->value).text,
                      format_bytes(profile->facts[FACT_PEAK_HEAP].value).text);
    log_note("%s", buffer_text(&line));
    if (!settings->input.debuginfod && !result->signal)
        debuginfod_suggest(profile);
    quality_advise(profile, log_advice, NULL);
}

static void log_outputs(const string_list *paths)
{
    AUTO_BUFFER list = {0};
    array_for_each (path, paths)
        buffer_printf(&list, "%s%s", list.size ? ", " : "", *path);
    log_note("wrote %s", buffer_text(&list));
}

static struct error *draw_outputs(struct record_settings *settings, const string_list *paths,
                                  const char *recording, const struct record_result *result)
{
    if (settings->quiet && !paths->count)
        return NULL;
    memory_favour_speed();
    AUTO_PROFILE profile = {0};
    settings->input.keep_timeline = outputs_need_timeline(paths, &settings->picture);
    settings->input.shows_quality = true;
    TRY(input_load_all(&settings->input, &(string_list){&recording, 1}, &profile));
    if (result->command_ran)
        summarise(settings, &profile, result);
    return outputs_write(paths, &profile, &settings->input.view, &settings->picture);
}

/* Logs what goes wrong, and returns whether everything was written. */
static bool write_outputs(struct record_settings *settings, const struct record_result *result)
{
    const char *recorded = settings->record.profile_path;
    const char *source = *result->rescued_path ? result->rescued_path : recorded;
    settings->input.debuginfod &= !result->signal;
    if (settings->input.debuginfod && !settings->record.no_dump_symbols)
        debuginfod_name_recording(source, settings->input.symbol_directory,
                                  settings->record.max_size);
    AUTO_FREE string_list missing = {0};
    array_for_each (path, &settings->outputs)
        if (*path != recorded)
            array_push(&missing, *path);
    AUTO_FREE string_list others = {0};
    bool copied =
        !log_error(outputs_copy_recording(&missing, source, settings->record.max_size, &others));
    return !log_error(draw_outputs(settings, &others, source, result)) && copied;
}

/* The child has SIGTERM blocked, as we do. It goes on writing files when it gets one, but stops
 * waiting for a pipe's reader. */
static int wait_for_writer(pid_t child, bool was_stopped)
{
    int status = 0;
    for (uint64_t pause = MILLISECOND; !waitpid(child, &status, WNOHANG);
         pause = MIN(pause + pause / 8, 50 * MILLISECOND)) {
        if (was_stopped || file_stop_is_pending())
            kill(child, SIGTERM);
        nanosleep(&(struct timespec){.tv_nsec = (long)pause}, NULL);
    }
    return status;
}

/* Reading the profile may run out of memory, or name it from the same damaged binary that crashed
 * the recorder. That must not cost the job its command's status, so a child does it where one can
 * be had. Returns whether it succeeded. */
static bool write_outputs_apart(struct record_settings *settings,
                                const struct record_result *result)
{
    pid_t child = fork();
    if (child < 0)
        return write_outputs(settings, result);
    if (!child)
        exit(!write_outputs(settings, result));
    int status = wait_for_writer(child, result->signal);
    if (WIFSIGNALED(status))
        log_error(error_new("writing the outputs was ended by signal %d (%s); try 'flame convert' "
                            "on the recording, with more memory or on another machine",
                            WTERMSIG(status), strsignal(WTERMSIG(status))));
    return !status;
}

static void write_outputs_once(void *context, const struct record_result *result)
{
    struct record_settings *settings = context;
    if (!settings->has_tried_outputs && result->profile_written)
        settings->outputs_failed = !write_outputs_apart(settings, result);
    settings->has_tried_outputs = true;
}

static const char *first_flame_output(const string_list *paths)
{
    array_for_each (path, paths)
        if (output_format_of(*path) == OUTPUT_FLAME && !file_is_stream(*path))
            return *path;
    return NULL;
}

static int record(struct record_settings *settings)
{
    struct record_options *options = &settings->record;
    options->symbol_directory = settings->input.symbol_directory;
    options->keep_command_lines = settings->input.view.split == SPLIT_BY_COMMAND;
    options->profile_path = first_flame_output(&settings->outputs);
    AUTO_FREE char *scratch = NULL;
    if (!options->profile_path) {
        const char *beside = settings->outputs.items[0];
        scratch = xasprintf("%.*s.flame-%d.flame", (int)(path_base_name(beside) - beside), beside,
                            getpid());
        options->profile_path = scratch;
    }
    AUTO_FREE string_list outputs = {0};
    array_for_each (path, &settings->outputs)
        array_push(&outputs, *path);
    array_push(&outputs, NULL);
    options->is_only_run = true;
    options->later_outputs = (char *const *)outputs.items;
    options->on_early_finish = write_outputs_once;
    options->context = settings;
    struct record_result result;
    bool failed = log_error(record_run(options, &result));
    bool is_only_copy = false;
    write_outputs_once(settings, &result);
    if (settings->outputs_failed) {
        failed = true;
        is_only_copy = scratch && !*result.rescued_path;
    }
    if (is_only_copy)
        log_error(error_new("not every output was written; the recording is in %s", scratch));
    else if (scratch)
        unlink(scratch);
    if (!failed)
        log_outputs(&settings->outputs);
    return record_exit_status(&result, failed);
}

/* Tries the choice of event on an empty recording, lest a whole run be lost to a misspelling. */
static struct error *check_shown_event(const struct record_settings *settings)
{
    struct perf_event_list events;
    TRY(perf_catalogue_parse(settings->record.sampler.events, &events));
    AUTO_PROFILE empty;
    profile_init(&empty);
    array_for_each (event, &events)
        profile_metric(
            &empty, &(struct metric){profile_string(&empty, event->name), .count_is_known = true});
    if (settings->record.sampler.off_cpu)
        profile_metric(&empty, &(struct metric){profile_string(&empty, OFF_CPU_METRIC.name)});
    for (const char *const *name = MEMORY_METRIC_NAMES; settings->record.memory && *name; name++)
        profile_metric(&empty, &(struct metric){profile_string(&empty, *name)});
    return input_choose_event(&settings->input, &empty);
}

static struct error *check(struct record_settings *settings, string_list *command)
{
    if (command->count) {
        array_push(command, NULL);
        settings->record.command = (char *const *)command->items;
    }
    if (!settings->outputs.count) {
        array_push(&settings->outputs, "profile.flame");
        array_push(&settings->outputs, "profile.svg");
    }
    TRY(record_options_check(&settings->record));
    TRY(check_shown_event(settings));
    return outputs_check(&settings->outputs);
}

static void settings_deinit(struct record_settings *settings)
{
    record_options_deinit(&settings->record);
    free(settings->outputs.items);
}

static int run(int argc, char **argv)
{
    AUTO(settings_deinit) struct record_settings settings = {record_default_options()};
    AUTO_FREE string_list command = {0};
    int status;
    /* Every other status could be the command's own, so all our failures share one. */
    if (!command_parse(&record_command, argc, argv, &settings, &command, &status))
        return status ? STATUS_FLAME_FAILED : EXIT_SUCCESS;
    if (log_error(check(&settings, &command)))
        return STATUS_FLAME_FAILED;
    log_set_quiet(settings.quiet);
    return record(&settings);
}

const struct command record_command = {
    .name = "record",
    .operands = "[--] COMMAND...",
    .summary = "Profile a command, or running processes",
    .groups = (const struct option_group[]){{"Output", output_specs},
                                            {"Recording", record_option_specs,
                                             offsetof(struct record_settings, record)},
                                            INPUT_OPTIONS(struct record_settings, input),
                                            RENDER_OPTIONS(struct record_settings, picture),
                                            {0}},
    .runs_a_command = true,
    .run = run,
};
