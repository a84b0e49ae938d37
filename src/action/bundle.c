#include "action/bundle.h"

#include "files/output.h"
#include "github/artifacts.h"
#include "github/names.h"
#include "stream/reader.h"

enum { MOST_PARTS = 100, LONGEST_TEXT = 500, LARGEST_PROFILES = 64 << 20 };

struct recipe {
    uint64_t head; /* without the one that is shown */
    uint64_t compared_head, base;
    struct outcome ending;
    uint64_t workload, split_limit;
    bool has_older_baselines, split, flamechart;
    const char *sample_index, *title, *history_name;
    const char *limits; /* as gate_parse() takes them */
    const char *base_checkout, *head_checkout;
    json_t *sources, *timings;
};

static const struct member recipe_members[] = {
    MEMBER(struct recipe, head),
    MEMBER(struct recipe, compared_head),
    MEMBER(struct recipe, base),
    FLAT_MEMBER(struct recipe, ending, outcome_schema),
    MEMBER(struct recipe, workload),
    MEMBER(struct recipe, split_limit),
    MEMBER(struct recipe, has_older_baselines),
    MEMBER(struct recipe, split),
    MEMBER(struct recipe, flamechart),
    MEMBER(struct recipe, sample_index),
    MEMBER(struct recipe, title),
    MEMBER(struct recipe, history_name),
    MEMBER(struct recipe, limits),
    MEMBER(struct recipe, base_checkout),
    MEMBER(struct recipe, head_checkout),
    MEMBER(struct recipe, sources),
    MEMBER(struct recipe, timings),
};
static const struct schema recipe_schema = SCHEMA(struct recipe, recipe_members);

/* All that is read of ENTRY_FILE. */
struct claims {
    struct recipe recipe;
    uint64_t attempt;
    const char *name, *note, *pairing_choice, *accept_label, *absorbs, *history_note, *step_commit;
};

static const struct member claims_members[] = {
    STRUCT_MEMBER(struct claims, recipe, recipe_schema),
    MEMBER(struct claims, attempt),
    MEMBER(struct claims, name),
    MEMBER(struct claims, note),
    MEMBER(struct claims, pairing_choice),
    MEMBER(struct claims, accept_label),
    MEMBER(struct claims, absorbs),
    MEMBER(struct claims, history_note),
    MEMBER(struct claims, step_commit),
};
static const struct schema claims_schema = SCHEMA(struct claims, claims_members);

static struct error *write_runs(struct action *action, const char *side, const profile_parts *runs,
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

struct error *bundle_complete(struct action *action, const struct assessment *assessment)
{
    const struct compare_options *options = &assessment->options;
    struct recipe recipe = {
        .ending = assessment->entry.ending,
        .workload = options->workload,
        .split_limit = options->view.split_limit,
        .split = options->view.split,
        .flamechart = assessment->picture.flamechart,
        .sample_index = options->view.sample_index,
        .title = assessment->picture.title,
        .history_name = assessment->history_name,
        .sources = assessment->sources,
    };
    if (assessment->entry.row.is_compared) {
        recipe.base = assessment->base.count;
        recipe.compared_head = assessment->compared_head.count;
        recipe.head = recipe.compared_head ? 0 : assessment->head.count - 1;
        recipe.has_older_baselines = assessment->has_older_baselines;
        recipe.timings = action->state.timings;
        recipe.base_checkout = options->checkouts[BASE];
        recipe.head_checkout = options->checkouts[HEAD];
        if (assessment->gate.is_on)
            recipe.limits = json_field_text(action->state.inputs, "fail-on-regression");
    }
    TRY(write_runs(action, "base", &assessment->base, recipe.base));
    TRY(write_runs(action, "head", &assessment->head, recipe.head));
    TRY(write_runs(action, "compared-head", &assessment->compared_head, recipe.compared_head));
    json_auto_t *stored = schema_write(&comment_entry_schema, &assessment->entry);
    json_object_set_new(stored, "recipe", schema_write(&recipe_schema, &recipe));
    return write_json(
        action_text(action, "%s/" ENTRY_FILE, action_artifact_path(action, BUNDLE_SUFFIX)), stored);
}

struct reader {
    struct action *action;
    const struct buffer *zip;
    size_t room; /* for more profiles, in bytes */
};

static struct error *read_profile(struct reader *reader, const char *suffix, profile_parts *runs)
{
    AUTO_BUFFER file = {0};
    TRY(zip_read(reader->zip, suffix, reader->room, &file));
    reader->room -= file.size;
    struct profile *profile = runs_add(runs);
    profile_init(profile);
    return stream_decode(file.data, file.size, "its profile", profile);
}

static struct error *read_runs(struct reader *reader, const char *side, uint64_t count,
                               profile_parts *runs)
{
    for (unsigned number = 1; number <= MIN(count, MOST_REPEATS); number++)
        TRY(read_profile(reader, action_text(reader->action, "%s-%u.flame", side, number), runs));
    return NULL;
}

static const char *bounded(struct action *action, const char *text)
{
    return text ? action_text(action, "%.*s", LONGEST_TEXT, text) : NULL;
}

static struct error *follow_recipe(struct action *action, const struct recipe *recipe,
                                   struct assessment *assessment)
{
    assessment->options = (struct compare_options){
        .view.sample_index = bounded(action, recipe->sample_index),
        .view.split = recipe->split ? SPLIT_BY_COMMAND : SPLIT_NONE,
        .view.split_limit = MIN(recipe->split_limit, MOST_PARTS),
        .workload = MIN(recipe->workload, WORKLOAD_TIMED),
        .checkouts = {bounded(action, recipe->base_checkout),
                      bounded(action, recipe->head_checkout)},
    };
    assessment->picture.title = bounded(action, recipe->title);
    assessment->history_name = bounded(action, recipe->history_name);
    assessment->picture.flamechart = recipe->flamechart;
    assessment->has_older_baselines = recipe->has_older_baselines;
    assessment->sources = json_incref(recipe->sources);
    assessment->entry.ending = recipe->ending;
    if (recipe->limits)
        TRY(error_context(gate_parse(bounded(action, recipe->limits), &assessment->gate),
                          "its limits"));
    if (recipe->timings)
        TRY(error_context(timings_from_json(recipe->timings, &assessment->timings), "its timings"));
    return NULL;
}

static void claims_deinit(struct claims *claims)
{
    schema_release(&claims_schema, claims);
}

struct error *bundle_read(struct action *action, const struct buffer *zip,
                          struct assessment *assessment)
{
    struct comment_entry *entry = &assessment->entry;
    AUTO_BUFFER text = {0};
    json_auto_t *stored = NULL;
    TRY(zip_read(zip, ENTRY_FILE, LARGEST_ENTRY_FILE, &text));
    TRY(parse_json(&text, "its " ENTRY_FILE, &stored));
    AUTO(arena_deinit) struct arena unbounded = {0};
    AUTO(claims_deinit) struct claims claims = {0};
    schema_read(&claims_schema, stored, &unbounded, &claims);
    entry->absorbs = bounded(action, claims.absorbs);
    if (entry->absorbs)
        return NULL;
    entry->row.name = bounded(action, claims.name) ?: entry->key;
    entry->note = bounded(action, claims.note);
    entry->pairing_choice = bounded(action, claims.pairing_choice);
    entry->history_note = bounded(action, claims.history_note);
    entry->step_commit = bounded(action, claims.step_commit);
    entry->accept_label = bounded(action, claims.accept_label);
    entry->attempt = MIN(claims.attempt, action->run.attempt);
    TRY(follow_recipe(action, &claims.recipe, assessment));

    struct reader reader = {action, zip, LARGEST_PROFILES};
    profile_parts *head = &assessment->head;
    TRY(read_runs(&reader, "base", claims.recipe.base, &assessment->base));
    TRY(read_runs(&reader, "compared-head", claims.recipe.compared_head,
                  &assessment->compared_head));
    TRY(read_runs(&reader, "head", claims.recipe.head, head));
    TRY(read_profile(&reader, action_text(action, ".%s.flame", entry->commit), head));
    profile_set_text_fact(&head->items[head->count - 1], FACT_NAME, entry->row.name);
    return NULL;
}
