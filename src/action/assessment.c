#include "action/assessment.h"

#include "files/diff_picture.h"
#include "files/own_parts.h"
#include "github/row_making.h"

void assessment_deinit(struct assessment *assessment)
{
    profile_parts_deinit(&assessment->head);
    profile_parts_deinit(&assessment->compared_head);
    profile_parts_deinit(&assessment->base);
    split_evidence_deinit(&assessment->split);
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
    AUTO_PROFILE_PARTS parts = profile_split_into_own_parts(shown, &view);
    array_for_each (part, &parts) {
        if (part_is_negligible(part, shown))
            continue;
        const char *name = arena_text(arena, profile_text_fact(part, FACT_NAME));
        profile_set_text_fact(part, FACT_NAME, part_short_name(name));
        struct table_row row = {.figure = entry->parts.count + 1};
        TRY(row_describe(&row, part, &view, &code, arena));
        /* A part's time runs from its first sample to its last, also where others ran between. */
        row.wall_time.known = false;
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

static struct error *judge_part(void *context, const struct compared_part *part)
{
    struct assessment *assessment = context;
    struct table_row *row = &assessment->entry.parts.items[part->index];
    row->is_new = part->is_new;
    if (part->comparison)
        judge(assessment, part->comparison, part->runs[HEAD], row);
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
    const struct evidence evidence = {{runs_of(&assessment->base), runs_of(head)},
                                      timings,
                                      assessment->has_older_baselines ? assessment->base.count - 1
                                                                      : 0};
    if (!assessment->options.view.split)
        return compare_whole(assessment, &evidence);

    struct split_evidence *split = &assessment->split;
    split_evidence_init(split, &evidence, assessment->options.checkouts, false);
    assessment->entry.parts_note = arena_text(assessment->arena, split->note);
    TRY(compare_whole(assessment, &split->whole));
    const struct compare_options options = plain_options(assessment);
    return parts_compare(split, &options, &assessment->comparison, &assessment->part_names,
                         judge_part, assessment);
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
