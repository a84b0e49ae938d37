#include "files/diff_picture.h"

#include "compare/describe.h"
#include "files/output.h"

struct error *diff_write_picture(const char *path, struct runs base, struct runs head,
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
    return output_write(path, &profile, &(struct view_options){0}, &options);
}
