#include "action/subject.h"

#include <inttypes.h>

#include "cli/diff.h"
#include "github/entry.h"
#include "github/row.h"

void subject_deinit(struct subject *subject)
{
    json_decref(subject->entry);
    json_decref(subject->sources);
    json_decref(subject->changed_lines);
    profile_parts_deinit(&subject->head);
    profile_parts_deinit(&subject->base);
    comparison_deinit(&subject->comparison);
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
static struct view_options plain_view(const struct subject *subject)
{
    struct view_options view = subject->view;
    view.split = SPLIT_NONE;
    return view;
}

struct error *subject_add_figure(const struct subject *subject, const struct profile *profile,
                                 json_t *row, struct gallery *gallery)
{
    bool is_part = row != subject->entry;
    struct view_options view = is_part ? plain_view(subject) : subject->view;
    struct render_options picture = subject->picture;
    picture.title = is_part ? NULL : picture.title;
    AUTO_BUFFER svg = {0};
    TRY(render_svg(profile, &view, &picture, &svg));
    field_set_count(row, "figure", gallery_add(gallery, &svg));
    return NULL;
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
static void shorten_name(struct profile *part)
{
    const char *name = profile_text_fact(part, FACT_NAME);
    if (*name == '/' && strchr(name, ' '))
        profile_set_text_fact(part, FACT_NAME, (char *)memrchr(name, '/', strcspn(name, " ")) + 1);
}

struct error *subject_describe(struct subject *subject, const struct run *run,
                               struct gallery *gallery)
{
    AUTO_FREE char *url = xasprintf("%s/%s/blob/%s", run->server_url, run->repository,
                                    field_text(subject->entry, "commit"));
    const struct source_code code = {url, subject->sources, subject->changed_lines};
    const struct view_options view = plain_view(subject);
    TRY(row_describe(subject->entry, subject_shown(subject), &view, &code));
    if (!subject->view.split)
        return NULL;

    AUTO_PROFILE_PARTS parts = profile_split(subject_shown(subject), subject->view.split_limit);
    json_t *rows = json_array();
    json_object_set_new(subject->entry, "parts", rows);
    array_for_each (part, &parts) {
        if (is_negligible(part, subject_shown(subject)))
            continue;
        shorten_name(part);
        json_t *row = json_object();
        json_array_append_new(rows, row);
        field_set_count(row, "figure", json_array_size(rows));
        TRY(row_describe(row, part, &view, &code));
        if (gallery)
            TRY(subject_add_figure(subject, part, row, gallery));
    }
    return NULL;
}

struct error *subject_compare(struct subject *subject)
{
    const struct view_options view = plain_view(subject);
    TRY(compare_evidence(&(struct evidence){{runs_of(&subject->base), runs_of(&subject->head)}},
                         &(struct compare_options){view, subject->workload}, &subject->comparison));
    entry_add_comparison(subject->entry, &subject->comparison);
    return NULL;
}

struct error *subject_write_difference(const struct subject *subject, const char *path)
{
    const struct view_options view = plain_view(subject);
    struct render_options picture = subject->picture;
    picture.title = picture.title ?: field_text(subject->entry, "name");
    picture.flamechart = false;
    return diff_write_picture(path, runs_of(&subject->base), runs_of(&subject->head), &view,
                              &subject->comparison, &picture);
}

void subject_set_outcome(struct subject *subject, const struct outcome *ended)
{
    if (!ended->status.known && !ended->cancelled)
        return;
    uint64_t status = ended->status.value;
    AUTO_FREE char *failure = xasprintf("❌ exit %" PRIu64, status);
    const char *outcome = status ? failure : "✅";
    if (ended->timed_out)
        outcome = "⏱️ timed out";
    if (ended->cancelled)
        outcome = "⏹️ cancelled";
    field_set_count(subject->entry, "status", status);
    field_set_text(subject->entry, "outcome", outcome);
}
