#include "action/assessment.h"

#include "action/part_verdict.h"
#include "action/parts.h"
#include "base/markdown.h"
#include "files/diff_picture.h"
#include "github/row_making.h"

void assessment_deinit(struct assessment *assessment)
{
    profile_parts_deinit(&assessment->head);
    profile_parts_deinit(&assessment->compared_head);
    profile_parts_deinit(&assessment->base);
    profile_parts_deinit(&assessment->shared[BASE]);
    profile_parts_deinit(&assessment->shared[HEAD]);
    timings_deinit(&assessment->timings);
    json_decref(assessment->sources);
    json_decref(assessment->changed_lines);
    comparison_deinit(&assessment->comparison);
}

struct profile *runs_add(profile_parts *runs)
{
    array_push(runs, {0});
    return &runs->items[runs->count - 1];
}

static struct runs runs_of(const profile_parts *profiles)
{
    return (struct runs){profiles->items, profiles->count};
}

/* Without a root frame for each part. */
static struct compare_options plain_options(const struct assessment *assessment)
{
    struct compare_options options = assessment->options;
    options.view.split = SPLIT_NONE;
    options.in_action = true;
    return options;
}

static struct source_code source_code_of(const struct assessment *assessment)
{
    return (struct source_code){assessment->sources, assessment->changed_lines};
}

static struct error *add_figure(const struct profile *profile, const struct view_options *view,
                                const struct render_options *picture, struct gallery *gallery,
                                uint64_t *figure)
{
    AUTO_BUFFER svg = {0};
    TRY(render_svg(profile, view, picture, &svg));
    *figure = gallery_add(gallery, &svg);
    return NULL;
}

struct error *assessment_add_figure(struct assessment *assessment, struct gallery *gallery)
{
    return add_figure(assessment_shown(assessment), &assessment->options.view, &assessment->picture,
                      gallery, &assessment->entry.row.figure);
}

/* Such as the shell that started the tests. */
static bool is_negligible(const struct profile *part, const struct profile *whole)
{
    enum { LEAST_PART_IN = 200, FEWEST_SAMPLES = 10, SMALL_PART_IN = 10 };
    array_for_each (all, &whole->metrics) {
        const struct metric *own = &part->metrics.items[all - whole->metrics.items];
        bool has_few = own->count_is_known && own->count < FEWEST_SAMPLES;
        if (own->total > all->total / (has_few ? SMALL_PART_IN : LEAST_PART_IN))
            return false;
    }
    return true;
}

/* Test runners give a program's whole path, and it is the arguments that tell tests apart. */
static const char *short_name(const char *name)
{
    if (*name == '/' && strchr(name, ' '))
        return (char *)memrchr(name, '/', strcspn(name, " ")) + 1;
    return name;
}

struct error *assessment_describe(struct assessment *assessment, struct gallery *gallery)
{
    struct comment_entry *entry = &assessment->entry;
    struct arena *arena = assessment->arena;
    const struct profile *shown = assessment_shown(assessment);
    const struct source_code code = source_code_of(assessment);
    const struct view_options view = plain_options(assessment).view;
    TRY(row_describe(&entry->row, shown, &view, &code, arena));
    if (!assessment->options.view.split)
        return NULL;

    struct render_options picture = assessment->picture;
    picture.title = NULL;
    AUTO_PROFILE_PARTS parts = profile_split(shown, view.split_limit);
    array_for_each (part, &parts) {
        if (is_negligible(part, shown))
            continue;
        const char *name = arena_text(arena, profile_text_fact(part, FACT_NAME));
        profile_set_text_fact(part, FACT_NAME, short_name(name));
        struct table_row row = {.figure = entry->parts.count + 1};
        TRY(row_describe(&row, part, &view, &code, arena));
        if (gallery)
            TRY(add_figure(part, &view, &picture, gallery, &row.figure));
        arena_push(arena, &entry->parts, row);
        arena_push(arena, &assessment->part_names, name);
    }
    return NULL;
}

static void judge(const struct assessment *assessment, const struct comparison *comparison,
                  struct runs head, struct table_row *row)
{
    const struct source_code code = source_code_of(assessment);
    row_set_comparison(row, comparison, head, &code, assessment->arena);
    if (!gate_fails(&assessment->gate, comparison))
        return;
    AUTO_BUFFER failure = {0};
    gate_describe_failure(&assessment->gate, comparison, &failure);
    row->past_limit = arena_text(assessment->arena, buffer_text(&failure));
}

static struct evidence evidence_of(const struct assessment *assessment, struct runs base,
                                   struct runs head, const struct timings *timings)
{
    return (struct evidence){
        {base, head}, timings, assessment->has_older_baselines ? base.count - 1 : 0};
}

static struct error *compare_whole(struct assessment *assessment, const struct evidence *evidence)
{
    const struct compare_options options = plain_options(assessment);
    TRY(compare_evidence(evidence, &options, &assessment->comparison));
    assessment->compared[BASE] = evidence_current_base(evidence);
    assessment->compared[HEAD] = evidence->profiles[HEAD];
    assessment->base_runs = evidence->profiles[BASE].count;
    size_t notes = assessment->comparison.notes.count;
    gate_note_unjudged(&assessment->gate, &assessment->comparison);
    assessment->unjudged_limits = assessment->comparison.notes.count - notes;
    judge(assessment, &assessment->comparison, evidence->profiles[HEAD], &assessment->entry.row);
    return NULL;
}

static void list_parts(const struct part_matching *matching, enum side side, const char *what,
                       struct buffer *out)
{
    enum { MOST_NAMED = 3, LONGEST_NAME = 40 };
    size_t count = matching->only_in[side].count;
    for (size_t i = 0; i < MIN(count, MOST_NAMED); i++) {
        buffer_printf(out, "%s'", i ? ", " : what);
        markdown_verbatim(out, short_name(matching->only_in[side].items[i]), LONGEST_NAME);
        buffer_append_byte(out, '\'');
    }
    if (count > MOST_NAMED)
        buffer_printf(out, " and %zu more", count - MOST_NAMED);
    buffer_append_text(out, count ? "." : "");
}

static void note_unshared_parts(struct assessment *assessment, const struct part_matching *matching)
{
    AUTO_BUFFER note = {0};
    buffer_append_text(&note, "Only the parts that both sides have are compared.");
    list_parts(matching, HEAD, " New: ", &note);
    list_parts(matching, BASE, " Gone: ", &note);
    assessment->entry.parts_note = arena_text(assessment->arena, buffer_text(&note));
}

/* Finds nothing where the runs were paired, since the machine's speed is known then. */
static struct error *compare_among_parts(const struct assessment *assessment,
                                         const struct part_matching *matching,
                                         struct comparison *comparison)
{
    if (assessment->comparison.pairing || assessment->comparison.timed ||
        !matching->has_shared_part)
        return NULL;
    AUTO(part_runs_deinit) struct part_runs flat = {0};
    parts_as_functions(matching, flat.runs);
    const struct evidence evidence =
        evidence_of(assessment, runs_of(&flat.runs[BASE]), runs_of(&flat.runs[HEAD]), NULL);
    const struct compare_options options = plain_options(assessment);
    return compare_evidence(&evidence, &options, comparison);
}

static struct error *compare_part(struct assessment *assessment, const struct part_runs *part,
                                  const struct timings *timings,
                                  const struct comparison *among_parts, struct table_row *row)
{
    const struct evidence evidence =
        evidence_of(assessment, runs_of(&part->runs[BASE]), runs_of(&part->runs[HEAD]), timings);
    const struct compare_options options = plain_options(assessment);
    AUTO_COMPARISON comparison = {0};
    TRY(compare_evidence(&evidence, &options, &comparison));
    /* The whole has told them. */
    comparison.notes.count = 0;
    part_verdict_widen(&comparison, part->runs[HEAD].items, assessment->part_names.count);
    array_for_each (function, &among_parts->functions)
        if (!strcmp(function->name, part->function.text))
            part_verdict_from_others(&comparison, function);
    judge(assessment, &comparison, evidence.profiles[HEAD], row);
    return NULL;
}

static struct error *compare_parts(struct assessment *assessment, struct part_matching *matching,
                                   const struct timings *timings)
{
    AUTO_COMPARISON among_parts = {0};
    TRY(compare_among_parts(assessment, matching, &among_parts));
    for (size_t i = 0; i < assessment->part_names.count; i++) {
        struct table_row *row = &assessment->entry.parts.items[i];
        AUTO(part_runs_deinit)
        struct part_runs part =
            parts_select(matching, assessment->part_names.items, assessment->part_names.count, i);
        row->is_new = part.is_new;
        if (part.runs[BASE].count)
            TRY(compare_part(assessment, &part, timings, &among_parts, row));
    }
    return NULL;
}

static bool was_run_in_pairs(const struct timings *timings)
{
    return timings->together.count || timings->turns.count || timings->sampled;
}

struct error *assessment_compare(struct assessment *assessment)
{
    const profile_parts *head =
        assessment->compared_head.count ? &assessment->compared_head : &assessment->head;
    const struct timings *timings =
        was_run_in_pairs(&assessment->timings) ? &assessment->timings : NULL;
    struct evidence evidence =
        evidence_of(assessment, runs_of(&assessment->base), runs_of(head), timings);
    if (!assessment->options.view.split)
        return compare_whole(assessment, &evidence);

    /* What was timed is the whole command. Each side's run alone makes one pair in turns. */
    const struct timings untimed = {.sampled = assessment->timings.sampled ?: PAIRING_TURNS};
    const struct timings *of_parts = timings ? &untimed : NULL;
    AUTO(part_matching_deinit) struct part_matching matching;
    part_matching_init(&matching, &evidence, assessment->options.checkouts);
    evidence = evidence_of(assessment, matching.runs[BASE], matching.runs[HEAD], timings);
    if (matching.only_in[BASE].count || matching.only_in[HEAD].count) {
        parts_select_shared(&matching, assessment->shared);
        evidence = evidence_of(assessment, runs_of(&assessment->shared[BASE]),
                               runs_of(&assessment->shared[HEAD]), of_parts);
        note_unshared_parts(assessment, &matching);
    }
    TRY(compare_whole(assessment, &evidence));
    return compare_parts(assessment, &matching, of_parts);
}

struct error *assessment_write_difference(const struct assessment *assessment, const char *path)
{
    const struct view_options view = plain_options(assessment).view;
    const struct runs *runs = assessment->compared;
    struct render_options picture = assessment->picture;
    picture.title = picture.title ?: assessment->entry.row.name;
    picture.flamechart = false;
    return diff_write_picture(path, runs[BASE], runs[HEAD], &view, &assessment->comparison,
                              &picture);
}
