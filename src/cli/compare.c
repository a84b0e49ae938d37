/* `flame compare`: runs two versions in pairs, and says what got slower. */

#include "base/clock.h"
#include "base/file.h"
#include "base/json_text.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/diff.h"
#include "cli/work_folder.h"
#include "debuginfod/names.h"
#include "files/input.h"
#include "files/output.h"
#include "options/input_options.h"
#include "options/record_options.h"
#include "options/render_options.h"
#include "pairing/base_checkout.h"
#include "pairing/jobs.h"
#include "pairing/pairing.h"
#include "record/signals.h"

struct compare_settings {
    struct pairing_options pairing;
    struct diff_report_options report; /* its outputs are those that show the difference */
    string_list head_outputs;          /* of head's run alone */
    const char *against, *build;
    bool quiet;
};

#define FIELD(name) offsetof(struct compare_settings, name)

static const struct option_spec pairing_specs[] = {
    {"pairing", PAIRING_CHOICES, option_choice, FIELD(pairing.pairing),
     "Run both at once on one CPU, or one after the other (default: together where that is sound)"},
    {"repeat", "N", option_count, FIELD(pairing.repeat),
     "Time exactly this many pairs (default: as many as the verdict needs)", 1, MOST_TIMED_PAIRS},
    {"budget", "TIME", option_duration, FIELD(pairing.budget),
     "How long the pairs may take (default: 2m)", MILLISECOND},
    {"against", "REF", option_text, FIELD(against),
     "With one command: the base is this git revision, checked out in a temporary folder"},
    {"build", "TEXT", option_text, FIELD(build),
     "With --against: shell text that builds the base there, and then head in place"},
    {"results", "PATH", option_text, FIELD(pairing.results),
     "Compare what a benchmark harness measured: the file or folder that each run writes"},
    {"quiet|q", NULL, option_true, FIELD(quiet), "Print only the result and errors"},
    {0},
};

/* A shell text as a command. It is run from a file, so that no profile holds it as an argument. */
struct script {
    char *words[3];
};

struct session {
    struct compare_settings *settings;
    char *folder;
    struct script scripts[SIDES], build;
    char *checkouts[SIDES];
    char *base_directory;
    char *base_failure; /* a sentence, where it did not build */
    bool output_failed;
    struct filter_matches matches;
    struct pairing_result result;
};

static void session_deinit(struct session *session)
{
    work_folder_remove(&session->folder);
    for (enum side side = BASE; side < SIDES; side++) {
        free(session->scripts[side].words[1]);
        free(session->checkouts[side]);
    }
    free(session->build.words[1]);
    free(session->base_directory);
    free(session->base_failure);
    pairing_result_deinit(&session->result);
}

static struct error *write_script(const struct session *session, const char *name, const char *text,
                                  struct script *script)
{
    *script = (struct script){{"sh", xasprintf("%s/%s.sh", session->folder, name)}};
    return file_replace(script->words[1], text, strlen(text), NULL);
}

static struct error *build_in(struct session *session, const char *directory, int *status)
{
    struct job job = {record_default_options(), .stdout_fd = STDERR_FILENO};
    job.options.command = session->build.words;
    job.options.directory = directory;
    job.options.only_measure = true;
    job.options.exit_with_parent = session->settings->pairing.record.exit_with_parent;
    TRY(jobs_run(&job, 1, &session->result.signal));
    *status = job.result.status;
    return *job.failure ? error_new("--build: %s", job.failure) : NULL;
}

static struct error *build_both(struct session *session)
{
    struct pairing_result *result = &session->result;
    TRY(write_script(session, "build", session->settings->build, &session->build));
    int status = 0;
    log_note("building the base, %s", session->settings->against);
    TRY(build_in(session, session->base_directory, &status));
    if (result->signal)
        return NULL;
    if (status)
        session->base_failure = xasprintf(
            "The base did not build (status %d), so there is nothing to compare with.", status);
    log_note("building head");
    TRY(build_in(session, NULL, &result->head.status));
    if (result->head.status && !result->signal)
        return error_new("--build failed for head, with status %d", result->head.status);
    return NULL;
}

static volatile sig_atomic_t interruption;

static void note_interruption(int signal)
{
    interruption = signal;
}

/* Git would inherit a blocked SIGINT, and Ctrl-C could then not end a download that stalls. */
static struct error *check_out_base(struct session *session)
{
    struct sigaction action;
    sigaction(SIGINT, NULL, &action);
    if (action.sa_handler != SIG_IGN)
        sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interruption}, NULL);
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
    struct error *error = base_checkout_create(session->settings->against, session->checkouts[BASE],
                                               &session->base_directory);
    sigprocmask(SIG_BLOCK, &interrupt, NULL);
    sigaction(SIGINT, &action, NULL);
    session->result.signal = interruption;
    return error_context(error, "--against");
}

static struct error *prepare(struct session *session, const string_list *texts)
{
    const struct compare_settings *settings = session->settings;
    TRY(work_folder_create(&session->folder));
    TRY(write_script(session, "base", texts->items[0], &session->scripts[BASE]));
    TRY(write_script(session, "head", texts->items[texts->count - 1], &session->scripts[HEAD]));
    session->checkouts[HEAD] = git_top_folder();
    if (!settings->against) {
        session->checkouts[BASE] = git_top_folder();
        return NULL;
    }
    session->checkouts[BASE] = xasprintf("%s/base", session->folder);
    TRY(check_out_base(session));
    return settings->build ? build_both(session) : NULL;
}

static struct error *load(void *context, const char *path, struct profile *profile)
{
    struct session *session = context;
    struct input_options input = session->settings->report.input;
    input.view.split = SPLIT_NONE; /* the files' names are our own */
    input.filter.matches = &session->matches;
    return input_load(&input, path, profile);
}

static struct error *write_head(struct session *session, const char *recording,
                                const string_list *paths)
{
    const struct compare_settings *settings = session->settings;
    AUTO_FREE string_list others = {0};
    TRY(outputs_copy_recording(paths, recording, settings->pairing.record.max_size, &others));
    if (!others.count)
        return NULL;
    AUTO_PROFILE profile = {0};
    struct input_options input = settings->report.input;
    input.keep_timeline = outputs_need_timeline(&others, &settings->report.picture);
    TRY(input_load(&input, recording, &profile));
    return outputs_write(&others, &profile, &settings->report.input.view,
                         &settings->report.picture);
}

static void on_shown_run(void *context, const char *path, const struct record_result *result)
{
    struct session *session = context;
    struct input_options *input = &session->settings->report.input;
    input->debuginfod &= !result->signal;
    if (path && input->debuginfod)
        debuginfod_name_recording(path, input->symbol_directory,
                                  session->settings->pairing.record.max_size);
    if (path && log_error(write_head(session, path, &session->settings->head_outputs)))
        session->output_failed = true;
}

/* The pictures then show head alone. */
static struct error *report_no_comparison(struct session *session, const char *reason)
{
    const struct diff_report_options *report = &session->settings->report;
    if (session->result.shown_path)
        TRY(write_head(session, session->result.shown_path, &report->outputs));
    AUTO_BUFFER text = {0};
    if (report->as_json) {
        json_t *json = json_pack("{ss so ss si s{} s[]}", "verdict", "inconclusive", "reason",
                                 json_printable(reason), "pairing", pairing_name(PAIRING_NONE),
                                 "pairs", 0, "measures", "functions");
        json_append_line(&text, json, JSON_INDENT(2));
        json_decref(json);
    } else {
        text_append_log_line(&text, reason);
        buffer_append_byte(&text, '\n');
    }
    return command_print(&text);
}

static struct error *report_comparison(struct session *session)
{
    const struct compare_settings *settings = session->settings;
    AUTO_PROFILE_PARTS profiles = {0};
    struct evidence evidence;
    TRY(pairing_load_evidence(&settings->pairing, &session->result, &profiles, &evidence));
    filter_warn_of_unmatched(&settings->report.input.filter, session->matches);
    return diff_report(&evidence, &settings->pairing.compare, session->result.choice,
                       &settings->report);
}

static void fill_pairing_options(struct session *session)
{
    struct compare_settings *settings = session->settings;
    struct pairing_options *options = &settings->pairing;
    options->compare = diff_report_compare_options(&settings->report);
    for (enum side side = BASE; side < SIDES; side++) {
        options->sides[side].command = session->scripts[side].words;
        options->compare.checkouts[side] = session->checkouts[side];
    }
    if (session->base_failure)
        options->sides[BASE].command = NULL;
    options->sides[BASE].directory = session->base_directory;
    options->shown_stdout_fd = STDERR_FILENO;
    options->record.symbol_directory = settings->report.input.symbol_directory;
    options->record.keep_command_lines = settings->report.input.view.split == SPLIT_BY_COMMAND;
    options->gate = settings->report.gate;
    options->folder = session->folder;
    options->load = load;
    options->on_shown_run = on_shown_run;
    options->context = session;
}

static struct error *compare(struct session *session, const string_list *texts)
{
    struct pairing_result *result = &session->result;
    signals_block(); /* so that none keeps us from removing the folder */
    TRY(prepare(session, texts));
    if (result->signal)
        return NULL;
    fill_pairing_options(session);
    struct error *error = pairing_run(&session->settings->pairing, result);
    session->settings->report.input.debuginfod &= !result->signal;
    if (error) {
        if (result->shown_path)
            log_error(write_head(session, result->shown_path, &session->settings->report.outputs));
        return result->lacks_results ? error_context(error, "--results") : error;
    }
    if (session->base_failure && !result->head.status)
        return report_no_comparison(session, session->base_failure);
    return result->not_compared ? report_no_comparison(session, result->not_compared)
                                : report_comparison(session);
}

static void separate_head_outputs(struct compare_settings *settings)
{
    string_list *outputs = &settings->report.outputs;
    size_t kept = 0;
    array_for_each (path, outputs) {
        if (diff_report_can_write(*path))
            outputs->items[kept++] = *path;
        else
            array_push(&settings->head_outputs, *path);
    }
    outputs->count = kept;
}

static struct error *check(struct compare_settings *settings, const string_list *texts)
{
    if (settings->build && !settings->against)
        return error_usage("--build goes with --against; add '--against main', or build both "
                           "versions first");
    if (texts->count != (settings->against ? 1 : 2))
        return error_usage("give two commands, each in quotes, as in: flame compare './old in' "
                           "'./new in'; or one command and --against REF");
    array_for_each (text, texts)
        if (!(*text)[strspn(*text, " \t\r\n")])
            return error_usage("a command is empty; give the shell text to run");
    struct record_options record = settings->pairing.record;
    record.command = (char *const *)texts->items;
    TRY(record_options_check(&record));
    separate_head_outputs(settings);
    TRY(outputs_check(&settings->head_outputs));
    return diff_report_check(&settings->report);
}

static void settings_deinit(struct compare_settings *settings)
{
    options_release(compare_command.groups, settings);
    free(settings->head_outputs.items);
}

static int run(int argc, char **argv)
{
    AUTO(settings_deinit)
    struct compare_settings settings = {.pairing.record = record_default_options()};
    AUTO_FREE string_list texts = {0};
    int status;
    if (!command_parse(&compare_command, argc, argv, &settings, &texts, &status))
        return status;
    status = command_finish(check(&settings, &texts));
    if (status)
        return status;
    log_set_quiet(settings.quiet);
    AUTO(session_deinit) struct session session = {&settings};
    status = command_finish(compare(&session, &texts));
    int signal = session.result.signal ?: signals_take_stop_request();
    if (session.result.head.status || signal)
        return session.result.head.status ?: STATUS_SIGNAL_BASE + signal;
    return status ?: session.output_failed;
}

const struct command compare_command = {
    .name = "compare",
    .operands = "BASE_COMMAND HEAD_COMMAND",
    .summary = "Run two versions in pairs, and say what got slower; --against takes one command",
    .groups =
        (const struct option_group[]){
            {"Pairing", pairing_specs},
            {"Comparing", diff_report_specs, FIELD(report)},
            {"Recording", record_option_specs, FIELD(pairing.record),
             "pid|tid|all-cpus|duration|no-inherit|start-profiling-fd",
             "flame compare starts both commands itself and measures each run whole; use 'flame "
             "record' and 'flame diff' instead"},
            RENDER_OPTIONS(struct compare_settings, report.picture),
            INPUT_OPTIONS(struct compare_settings, report.input),
            {0}},
    .run = run,
};
