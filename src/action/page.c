#include "action/page.h"

#include "base/file.h"
#include "files/output.h"
#include "github/checkout.h"
#include "github/names.h"
#include "github/runner.h"

static bool is_bundled(const struct action_inputs *inputs)
{
    array_for_each (suffix, &inputs->formats)
        if (!strcmp(*suffix, PAGE_SUFFIX))
            return true;
    return false;
}

/* Null if the page may have source. */
static const char *why_no_source(const struct action *action, const char *root)
{
    /* Such a profile would choose which of this checkout's lines are published. */
    if (action_is_report(action) && (action->run.is_other_run || action->run.is_from_fork))
        return "report/ embeds none for a fork or another run";
    return root ? NULL : "it takes only committed files, so it needs git and a checkout";
}

struct error *action_offer_page(struct action *action, const struct profile *profile)
{
    const struct action_inputs *inputs = &action->inputs;
    if (!is_bundled(inputs) && (!inputs->upload || action->state.outcome.cancelled))
        return NULL;
    struct render_options picture = inputs->picture;
    AUTO_FREE char *root = picture.wants_source ? checkout_root() : NULL;
    picture.source_search = (struct source_search){{root}, action->state.commit};
    if (picture.wants_source && why_no_source(action, root)) {
        runner_warning("input 'source': the page has no source: %s", why_no_source(action, root));
        picture.wants_source = false;
    }
    const char *path = action_artifact_path(action, PAGE_SUFFIX);
    TRY(output_write(path, profile, &inputs->reading.view, &picture));
    TRY(action_offer_upload(action, "page", path));
    if (!is_bundled(inputs))
        return NULL;
    AUTO_BUFFER page = {0};
    TRY(file_read(path, LARGEST_PICTURE, &page));
    return file_replace(action_bundled_path(action, PAGE_SUFFIX), page.data, page.size, NULL);
}
