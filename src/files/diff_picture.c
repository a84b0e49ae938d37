#include "files/diff_picture.h"

#include <math.h>

#include "compare/describe.h"
#include "files/output.h"

#define LEAST_NAMED_SCALING 0.0005

/* How the counts and changes that are shown relate to what was recorded; may be empty. */
static void describe_scaling(const struct comparison *comparison, double base_scale,
                             struct buffer *out)
{
    if (comparison->base_runs > 1 || comparison->head_runs > 1)
        buffer_append_text(out, "counts are each side's mean");
    if (fabs(base_scale - 1) >= LEAST_NAMED_SCALING)
        buffer_printf(out, "%schanges are against the base × %.3f, which evens out %s",
                      out->size ? "; " : "", base_scale,
                      comparison->timed ? "the totals"
                                        : "the machine's speed and the sampling rate");
}

static struct error *write_picture(const char *path, struct runs base, struct runs head,
                                   const struct view_options *view,
                                   const struct comparison *comparison,
                                   const struct render_options *picture)
{
    AUTO_PROFILE profile;
    profile_init(&profile);
    struct findings findings = {.tested = true};
    const struct differential_options as_recorded = {.comparison = comparison,
                                                     &findings.base_scale};
    TRY(differential_profile(base, head, view, &as_recorded, &profile));
    AUTO_ARRAY(const char *) changed = {0};
    array_for_each (function, &comparison->functions) {
        if (function->blamed || verdict_is_change(function->inclusive.verdict))
            array_push(&changed, function->name);
        findings.blamed_count += function->blamed;
    }
    AUTO_BUFFER scaling = {0};
    describe_scaling(comparison, findings.base_scale, &scaling);
    findings.scaling = scaling.size ? buffer_text(&scaling) : NULL;
    findings.changed_names = changed.items;
    findings.changed_count = changed.count;
    array_for_each (note, &comparison->notes)
        profile_add_note(&profile, *note);
    AUTO_BUFFER headline = {0};
    comparison_headline(comparison, false, &headline);

    struct render_options options = *picture;
    options.subtitle = options.subtitle ?: buffer_text(&headline);
    options.findings = findings;
    AUTO_LISTING source = {0};
    if (options.wants_source && output_format_of(path) == OUTPUT_HTML) {
        TRY(output_list_source(&head.items[head.count - 1], view, picture, &source));
        options.source = &source;
    }
    return output_write(path, &profile, &(struct view_options){0}, &options);
}

struct error *diff_write_picture(const char *path, struct runs base, struct runs head,
                                 const struct view_options *view,
                                 const struct comparison *comparison,
                                 const struct render_options *picture)
{
    if (!comparison->memory_causes.count || verdict_is_change(comparison->verdict))
        return write_picture(path, base, head, view, comparison, picture);
    /* Time has nothing to show. */
    struct compare_options of_memory = {*view};
    of_memory.view.sample_index = comparison->memory_causes.items[0].sample_type;
    AUTO_COMPARISON shown = {0};
    TRY(compare_evidence(&(struct evidence){{base, head}}, &of_memory, &shown));
    struct render_options options = *picture;
    AUTO_BUFFER subtitle = {0};
    buffer_printf(&subtitle, "%s. ", of_memory.view.sample_index);
    comparison_headline(&shown, false, &subtitle);
    options.subtitle = options.subtitle ?: buffer_text(&subtitle);
    return write_picture(path, base, head, &of_memory.view, &shown, &options);
}
