/* The stage that says what the profile shows: it finds the pull request and the baseline, compares,
 * and completes the bundle. Whatever GitHub does not give is done without. */
#include "action/baseline.h"
#include "base/file.h"
#include "base/log.h"
#include "cli/output.h"
#include "compare/describe.h"
#include "github/checkout.h"
#include "github/comment.h"
#include "github/entry.h"
#include "github/names.h"
#include "github/preview.h"
#include "github/pulls.h"
#include "github/runner.h"
#include "profile/function_table.h"
#include "profile/quality.h"

enum { FUNCTIONS_IN_LOG = 5, USUAL_PREVIEW_DAYS = 30 };

static void add_advice(void *log, const char *advice)
{
    buffer_printf(log, "%s\n", advice);
}

static struct error *log_profile(const struct subject *subject)
{
    const struct profile *profile = subject_shown(subject);
    AUTO_CALL_TREE tree = {0};
    TRY(call_tree_init(&tree, profile, &subject->view));
    AUTO_FREE function_table top = function_table_of(&tree);
    double percent = 100 / (double)MAX(tree.calls.items[0].total, 1);
    AUTO_BUFFER log = {0};
    buffer_printf(&log, "%s: ", profile_text_fact(profile, FACT_NAME));
    quality_describe(profile, &log);
    buffer_append_text(&log, top.count ? "\n  self  total\n" : "\n");
    for (size_t i = 0; i < MIN(top.count, FUNCTIONS_IN_LOG); i++)
        buffer_printf(&log, "%5.1f%% %5.1f%%  %s\n", (double)top.items[i].flat * percent,
                      (double)top.items[i].cumulative * percent,
                      string_table_text(&tree.names, top.items[i].name));
    quality_advise(profile, add_advice, &log);
    runner_print(buffer_text(&log));
    return NULL;
}

static void find_source_code(struct action *action, struct subject *subject)
{
    subject->sources =
        json_incref(action->state.sources) ?: checkout_sources(subject_shown(subject));
    subject->changed_lines = json_object();
    if (!action->inputs.compare || !action_first_pull(action) ||
        !json_object_size(subject->sources) || action_job_count(action) > MOST_COMMENTING_JOBS)
        return;
    error_destroy(
        pull_changed_lines(&action->api, action_first_pull(action), subject->changed_lines));
    checkout_find_lines(subject->sources, subject->changed_lines);
}

static struct error *judge(struct action *action, struct subject *subject)
{
    AUTO_BUFFER headline = {0};
    comparison_headline(&subject->comparison, false, &headline);
    log_note("%s", buffer_text(&headline));
    if (gate_fails(&action->inputs.gate, &subject->comparison)) {
        action->state.regression = action_text(action, "%s", buffer_text(&headline));
        TRY(runner_set_output("regression", "true"));
    }
    const char *path = action_artifact_path(action, DIFFERENCE_SUFFIX);
    TRY(subject_write_difference(subject, path));
    return action_offer_upload(action, "difference", path);
}

static void set_unjudged(struct subject *subject, const char *verdict, const char *note)
{
    field_set_text(subject->entry, "verdict", verdict);
    field_set_text(subject->entry, "note", note);
    profile_parts_deinit(&subject->base);
}

static void compare(struct action *action, struct subject *subject)
{
    const struct action_inputs *inputs = &action->inputs;
    if (outcome_is_failure(&action->state.outcome)) {
        set_unjudged(subject, NO_BASELINE, "A command that did not succeed is not compared.");
        return;
    }
    if (action_leaves_baseline(action)) {
        runner_warn_of(action_offer_baseline(action));
        if (!inputs->baseline && !inputs->base_run) {
            set_unjudged(subject, NO_BASELINE, "Pull requests will be compared with this run.");
            return;
        }
    }
    struct error *error = action_load_baseline(action, subject) ?: subject_compare(subject);
    if (!error) {
        runner_warn_of(judge(action, subject));
        return;
    }
    const char *note = action_text(action, "No baseline: %s.", error->message);
    error_destroy(error);
    set_unjudged(subject, NO_BASELINE, note);
    if (inputs->gate.is_on)
        runner_warning("'fail-on-regression' has nothing to judge. %s", note);
    else
        log_note("%s", note);
}

static struct error *add_preview(struct action *action, json_t *entry)
{
    const struct action_inputs *inputs = &action->inputs;
    if (!inputs->preview_branch || !action_first_pull(action) || action->run.is_from_fork)
        return NULL;
    AUTO_BUFFER svg = {0};
    AUTO_FREE char *url = NULL;
    TRY(file_read(action_artifact_path(action, GRAPH_SUFFIX), LARGEST_PICTURE, &svg));
    const struct preview preview = {inputs->preview_branch, field_text(entry, "key"),
                                    buffer_text(&svg),
                                    inputs->retention_days ?: USUAL_PREVIEW_DAYS};
    struct error *error = preview_publish(&action->api, &action->run, &preview, &url);
    if (action->api.was_refused)
        error = error_remedy(error, "give the job the permission 'contents: write'");
    TRY(error_context(error, "input 'preview-branch': cannot add the picture to %s",
                      preview.branch));
    field_set_text(entry, "preview", url);
    return NULL;
}

static struct error *bundle_runs(struct action *action, const char *side, const profile_parts *runs,
                                 size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *path = action_text(action, "%s/%s-%zu.flame",
                                       action_artifact_path(action, BUNDLE_SUFFIX), side, i + 1);
        TRY(output_write(path, &runs->items[i], &action->inputs.reading.view,
                         &action->inputs.picture));
    }
    return NULL;
}

/* For gather.c, which follows it. */
static json_t *make_recipe(const struct action *action, const struct subject *subject)
{
    json_t *recipe = schema_write(&outcome_schema, &action->state.outcome);
    field_set_count(recipe, "head", subject->base.count ? subject->head.count - 1 : 0);
    field_set_count(recipe, "base", subject->base.count);
    field_set_count(recipe, "workload", subject->workload);
    field_set_count(recipe, "split_limit", subject->view.split_limit);
    field_set_flag(recipe, "split", subject->view.split);
    field_set_flag(recipe, "flamechart", subject->picture.flamechart);
    if (subject->view.sample_index)
        field_set_text(recipe, "sample_index", subject->view.sample_index);
    if (subject->picture.title)
        field_set_text(recipe, "title", subject->picture.title);
    json_object_set(recipe, "sources", subject->sources);
    return recipe;
}

static struct error *complete_bundle(struct action *action, const struct subject *subject)
{
    const char *bundle = action_artifact_path(action, BUNDLE_SUFFIX);
    json_auto_t *entry = json_copy(subject->entry);
    json_object_set_new(entry, "recipe", make_recipe(action, subject));
    TRY(bundle_runs(action, "head", &subject->head, field_count(entry, "recipe.head")));
    TRY(bundle_runs(action, "base", &subject->base, subject->base.count));
    return write_json(action_text(action, "%s/" ENTRY_FILE, bundle), entry);
}

static json_t *make_entry(const struct action *action)
{
    json_t *entry = json_object();
    field_set_text(entry, "key", action->state.key);
    field_set_text(entry, "commit", action->state.commit);
    field_set_count(entry, "attempt", action->run.attempt);
    field_set_count(entry, "run", action->run.own_id);
    if (action->inputs.merge)
        field_set_text(entry, "absorbs", action->inputs.merge);
    if (!action->inputs.comment)
        field_set_flag(entry, "quiet", true);
    return entry;
}

static struct error *load_subject(struct action *action, struct subject *subject)
{
    subject->view = action->inputs.reading.view;
    subject->picture = action->inputs.picture;
    subject->workload = action->inputs.workload;
    subject->entry = make_entry(action);
    subject_set_outcome(subject, &action->state.outcome);
    for (uint64_t number = 1; number <= action->state.head; number++)
        TRY(action_load(action, action_recording_path(action, "head", number),
                        runs_add(&subject->head)));
    return NULL;
}

static struct error *assess_profile(struct action *action, json_t *entries, struct gallery *gallery)
{
    AUTO_SUBJECT subject = {0};
    TRY(load_subject(action, &subject));
    TRY(log_profile(&subject));
    find_source_code(action, &subject);
    TRY(subject_describe(&subject, &action->run, gallery));
    if (action->inputs.compare)
        compare(action, &subject);
    TRY(runner_set_output("verdict", field_text(subject.entry, "verdict")));
    runner_warn_of(add_preview(action, subject.entry));
    json_object_set(entries, field_text(subject.entry, "key"), subject.entry);
    return complete_bundle(action, &subject);
}

struct error *action_assess(struct action *action)
{
    json_auto_t *entries = json_object();
    AUTO(gallery_deinit) struct gallery gallery = {0};
    action_find_pulls(action);
    runner_warn_of(assess_profile(action, entries, &gallery));
    TRY(action_save(action));
    TRY(action_add_entries(action, entries));
    return action_offer_gallery(action, &gallery);
}
