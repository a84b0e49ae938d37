/* report/'s stage: makes the entry of each bundle of the run again, and merges the shards. When the
 * run is not our own, links lead to pictures and pages that are drawn here. */
#include "action/bundle.h"
#include "action/gate.h"
#include "action/history.h"
#include "base/file.h"
#include "files/output.h"
#include "github/artifacts.h"
#include "github/names.h"
#include "github/pulls.h"
#include "github/runner.h"
#include "profile/merge.h"
#include "results/stored.h"

#define TIME_ALLOWED (1200 * SECOND)

enum { MOST_BUNDLES = 512, LONGEST_COMMIT = 64 };

struct gathering {
    struct action *action;
    comment_entry_list entries;
    json_t *artifacts, *changed_lines, *labels;
    struct gallery gallery;
    struct profile merged;
    json_t *merged_sources;
};

static void gathering_deinit(struct gathering *gathering)
{
    json_decref(gathering->artifacts);
    json_decref(gathering->changed_lines);
    json_decref(gathering->labels);
    json_decref(gathering->merged_sources);
    gallery_deinit(&gathering->gallery);
    profile_deinit(&gathering->merged);
}

static struct error *redraw_difference(struct gathering *gathering, struct assessment *assessment)
{
    const char *path = action_path(gathering->action, "difference.svg");
    AUTO_BUFFER svg = {0};
    TRY(assessment_write_difference(assessment, path));
    TRY(file_read(path, LARGEST_PICTURE, &svg));
    assessment->entry.difference_figure = gallery_add(&gathering->gallery, &svg);
    return NULL;
}

static struct error *redraw(struct gathering *gathering, struct assessment *assessment)
{
    struct comment_entry *entry = &assessment->entry;
    struct gallery *gallery = &gathering->gallery;
    entry->graph = entry->page = entry->difference = entry->history_page = 0;
    TRY(assessment_add_figure(assessment, gallery));
    if (entry->row.is_compared)
        TRY(redraw_difference(gathering, assessment));
    if (!gallery_has_room_for_page(gallery))
        return NULL;
    AUTO_BUFFER page = {0};
    AUTO_BUFFER charts = {0};
    TRY(render_html(assessment_shown(assessment), &assessment->options.view, &assessment->picture,
                    &page));
    if (assessment->history_name)
        action_redraw_history(gathering->action, assessment, &charts);
    entry->page_figure = gallery_add_page(gallery, &page);
    entry->history_figure = gallery_add_page(gallery, &charts);
    return NULL;
}

static struct error *add_shard(struct gathering *gathering, const struct assessment *assessment)
{
    struct action_state *state = &gathering->action->state;
    const struct fact *status = &assessment->entry.ending.status;
    TRY(results_join(&gathering->merged, assessment_shown(assessment)));
    TRY(profile_merge(&gathering->merged, assessment_shown(assessment)));
    json_object_update(gathering->merged_sources, assessment->sources);
    state->commit = assessment->entry.commit;
    if (status->known)
        state->outcome.status =
            (struct fact){true, MAX(state->outcome.status.value, status->value)};
    state->head = 1;
    return NULL;
}

static struct error *add_entry(struct gathering *gathering, struct assessment *assessment)
{
    struct action *action = gathering->action;
    assessment->changed_lines = json_incref(gathering->changed_lines);
    TRY(assessment_describe(assessment, action->run.is_other_run ? &gathering->gallery : NULL));
    if (assessment->base.count)
        TRY(assessment_compare(assessment));
    action_look_for_label(action, &assessment->entry, gathering->labels);
    comment_entry_link(&assessment->entry, gathering->artifacts);
    if (action->run.is_other_run)
        TRY(redraw(gathering, assessment));
    arena_push(&action->texts, &gathering->entries, assessment->entry);
    return NULL;
}

static struct error *gather_bundle(struct gathering *gathering, const char *name, const char *key,
                                   uint64_t id)
{
    struct action *action = gathering->action;
    const char *commit = name + strlen(key) + 1;
    AUTO_BUFFER zip = {0};
    AUTO_ASSESSMENT assessment = {
        .arena = &action->texts,
        .entry.key = arena_text(&action->texts, key),
        .entry.commit =
            action_text(action, "%.*s", (int)MIN(strcspn(commit, "."), LONGEST_COMMIT), commit),
        .entry.run = action->run.own_id,
    };
    TRY(artifact_download(&action->api, id, &zip));
    TRY(bundle_read(action, &zip, &assessment));
    /* Another report's, whose shards are gathered themselves. */
    if (assessment.entry.absorbs)
        return NULL;
    if (action->inputs.merge && comment_entry_matches(&assessment.entry, action->inputs.merge))
        return add_shard(gathering, &assessment);
    return add_entry(gathering, &assessment);
}

static void gather_bundles(struct gathering *gathering)
{
    size_t count = 0;
    const char *name;
    json_t *id;
    json_object_foreach (gathering->artifacts, name, id) {
        AUTO_FREE char *key = key_of_bundle(name);
        if (key && ++count > MOST_BUNDLES) {
            runner_warning("the run has more than %d profiles; the rest are left out",
                           MOST_BUNDLES);
            return;
        }
        if (key)
            runner_warn_of(
                error_context(gather_bundle(gathering, name, key, (uint64_t)json_integer_value(id)),
                              "%s is left out", name));
    }
    if (!count)
        runner_notice("the run has no profiles; report/ must come after the jobs that upload them");
}

/* From here on it is like a recording, which the next stages draw and compare. */
static struct error *save_merged(struct gathering *gathering)
{
    struct action *action = gathering->action;
    if (!action->state.head) {
        if (action->inputs.merge)
            runner_warning("input 'merge': no profile of the run is called '%s'",
                           action->inputs.merge);
        return NULL;
    }
    /* Its paths are another machine's, so no file of this one may be opened for names. */
    array_for_each (location, &gathering->merged.locations)
        location->looked_up = true;
    action->state.sources = json_incref(gathering->merged_sources);
    return output_write(action_recording_path(action, "head", 1), &gathering->merged,
                        &action->inputs.reading.view, &action->inputs.picture);
}

struct error *action_gather(struct action *action)
{
    AUTO(gathering_deinit) struct gathering gathering = {action};
    gathering.artifacts = json_object();
    gathering.labels = json_object();
    gathering.changed_lines = json_object();
    gathering.merged_sources = json_object();
    profile_init(&gathering.merged);
    action->api.deadline = clock_now() + TIME_ALLOWED;
    struct error *error = artifacts_of_run(&action->api, action->run.id, gathering.artifacts);
    if (action->api.was_refused)
        error = error_remedy(error, "give the job the permission 'actions: read'");
    TRY(error_context(error, "cannot list the run's artifacts"));
    action_find_pulls(action);
    if (action_first_pull(action))
        error_destroy(
            pull_changed_lines(&action->api, action_first_pull(action), gathering.changed_lines));
    gather_bundles(&gathering);
    TRY(save_merged(&gathering));
    TRY(action_save(action));
    TRY(action_add_entries(action, &gathering.entries));
    TRY(action_offer_gallery(action, &gathering.gallery));
    return runner_set_output("gathered", "true");
}
