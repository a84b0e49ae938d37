/* The stage that says what the profile shows: it finds the pull request and the baseline, compares,
 * and completes the bundle. Whatever GitHub does not give is done without. */
#include "action/base.h"
#include "action/baseline.h"
#include "action/bundle.h"
#include "action/gate.h"
#include "action/history.h"
#include "base/file.h"
#include "base/log.h"
#include "compare/describe.h"
#include "github/checkout.h"
#include "github/comment.h"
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

static struct error *log_profile(const struct assessment *assessment)
{
    const struct profile *profile = assessment_shown(assessment);
    AUTO_CALL_TREE tree = {0};
    TRY(call_tree_init(&tree, profile, &assessment->options.view));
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

static void find_sources(struct action *action, struct assessment *assessment)
{
    const profile_parts *compared = &assessment->compared_head;
    assessment->sources =
        json_incref(action->state.sources) ?: checkout_sources(assessment_shown(assessment), 1);
    if (compared->count)
        json_object_update_new(assessment->sources,
                               checkout_sources(compared->items, compared->count));
    assessment->changed_lines = json_object();
    if (!action->inputs.compare || !action_first_pull(action) ||
        !json_object_size(assessment->sources) || action_job_count(action) > MOST_COMMENTING_JOBS)
        return;
    error_destroy(
        pull_changed_lines(&action->api, action_first_pull(action), assessment->changed_lines));
    checkout_find_lines(assessment->sources, assessment->changed_lines);
}

static void give_up_comparing(struct action *action, struct assessment *assessment, const char *why)
{
    assessment->entry.note = why;
    profile_parts_deinit(&assessment->base);
    if (action->inputs.gate.is_on)
        runner_warning("'fail-on-regression' has nothing to judge. %s", why);
    else
        log_note("%s", why);
}

static void do_without_baseline(struct action *action, struct assessment *assessment,
                                struct error *error)
{
    give_up_comparing(action, assessment, action_text(action, "No baseline: %s.", error->message));
    error_destroy(error);
}

/* Returns what the base is called, or null if there is none. */
static const char *find_base(struct action *action, struct assessment *assessment)
{
    if (outcome_is_failure(&action->state.outcome)) {
        assessment->entry.note = "A command that did not succeed is not compared.";
        return NULL;
    }
    if (action_leaves_baseline(action)) {
        runner_warn_of(action_offer_baseline(action));
        if (!action->inputs.baseline && !action_runs_base(action)) {
            assessment->entry.note = "Pull requests will be compared with this run.";
            return NULL;
        }
    }
    if (action->state.not_compared) {
        give_up_comparing(action, assessment, action->state.not_compared);
        return NULL;
    }
    const char *label = NULL;
    struct error *error = action_load_base(action, assessment, &label);
    if (!error)
        return label;
    do_without_baseline(action, assessment, error);
    return NULL;
}

static void log_comparison(const struct assessment *assessment)
{
    AUTO_BUFFER log = {0};
    comparison_write_table(&assessment->comparison, &log);
    if (assessment->entry.parts_note)
        buffer_printf(&log, "%s\n", assessment->entry.parts_note);
    runner_print(buffer_text(&log));
}

static struct error *offer_difference(struct action *action, const struct assessment *assessment)
{
    const char *path = action_artifact_path(action, DIFFERENCE_SUFFIX);
    TRY(assessment_write_difference(assessment, path));
    return action_offer_upload(action, "difference", path);
}

static void compare(struct action *action, struct assessment *assessment, const char *base_label)
{
    struct comment_entry *entry = &assessment->entry;
    bool has_other_inputs = baseline_has_other_inputs(action, assessment->base.items);
    struct error *error = assessment_compare(assessment);
    if (error) {
        do_without_baseline(action, assessment, error);
        return;
    }
    const struct comparison *comparison = &assessment->comparison;
    entry->note =
        comparison->pairing == PAIRING_NONE && assessment->base_runs > 1
            ? action_text(action, "Compared with %s (%zu runs).", base_label, assessment->base_runs)
            : action_text(action, "Compared with %s.", base_label);
    if (has_other_inputs) {
        entry->note =
            action_text(action,
                        "%s That baseline was recorded with other inputs; if it is another "
                        "job's, give each job a 'name' of its own.",
                        entry->note);
        runner_notice("%s", entry->note);
    }
    entry->pairing_choice = action->state.pairing_choice;
    entry->accept_label = action->inputs.accept_label;
    log_comparison(assessment);
    for (size_t i = comparison->notes.count - assessment->unjudged_limits;
         i < comparison->notes.count; i++)
        runner_warning("input 'fail-on-regression': %s", comparison->notes.items[i]);
    runner_warn_of(action_arm_gate(action, entry));
    runner_warn_of(offer_difference(action, assessment));
}

static struct error *add_preview(struct action *action, struct comment_entry *entry)
{
    const struct action_inputs *inputs = &action->inputs;
    if (!inputs->preview_branch || !action_first_pull(action) || action->run.is_from_fork)
        return NULL;
    AUTO_BUFFER svg = {0};
    AUTO_FREE char *url = NULL;
    TRY(file_read(action_artifact_path(action, GRAPH_SUFFIX), LARGEST_PICTURE, &svg));
    const struct preview preview = {inputs->preview_branch, entry->key, &svg,
                                    inputs->retention_days ?: USUAL_PREVIEW_DAYS};
    TRY(error_context(preview_publish(&action->api, &action->run, &preview, &url),
                      "input 'preview-branch': cannot add the picture to %s", preview.branch));
    entry->preview = arena_text(&action->texts, url);
    return NULL;
}

static struct error *start_assessment(struct action *action, struct assessment *assessment)
{
    const struct action_inputs *inputs = &action->inputs;
    const char *checkout = base_head_top(action);
    *assessment = (struct assessment){
        .arena = &action->texts,
        .entry.key = action->state.key,
        .entry.commit = action->state.commit,
        .entry.attempt = action->run.attempt,
        .entry.run = action->run.own_id,
        .entry.ending = action->state.outcome,
        .entry.absorbs = inputs->merge,
        .entry.quiet = !inputs->comment,
        .options.view = inputs->reading.view,
        .options.workload = inputs->workload,
        .options.checkouts = {action->state.base_checkout ?: checkout, checkout},
        .gate = inputs->gate,
        .picture = inputs->picture,
    };
    for (uint64_t number = 1; number <= action->state.head; number++)
        TRY(action_load(action, action_recording_path(action, "head", number),
                        runs_add(&assessment->head)));
    return NULL;
}

static const char *verdict_output(const struct action *action, const struct table_row *row)
{
    if (!action->inputs.compare)
        return "";
    return row->is_compared ? verdict_name(row->comparison.verdict) : "no-baseline";
}

static struct error *assess_profile(struct action *action, comment_entry_list *entries,
                                    struct gallery *gallery)
{
    AUTO_ASSESSMENT assessment = {0};
    TRY(start_assessment(action, &assessment));
    TRY(log_profile(&assessment));
    const char *base_label = action->inputs.compare ? find_base(action, &assessment) : NULL;
    find_sources(action, &assessment);
    TRY(assessment_describe(&assessment, gallery));
    if (base_label)
        compare(action, &assessment, base_label);
    TRY(runner_set_output("verdict", verdict_output(action, &assessment.entry.row)));
    runner_warn_of(add_preview(action, &assessment.entry));
    runner_warn_of(action_follow_history(action, &assessment));
    arena_push(&action->texts, entries, assessment.entry);
    return bundle_complete(action, &assessment);
}

struct error *action_assess(struct action *action)
{
    comment_entry_list entries = {0};
    AUTO(gallery_deinit) struct gallery gallery = {0};
    action_find_pulls(action);
    runner_warn_of(assess_profile(action, &entries, &gallery));
    TRY(action_save(action));
    TRY(action_add_entries(action, &entries));
    return action_offer_gallery(action, &gallery);
}
