#include "files/diff_picture.h"

#include "compare/describe.h"
#include "files/output.h"

static struct error *write_picture(const char *path, struct runs base, struct runs head,
                                   const struct view_options *view,
                                   const struct comparison *comparison,
                                   const struct render_options *picture)
{
    AUTO_PROFILE profile;
    profile_init(&profile);
    TRY(differential_profile(base, head, view,
                             &(struct differential_options){.comparison = comparison}, &profile));
    AUTO_ARRAY(const char *) changed = {0};
    array_for_each (function, &comparison->functions)
        if (verdict_is_change(function->inclusive.verdict))
            array_push(&changed, function->name);
    array_for_each (note, &comparison->notes)
        profile_add_note(&profile, *note);
    AUTO_BUFFER headline = {0};
    comparison_headline(comparison, false, &headline);

    struct render_options options = *picture;
    options.subtitle = options.subtitle ?: buffer_text(&headline);
    options.findings = (struct findings){true, changed.items, changed.count};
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
