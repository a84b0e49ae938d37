#include "action/inputs.h"

#include <ctype.h>
#include <errno.h>

#include "action/script.h"
#include "base/clock.h"
#include "options/input_options.h"
#include "options/record_options.h"
#include "options/render_options.h"
#include "pairing/pairing.h"

#define FIELD(name) offsetof(struct action_inputs, name)

enum { LONGEST_RETENTION_DAYS = 400 };

static const struct option_group flags[] = {
    {"Recording", record_option_specs, FIELD(record)},
    INPUT_OPTIONS(struct action_inputs, reading),
    RENDER_OPTIONS(struct action_inputs, picture),
    {0},
};

static bool is_boolean(const char *value, bool *is_true)
{
    static const char *const spellings[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < LENGTH_OF(spellings); i++) {
        if (!strcasecmp(value, spellings[i])) {
            *is_true = i % 2;
            return true;
        }
    }
    return false;
}

static struct error *parse_boolean(const struct option_spec *spec, const char *value, void *field)
{
    return is_boolean(value, field) ? NULL : error_usage("'%s' is neither true nor false", value);
}

/* The input is the value of the option of the same name. */
static struct error *pass_value(const struct option_spec *spec, const char *value, void *inputs)
{
    return options_set(flags, spec->names, value, inputs);
}

/* Each line of the input is one. */
static struct error *pass_lines(const struct option_spec *spec, const char *value, void *field)
{
    struct action_inputs *inputs = field;
    size_t first = inputs->texts.count;
    split_lines(value, &inputs->texts);
    for (size_t i = first; i < inputs->texts.count; i++)
        TRY(pass_value(spec, inputs->texts.items[i], inputs));
    return NULL;
}

/* The input says whether to give the flag of the same name. */
static struct error *pass_flag(const struct option_spec *spec, const char *value, void *inputs)
{
    bool is_set = false;
    TRY(parse_boolean(spec, value, &is_set));
    return is_set ? options_set(flags, spec->names, NULL, inputs) : NULL;
}

static struct error *parse_args(const struct option_spec *spec, const char *value, void *field)
{
    struct action_inputs *inputs = field;
    size_t first = inputs->texts.count;
    TRY(split_words(value, &inputs->texts));
    AUTO_FREE string_list operands = {0};
    bool wants_help = false;
    TRY(options_parse(flags, (int)(inputs->texts.count - first), inputs->texts.items + first, false,
                      inputs, &operands, &wants_help));
    if (operands.count || wants_help)
        return error_usage("'%s' is not a flag for a recording; the command goes in 'run'",
                           wants_help ? "--help" : operands.items[0]);
    return NULL;
}

static struct error *parse_shell(const struct option_spec *spec, const char *value, void *field)
{
    TRY(script_check_shell(value));
    return option_text(spec, value, field);
}

static struct error *add_format(string_list *formats, const char *word)
{
    /* The first two are always written. */
    static const struct {
        const char *name, *suffix;
    } known[] = {
        {"svg", NULL},         {"flame", NULL},     {"html", ".html"},
        {"folded", ".folded"}, {"pprof", ".pb.gz"}, {"speedscope", ".speedscope.json"},
    };
    word += *word == '.';
    for (size_t i = 0; i < LENGTH_OF(known); i++) {
        const char *suffix = known[i].suffix;
        if (!strcasecmp(word, known[i].name) || (suffix && !strcasecmp(word, suffix + 1))) {
            if (suffix)
                array_push(formats, suffix);
            return NULL;
        }
    }
    return error_usage("'%s' is not a format; use html, folded, pprof or speedscope", word);
}

static struct error *parse_formats(const struct option_spec *spec, const char *value, void *field)
{
    AUTO_FREE char *copy = xstrdup(value);
    for (char *rest = copy, *word; (word = strtok_r(rest, ", \t\r\n", &rest));)
        TRY(add_format(field, word));
    return NULL;
}

static struct error *parse_comment(const struct option_spec *spec, const char *value, void *field)
{
    bool is_on;
    if (is_boolean(value, &is_on))
        *(enum comment_mode *)field = is_on ? COMMENT_ALWAYS : COMMENT_NEVER;
    else if (!strcasecmp(value, "on-change"))
        *(enum comment_mode *)field = COMMENT_ON_CHANGE;
    else
        return error_usage("'%s' is not a choice; use true, false or on-change", value);
    return NULL;
}

static struct error *parse_pull_request(const struct option_spec *spec, const char *value,
                                        void *field)
{
    return option_count(spec, value + (*value == '#'), field);
}

static struct error *parse_gate(const struct option_spec *spec, const char *value, void *field)
{
    struct gate *gate = field;
    /* "0" and "1" are percentages here. */
    if (!isdigit((unsigned char)*value) && is_boolean(value, &gate->is_on))
        return gate->is_on ? error_usage("give the slowdown that is too much, as in 10%%") : NULL;
    return gate_parse(value, gate);
}

/* "auto" is not the same as unset: with it, `base-run` is paired too. */
static struct error *parse_pairing(const struct option_spec *spec, const char *value, void *field)
{
    struct action_inputs *inputs = field;
    inputs->has_pairing = true;
    return option_choice(spec, value, &inputs->pairing);
}

static struct error *parse_merge(const struct option_spec *spec, const char *value, void *field)
{
    bool is_on;
    return option_text(spec, !is_boolean(value, &is_on) ? value : is_on ? "*" : NULL, field);
}

static struct error *parse_history(const struct option_spec *spec, const char *value, void *field)
{
    struct history_input *history = field;
    if (!is_boolean(value, &history->is_on))
        *history = (struct history_input){true, value};
    return NULL;
}

/* `args` is last, so it wins, or adds to what may be repeated. */
static const struct option_spec input_specs[] = {
    {"run", NULL, option_text, FIELD(run)},
    {"input", NULL, option_text, FIELD(input)},
    {"setup-only", NULL, parse_boolean, FIELD(setup_only)},
    {"name", NULL, option_text, FIELD(name)},
    {"shell", NULL, parse_shell, FIELD(shell)},
    {"matrix", NULL, option_text, FIELD(matrix)},
    {"strategy", NULL, option_text, FIELD(strategy)},
    {"frequency", NULL, pass_value},
    {"max-size", NULL, pass_value},
    {"timeout", NULL, pass_value},
    {"sudo", NULL, pass_flag},
    {"root", NULL, pass_flag},
    {"off-cpu", NULL, pass_flag},
    {"jit", NULL, pass_flag},
    {"debuginfod", NULL, pass_flag},
    {"memory", NULL, pass_flag},
    {"python", NULL, pass_flag},
    {"pid", NULL, pass_value},
    {"all-cpus", NULL, pass_flag},
    {"split", NULL, pass_value},
    {"process", NULL, pass_lines},
    {"focus", NULL, pass_lines},
    {"ignore", NULL, pass_lines},
    {"hide", NULL, pass_lines},
    {"show", NULL, pass_lines},
    {"skip", NULL, pass_value},
    {"sample-index", NULL, pass_value},
    {"title", NULL, pass_value},
    {"flamechart", NULL, pass_flag},
    {"source", NULL, pass_flag},
    {"formats", NULL, parse_formats, FIELD(formats)},
    {"upload", NULL, parse_boolean, FIELD(upload)},
    {"retention-days", NULL, option_count, FIELD(retention_days), .most = LONGEST_RETENTION_DAYS},
    {"baseline-retention-days", NULL, option_count, FIELD(baseline_retention_days),
     .most = LONGEST_RETENTION_DAYS},
    {"summary", NULL, parse_boolean, FIELD(summary)},
    {"comment", NULL, parse_comment, FIELD(comment)},
    {"pull-request", NULL, parse_pull_request, FIELD(pull_request)},
    {"preview-branch", NULL, option_text, FIELD(preview_branch)},
    {"compare", NULL, parse_boolean, FIELD(compare)},
    {"baseline", NULL, option_text, FIELD(baseline)},
    {"base-run", NULL, option_text, FIELD(base_run)},
    {"build", NULL, option_text, FIELD(build)},
    {"base-directory", NULL, option_text, FIELD(base_directory)},
    {"pairing", PAIRING_CHOICES, parse_pairing},
    {"budget", NULL, option_duration, FIELD(budget), .least = MILLISECOND},
    {"accept-label", NULL, option_text, FIELD(accept_label)},
    {"results", NULL, option_text, FIELD(results)},
    {"repeat", NULL, option_count, FIELD(repeat), .least = 1, .most = MOST_REPEATS},
    {"workload", WORKLOAD_NAMES, option_choice, FIELD(workload)},
    {"fail-on-regression", NULL, parse_gate, FIELD(gate)},
    {"history", NULL, parse_history, FIELD(history)},
    {"merge", NULL, parse_merge, FIELD(merge)},
    {"args", NULL, parse_args},
};

/* Without the blanks around it, which YAML's block styles add. Runners give every input as a
 * string, but act keeps the type that it had in the workflow. */
static char *input_text(const json_t *value)
{
    AUTO_BUFFER text = {0};
    if (json_is_string(value))
        buffer_append_text(&text, json_string_value(value));
    else if (value && !json_is_null(value))
        append_json(&text, value);
    return trim_blanks(buffer_text(&text));
}

struct error *action_inputs_enter_directory(const json_t *given)
{
    AUTO_FREE char *directory = input_text(json_object_get(given, "working-directory"));
    if (*directory && chdir(directory))
        return error_usage("input 'working-directory': cannot enter '%s': %s; give a folder that "
                           "exists, from the root of the workspace",
                           directory, strerror(errno));
    return NULL;
}

struct error *action_inputs_parse(json_t *given, struct action_inputs *inputs)
{
    inputs->shell = "bash";
    inputs->history.is_on = true;
    inputs->record = record_default_options();
    inputs->reading.keep_timeline = true;
    inputs->reading.shows_quality = true;
    for (size_t i = 0; i < LENGTH_OF(input_specs); i++) {
        const struct option_spec *spec = &input_specs[i];
        char *value = input_text(json_object_get(given, spec->names));
        word_list_add(&inputs->texts, value);
        if (*value)
            TRY(error_context(spec->parse(spec, value, (char *)inputs + spec->offset), "input '%s'",
                              spec->names));
    }
    inputs->debuginfod = inputs->reading.debuginfod;
    inputs->reading.debuginfod = false;
    return NULL;
}

void action_inputs_deinit(struct action_inputs *inputs)
{
    record_options_deinit(&inputs->record);
    free(inputs->formats.items);
    word_list_deinit(&inputs->texts);
}
