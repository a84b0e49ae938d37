#include "github/history_store.h"

#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "github/artifacts.h"
#include "github/baseline.h"
#include "github/branch.h"
#include "github/names.h"
#include "github/runner.h"
#include "history/page.h"
#include "history/stored.h"

#define INDEX_PAGE "index.html"
/* Without it, GitHub Pages would run Jekyll, which leaves out names that start with "_". */
#define NO_JEKYLL ".nojekyll"

enum { MOST_DOWNLOADS = 2, MOST_LISTED = 100 };

static struct error *merge_artifact(struct api *api, uint64_t id, struct history *history)
{
    AUTO_BUFFER contents = {0};
    TRY(artifact_download(api, id, &contents));
    struct error *error = history_decode(contents.data, contents.size, history);
    /* One that is damaged is not asked for again. A later release's may serve after an upgrade. */
    if (!error || error->system_code != ENOTSUP)
        history_note_merged(history, id);
    return error;
}

struct update {
    const struct history_store *store;
    struct history *history;
    bool is_only_read;
    bool has_branch_record, has_read_artifacts;
    bool may_upload;
};

/* A run that the branch's record has left nothing more in its artifact. */
static bool is_merged(const struct update *update, uint64_t artifact, uint64_t run)
{
    return history_has_merged(update->history, artifact) ||
           (update->has_branch_record && history_has_run(update->history, run));
}

static void merge_artifacts(struct update *update)
{
    const struct history_store *store = update->store;
    if (update->has_read_artifacts)
        return;
    update->has_read_artifacts = true;
    AUTO_FREE char *name = xasprintf("%s" HISTORY_SUFFIX, store->name);
    const struct baseline_query query = {name, store->run->default_branch, "",
                                         .wants_only_newest = true};
    json_auto_t *found = json_array();
    struct error *error = baseline_find(store->api, &query, found);
    update->may_upload = !error || store->run->attempt <= 1 || update->has_branch_record;
    /* A workflow that never asked for a history gets no warning for want of one. */
    if (error && !update->has_branch_record)
        log_note("no earlier history: %s%s", error->message,
                 store->api->was_refused ? "; give the job the permission actions: read" : "");
    error_destroy(error);
    for (size_t i = 0, downloads = 0;
         i < MIN(json_array_size(found), MOST_LISTED) && downloads < MOST_DOWNLOADS; i++) {
        uint64_t id = json_field_count(json_array_get(found, i), "id");
        uint64_t run = json_field_count(json_array_get(found, i), "workflow_run.id");
        if (is_merged(update, id, run))
            continue;
        downloads++;
        error = merge_artifact(store->api, id, update->history);
        update->may_upload &= !error || run != store->run->own_id;
        error = error_context(error, "the history of run %" PRIu64 " is left aside", run);
        if (error)
            (update->is_only_read ? log_note : runner_warning)("%s", error->message);
        error_destroy(error);
    }
}

static struct error *merge_file(const struct branch_edit *edit, const json_t *file,
                                struct update *update)
{
    const char *path = json_field_text(file, "path");
    AUTO_BUFFER contents = {0};
    TRY(branch_read(edit, file, &contents));
    struct error *error = history_decode(contents.data, contents.size, update->history);
    update->has_branch_record |= !error;
    if (!error || error->system_code == ENOTSUP)
        return error_context(error, "%s", path);
    AUTO_FREE char *aside =
        xasprintf("%s.%.*s.damaged", path, SHORT_COMMIT, json_field_text(file, "sha"));
    branch_put(edit, aside, &contents);
    runner_warn_of(error_context(error, "the branch's record is set aside as %s", aside));
    return NULL;
}

static int by_name(const void *left, const void *right)
{
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static void put_index(const struct branch_edit *edit, const char *own_page)
{
    AUTO_FREE string_list pages = {0};
    array_push(&pages, own_page);
    json_for_each (file, edit->files) {
        const char *path = json_field_text(file, "path");
        if (text_ends_with(path, PAGE_SUFFIX) && strcmp(path, INDEX_PAGE) != 0 &&
            strcmp(path, own_page) != 0)
            array_push(&pages, path);
    }
    array_sort(&pages, by_name);
    AUTO_BUFFER index = {0};
    trend_write_index(&pages, &index);
    branch_put(edit, INDEX_PAGE, &index);
    branch_put(edit, NO_JEKYLL, &(struct buffer){.data = "\n", .size = 1});
}

/* Pages without any record are somebody's site. */
static struct error *check_files(const struct branch_edit *edit)
{
    bool has_record = false;
    json_for_each (file, edit->files)
        has_record |= text_ends_with(json_field_text(file, "path"), HISTORY_SUFFIX);
    const char *record = "*" HISTORY_SUFFIX;
    const char *page = "*" PAGE_SUFFIX;
    const char *patterns[] = {record, page, "README*", "CNAME", NO_JEKYLL, "*.damaged", NULL};
    return branch_check_files(edit, has_record ? patterns : patterns + 2);
}

static struct error *update_files(const struct branch_edit *edit, void *context)
{
    struct update *update = context;
    AUTO_FREE char *record_path = xasprintf("%s" HISTORY_SUFFIX, update->store->name);
    AUTO_FREE char *page_path = xasprintf("%s" PAGE_SUFFIX, update->store->name);
    TRY(check_files(edit));
    json_for_each (file, edit->files)
        if (json_field_is(file, "path", record_path))
            TRY(merge_file(edit, file, update));
    /* A run that could not write to the branch has left its commit only in its artifact. */
    if (!update->has_branch_record || !history_has_recent_parents(update->history))
        merge_artifacts(update);
    AUTO_BUFFER record = {0};
    AUTO_BUFFER page = {0};
    AUTO_TREND trend = trend_of(update->history);
    history_encode(update->history, &record);
    trend_write_html(&trend, update->store->title, &page);
    branch_put(edit, record_path, &record);
    branch_put(edit, page_path, &page);
    put_index(edit, page_path);
    return NULL;
}

void history_store_read(const struct history_store *store, struct history *history)
{
    merge_artifacts(&(struct update){store, history, .is_only_read = true});
}

bool history_store_update(const struct history_store *store, struct history *history)
{
    struct update update = {store, history, .may_upload = true};
    AUTO_FREE char *message =
        xasprintf("Add %.*s to %s", SHORT_COMMIT, store->run->commit, store->name);
    const struct branch_commit commit = {store->branch, message, update_files, &update,
                                         .prefers_graphql = true};
    if (!store->branch ||
        runner_warn_of(error_context(branch_commit(store->api, store->run, &commit),
                                     "input 'history': cannot add to %s", store->branch)))
        merge_artifacts(&update);
    return update.may_upload;
}
