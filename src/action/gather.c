/* report/'s stage: makes the entry of each bundle of the run again, and merges the shards.
 *
 * A fork's run can upload anything. So a bundle gives only profiles, numbers and plain text; sizes
 * and counts are bounded; members are read into memory, never unpacked; and when the run is not our
 * own, links lead to pictures that are drawn here. */
#include "action/subject.h"
#include "base/file.h"
#include "cli/output.h"
#include "github/artifacts.h"
#include "github/entry.h"
#include "github/names.h"
#include "github/pulls.h"
#include "github/runner.h"
#include "profile/merge.h"
#include "stream/reader.h"

#define TIME_ALLOWED (1200 * SECOND)

enum { MOST_BUNDLES = 512, MOST_PARTS = 100, LONGEST_TEXT = 300, LONGEST_COMMIT = 64 };
enum { LARGEST_PROFILES = 64 << 20 };

struct gathering {
    struct action *action;
    json_t *artifacts, *entries, *changed_lines;
    struct gallery gallery;
    struct profile merged;
    json_t *merged_sources;
};

struct bundle {
    const char *key, *commit;
    struct buffer zip;
    json_t *claims; /* its entry file */
    size_t room;    /* for more profiles, in bytes */
};

static void gathering_deinit(struct gathering *gathering)
{
    json_decref(gathering->artifacts);
    json_decref(gathering->entries);
    json_decref(gathering->changed_lines);
    json_decref(gathering->merged_sources);
    gallery_deinit(&gathering->gallery);
    profile_deinit(&gathering->merged);
}

static void bundle_deinit(struct bundle *bundle)
{
    buffer_deinit(&bundle->zip);
    json_decref(bundle->claims);
}

static const char *claimed_text(struct action *action, const struct bundle *bundle,
                                const char *path)
{
    const char *text = json_string_value(field(bundle->claims, path));
    return text ? action_text(action, "%.*s", LONGEST_TEXT, text) : NULL;
}

static struct error *read_profile(struct bundle *bundle, const char *suffix, profile_parts *runs)
{
    AUTO_BUFFER file = {0};
    TRY(zip_read(&bundle->zip, suffix, bundle->room, &file));
    bundle->room -= file.size;
    struct profile *profile = runs_add(runs);
    profile_init(profile);
    return stream_decode(file.data, file.size, "its profile", profile);
}

static struct error *read_runs(struct action *action, struct bundle *bundle, const char *side,
                               profile_parts *runs)
{
    uint64_t count = field_count(field(bundle->claims, "recipe"), side);
    for (unsigned number = 1; number <= MIN(count, MOST_REPEATS); number++)
        TRY(read_profile(bundle, action_text(action, "%s-%u.flame", side, number), runs));
    return NULL;
}

static struct error *follow_recipe(struct action *action, struct bundle *bundle,
                                   struct subject *subject)
{
    const json_t *recipe = field(bundle->claims, "recipe");
    subject->view.sample_index = claimed_text(action, bundle, "recipe.sample_index");
    subject->view.split = field_flag(recipe, "split") ? SPLIT_BY_COMMAND : SPLIT_NONE;
    subject->view.split_limit = MIN(field_count(recipe, "split_limit"), MOST_PARTS);
    subject->picture.title = claimed_text(action, bundle, "recipe.title");
    subject->picture.flamechart = field_flag(recipe, "flamechart");
    subject->workload = MIN(field_count(recipe, "workload"), WORKLOAD_TIMED);
    subject->sources = json_incref(field(recipe, "sources"));

    subject->entry = json_object();
    field_set_text(subject->entry, "key", bundle->key);
    field_set_text(subject->entry, "commit", bundle->commit);
    field_set_text(subject->entry, "note", claimed_text(action, bundle, "note") ?: "");
    field_set_count(subject->entry, "attempt",
                    MIN(field_count(bundle->claims, "attempt"), action->run.attempt));
    field_set_count(subject->entry, "run", action->run.own_id);
    struct outcome outcome = {0};
    schema_read(&outcome_schema, recipe, &action->texts, &outcome);
    subject_set_outcome(subject, &outcome);

    TRY(read_runs(action, bundle, "base", &subject->base));
    TRY(read_runs(action, bundle, "head", &subject->head));
    TRY(read_profile(bundle, action_text(action, ".%s.flame", bundle->commit), &subject->head));
    profile_set_text_fact(&subject->head.items[subject->head.count - 1], FACT_NAME,
                          claimed_text(action, bundle, "name") ?: bundle->key);
    return NULL;
}

static struct error *redraw(struct gathering *gathering, struct subject *subject)
{
    TRY(subject_add_figure(subject, subject_shown(subject), subject->entry, &gathering->gallery));
    if (!subject->base.count)
        return NULL;
    const char *path = action_path(gathering->action, "difference.svg");
    AUTO_BUFFER svg = {0};
    TRY(subject_write_difference(subject, path));
    TRY(file_read(path, LARGEST_PICTURE, &svg));
    field_set_count(subject->entry, "difference_figure", gallery_add(&gathering->gallery, &svg));
    return NULL;
}

static struct error *add_shard(struct gathering *gathering, struct subject *subject)
{
    struct action_state *state = &gathering->action->state;
    TRY(profile_merge(&gathering->merged, subject_shown(subject)));
    json_object_update(gathering->merged_sources, subject->sources);
    state->commit = action_text(gathering->action, "%s", field_text(subject->entry, "commit"));
    if (field(subject->entry, "status"))
        state->outcome.status = (struct fact){
            .known = true,
            .value = MAX(state->outcome.status.value, field_count(subject->entry, "status"))};
    state->head = 1;
    return NULL;
}

static struct error *add_entry(struct gathering *gathering, struct subject *subject)
{
    const struct run *run = &gathering->action->run;
    subject->changed_lines = json_incref(gathering->changed_lines);
    TRY(subject_describe(subject, run, run->is_other_run ? &gathering->gallery : NULL));
    if (subject->base.count)
        TRY(subject_compare(subject));
    entry_link(subject->entry, gathering->artifacts);
    if (run->is_other_run) {
        json_object_del(subject->entry, "graph");
        json_object_del(subject->entry, "difference");
        TRY(redraw(gathering, subject));
    }
    json_object_set(gathering->entries, field_text(subject->entry, "key"), subject->entry);
    return NULL;
}

static struct error *gather_bundle(struct gathering *gathering, const char *name, const char *key,
                                   uint64_t id)
{
    struct action *action = gathering->action;
    const char *commit = name + strlen(key) + 1;
    AUTO(bundle_deinit) struct bundle bundle = {key, .room = LARGEST_PROFILES};
    bundle.commit =
        action_text(action, "%.*s", (int)MIN(strcspn(commit, "."), LONGEST_COMMIT), commit);
    AUTO_BUFFER text = {0};
    AUTO_SUBJECT subject = {0};
    TRY(artifact_download(&action->api, id, &bundle.zip));
    TRY(zip_read(&bundle.zip, ENTRY_FILE, LARGEST_ENTRY_FILE, &text));
    TRY(parse_json(&text, "its " ENTRY_FILE, &bundle.claims));
    /* Another report's, whose shards are gathered themselves. */
    if (field(bundle.claims, "absorbs"))
        return NULL;
    TRY(follow_recipe(action, &bundle, &subject));
    field_set_text(subject.entry, "name", profile_text_fact(subject_shown(&subject), FACT_NAME));
    if (action->inputs.merge && entry_matches(subject.entry, action->inputs.merge))
        return add_shard(gathering, &subject);
    return add_entry(gathering, &subject);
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
    gathering.entries = json_object();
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
    TRY(action_add_entries(action, gathering.entries));
    return action_offer_gallery(action, &gathering.gallery);
}
