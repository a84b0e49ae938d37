/* `flame trend`: steps and drift in the profiles or results of many commits. */
#include "history/trend.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/log.h"
#include "cli/command.h"
#include "files/output.h"
#include "history/describe.h"
#include "history/measuring.h"
#include "history/page.h"
#include "history/stored.h"
#include "options/input_options.h"

struct trend_settings {
    struct input_options input;
    string_list outputs;
    bool as_json;
    const char *title, *repository;
};

static const struct option_spec trend_specs[] = {
    {"output|o", "FILE", option_append, offsetof(struct trend_settings, outputs),
     "Write an .html page, an .svg picture or a .history record; may be repeated"},
    {"json", NULL, option_true, offsetof(struct trend_settings, as_json), "Print JSON"},
    {"title", "TEXT", option_text, offsetof(struct trend_settings, title), "The page's heading"},
    {"repository", "URL", option_text, offsetof(struct trend_settings, repository),
     "Link inputs that have a commit's hash in their names to URL/commit/HASH"},
    {0},
};

static bool is_record(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && !strcasecmp(suffix, HISTORY_SUFFIX);
}

static struct error *check_outputs(const string_list *outputs, const string_list *inputs)
{
    array_for_each (path, outputs) {
        enum output_format format = output_format_of(*path);
        if (format != OUTPUT_HTML && format != OUTPUT_SVG && !is_record(*path))
            return error_usage("cannot tell what to write to %s; end its name in .html, .svg or %s",
                               *path, HISTORY_SUFFIX);
        bool is_updated = false;
        array_for_each (input, inputs) {
            bool is_same = file_is_same(*path, *input);
            if (is_same && !(is_record(*path) && history_recognise(*input)))
                return error_usage("%s is an input; give the output another name", *path);
            is_updated |= is_same;
        }
        if (!is_updated && history_recognise(*path))
            return error_usage("%s holds a history; give it as the first input too, or remove it",
                               *path);
        TRY(file_check_writable(*path));
    }
    return NULL;
}

/* The last whole hash in the path, as the action's files have one; else null. */
static char *hash_in_path(const char *path)
{
    enum { SHA_1_DIGITS = 40, SHA_256_DIGITS = 64 };
    const char *id = NULL;
    size_t id_length = 0;
    for (size_t length; *path; path += length ?: 1) {
        length = strspn(path, "0123456789abcdef");
        if (length == SHA_1_DIGITS || length == SHA_256_DIGITS) {
            id = path;
            id_length = length;
        }
    }
    return id ? xstrndup(id, id_length) : NULL;
}

static struct error *add_record(const char *path, struct history *history)
{
    AUTO_BUFFER file = {0};
    TRY(file_read(path, LARGEST_HISTORY, &file));
    return error_context(history_decode(file.data, file.size, history), "%s", path);
}

/* Its run is later than those before it, so a merge keeps the last of two with one hash. A file's
 * name may serve for one commit after another, so that is numbered instead. */
static void start_commit(const char *path, struct history *history)
{
    AUTO_FREE char *hash = hash_in_path(path);
    size_t known_texts = history->texts.count;
    bool is_taken = !hash && history_string(history, path) < known_texts;
    struct history_commit *commit = history_append(history, hash ?: path);
    commit->run = commit->order;
    AUTO_FREE char *numbered = xasprintf("%s (%" PRIu64 ")", path, commit->order + 1);
    if (is_taken)
        commit->id = history_string(history, numbered);
}

static struct error *add_input(const struct trend_settings *settings, const char *path,
                               struct history *history)
{
    if (history_recognise(path))
        return add_record(path, history);
    start_commit(path, history);
    if (results_recognise(path)) {
        AUTO_RESULTS results = {0};
        TRY(results_read(path, &results));
        history_add_results(history, &results);
        return NULL;
    }
    AUTO_PROFILE profile = {0};
    TRY(input_load(&settings->input, path, &profile));
    return error_context(history_add_profile(history, &profile, &settings->input.view, NULL), "%s",
                         path);
}

static struct error *write_output(const struct trend *trend, const char *title, const char *path)
{
    AUTO_BUFFER out = {0};
    size_t dropped = 0;
    if (is_record(path))
        dropped = history_encode(trend->history, &out);
    else if (output_format_of(path) == OUTPUT_HTML)
        trend_write_html(trend, title, &out);
    else
        trend_write_svg(trend, title, &out);
    if (dropped)
        log_warning("%s is full, and lacks the %zu oldest commits", path, dropped);
    return file_replace(path, out.data, out.size, NULL);
}

static struct error *show_trend(void *parsed, const string_list *paths)
{
    const struct trend_settings *settings = parsed;
    if (!paths->count)
        return error_usage("give the profiles or results of some commits, oldest first");
    TRY(check_outputs(&settings->outputs, paths));
    AUTO_HISTORY history = {0};
    history_init(&history);
    history.repository = history_string(&history, settings->repository);
    array_for_each (path, paths)
        TRY(add_input(settings, *path, &history));
    AUTO_TREND trend = trend_of(&history);
    array_for_each (path, &settings->outputs)
        TRY(write_output(&trend, settings->title ?: "History", *path));
    AUTO_BUFFER text = {0};
    if (settings->as_json)
        trend_write_json(&trend, &text);
    else if (!settings->outputs.count)
        trend_write_table(&trend, &text);
    return command_print(&text);
}

const struct command trend_command = {
    .name = "trend",
    .operands = "INPUT...",
    .summary = "Find the commit where it got slow, from profiles or benchmark results",
    .groups = (const struct option_group[]){{"Result", trend_specs},
                                            INPUT_OPTIONS(struct trend_settings, input),
                                            {0}},
    .perform = show_trend,
    .settings_size = sizeof(struct trend_settings),
};
