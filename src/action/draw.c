/* The stages that write the graph and the bundle. They need no network, so nothing that goes wrong
 * later can lose the graph. */
#include <errno.h>
#include <sys/stat.h>

#include "action/folder.h"
#include "action/page.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/log.h"
#include "files/output.h"
#include "github/names.h"
#include "github/runner.h"
#include "profile/quality.h"
#include "profile/weighing.h"
#include "record/doctor.h"

static struct error *set_count_output(struct action *action, const char *name, uint64_t count)
{
    return runner_set_output(name, action_text(action, "%llu", (unsigned long long)count));
}

static struct error *write_bundle(struct action *action, const struct profile *profile)
{
    const struct action_inputs *inputs = &action->inputs;
    const char *bundle = action_artifact_path(action, BUNDLE_SUFFIX);
    if (mkdir(bundle, S_IRWXU))
        return error_system(errno, "cannot create %s", bundle);
    const char *path = action_bundled_path(action, ".flame");
    TRY(output_write(path, profile, &inputs->reading.view, &inputs->picture));
    TRY(runner_set_output("profile", path));
    array_for_each (suffix, &inputs->formats)
        if (strcmp(*suffix, PAGE_SUFFIX) != 0)
            runner_warn_of(output_write(action_bundled_path(action, *suffix), profile,
                                        &inputs->reading.view, &inputs->picture));
    TRY(action_offer_upload(action, "bundle", bundle));
    runner_warn_of(action_offer_page(action, profile));
    return NULL;
}

/* Only now can `sample-index` be known to be wrong, and that must not cost the graph. */
static struct error *load_recording(struct action *action, const char *path,
                                    struct profile *profile)
{
    struct view_options *view = &action->inputs.reading.view;
    struct error *error = action_load(action, path, profile);
    if (!error || !view->sample_index)
        return error;
    runner_warn_of(error_context(error, "input 'sample-index' is ignored"));
    view->sample_index = NULL;
    json_object_del(action->state.inputs, "sample-index");
    TRY(action_save(action));
    profile_deinit(profile);
    return action_load(action, path, profile);
}

/* Folded text does not say what it counts. */
static uint64_t count_samples(const struct profile *profile)
{
    struct fact samples = profile_quality(profile).samples;
    struct weighing weighing;
    if (samples.known || log_error(weighing_choose(profile, NULL, &weighing)) ||
        strcmp(weighing.unit, "samples") != 0)
        return samples.value;
    uint64_t total = profile->metrics.items[weighing.metric].total;
    for (uint32_t i = 0; i < weighing.decimals; i++)
        total /= 10;
    return total;
}

static void explain_empty_recording(const struct action *action)
{
    if (action->inputs.input || action_is_report(action) || action->state.outcome.cancelled ||
        action->state.is_unbuilt)
        return;
    AUTO_BUFFER report = {0};
    buffer_append_text(&report, "The recording is empty. This is what `flame doctor` finds:\n");
    doctor_examine(action->inputs.record.sampler.sudo, &report);
    runner_print(buffer_text(&report));
}

struct error *action_draw(struct action *action)
{
    const struct action_inputs *inputs = &action->inputs;
    folder_give_to_runner(action->state.base_folder);
    if (action->state.outcome.status.known)
        TRY(set_count_output(action, "exit-code", action->state.outcome.status.value));
    uint64_t last = action->state.head;
    if (!last) {
        explain_empty_recording(action);
        return NULL;
    }
    AUTO_PROFILE profile = {0};
    struct filter_matches matches = {0};
    action->inputs.reading.filter.matches = &matches;
    struct error *error =
        load_recording(action, action_recording_path(action, "head", last), &profile);
    action->inputs.reading.filter.matches = NULL;
    TRY(error);
    if (profile.rows.count)
        filter_warn_of_unmatched(&inputs->reading.filter, matches);
    TRY(set_count_output(action, "samples", count_samples(&profile)));
    if (!profile.rows.count && !profile.facts[FACT_FILTERED].value)
        explain_empty_recording(action);

    const char *graph = action_artifact_path(action, GRAPH_SUFFIX);
    TRY(output_write(graph, &profile, &inputs->reading.view, &inputs->picture));
    TRY(runner_set_output("svg", graph));
    TRY(action_offer_upload(action, "graph", graph));
    return write_bundle(action, &profile);
}

/* The upload may have failed by chance, or because another job has taken the name. The runner does
 * not say which, so the files get another key, and the name and the baseline stay as they are. */
struct error *action_rename(struct action *action)
{
    enum { TAG_MASK = 0xffffff };
    runner_warning(
        "the graph of '%s' could not be uploaded, so it is tried under another file name; if "
        "two jobs share that name, give each a 'name' of its own",
        action->state.name);
    uint64_t tag = hash_mix(clock_now(), (uint64_t)getpid()) & TAG_MASK;
    action->state.key = action_text(action, "%s~%06x", action->state.key, (unsigned)tag);
    TRY(action_save(action));
    return action_draw(action);
}
