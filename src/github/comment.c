#include "github/comment.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "github/artifacts.h"
#include "github/comment_entry.h"
#include "github/comment_state.h"
#include "github/names.h"
#include "github/page.h"
#include "http/http.h"

#define ACTIONS_LOGIN "github-actions[bot]"
#define SETTLING_TIME (600 * MILLISECOND)
#define PAUSE_PER_RIVAL (150 * MILLISECOND)

enum { LARGEST_COMMENT = 65536, MOST_ROUNDS = 16, MOST_FAILED_WRITES = 4 };

struct publisher {
    struct api *api;
    const struct comment_request *request;
    char *marker;
    char *login; /* null until it is needed; empty for an app, which cannot ask for its own */
    struct arena arena;
    comment_entry_list entries; /* all that we know of */
    json_t *artifacts;          /* the run's, as they were after our last write */
    json_t *fetched;            /* the names of bundles that need not be fetched again */
    bool must_write;
    unsigned failed_writes;
};

#define AUTO_PUBLISHER AUTO(publisher_deinit) struct publisher

/* Our comments on the pull request, as they were just read. */
struct our_comments {
    ARRAY(uint64_t) ids;
    uint64_t oldest;
    comment_entry_list shown; /* the entries of the oldest, if it is of this run */
    const char *newer_body;   /* of the newest run, if that is newer than ours */
    uint64_t newer_id, newer_run;
    bool is_full; /* it is of this run, and had no room for its state */
    json_t *comments;
};

static void publisher_deinit(struct publisher *publisher)
{
    free(publisher->marker);
    free(publisher->login);
    arena_deinit(&publisher->arena);
    json_decref(publisher->artifacts);
    json_decref(publisher->fetched);
}

static void our_comments_deinit(struct our_comments *found)
{
    free(found->ids.items);
    json_decref(found->comments);
}

static bool is_ours(struct publisher *publisher, const json_t *comment)
{
    if (!text_starts_with(json_field_text(comment, "body"), publisher->marker))
        return false;
    bool is_from_actions = json_field_is(comment, "user.login", ACTIONS_LOGIN);
    if (is_from_actions || !publisher->request->has_own_token)
        return is_from_actions;
    if (!publisher->login) {
        json_auto_t *user = NULL;
        error_destroy(api_get(publisher->api, &user, "/user"));
        publisher->login = xstrdup(json_field_text(user, "login"));
    }
    return *publisher->login ? json_field_is(comment, "user.login", publisher->login)
                             : json_field_is(comment, "user.type", "Bot");
}

static void learn(struct publisher *publisher, const struct comment_entry *entry)
{
    struct comment_entry *known = comment_entries_find(&publisher->entries, entry->key);
    if (known && comment_entry_is_newer(entry, known))
        *known = *entry;
    else if (!known && *entry->key)
        arena_push(&publisher->arena, &publisher->entries, *entry);
}

static void add_our_comment(struct publisher *publisher, const json_t *comment,
                            struct our_comments *found)
{
    uint64_t id = json_field_count(comment, "id");
    struct comment_state state =
        comment_state_read(json_field_text(comment, "body"), &publisher->arena);
    bool is_of_this_run = state.run == publisher->request->run->id;
    if (!is_of_this_run)
        state.entries.count = 0;
    array_push(&found->ids, id);
    if (!found->oldest || id < found->oldest) {
        found->oldest = id;
        found->shown = state.entries;
        found->is_full = is_of_this_run && state.is_full;
    }
    if (state.run > MAX(publisher->request->run->id, found->newer_run)) {
        found->newer_run = state.run;
        found->newer_id = id;
        found->newer_body = json_field_text(comment, "body");
    }
    array_for_each (entry, &state.entries)
        learn(publisher, entry);
}

static struct error *find_our_comments(struct publisher *publisher, struct our_comments *found)
{
    found->comments = json_array();
    TRY(api_list(publisher->api, (struct listing){found->comments}, "issues/%" PRIu64 "/comments",
                 publisher->request->pull));
    json_for_each (comment, found->comments)
        if (is_ours(publisher, comment))
            add_our_comment(publisher, comment, found);
    return NULL;
}

static struct error *fetch_entry(struct publisher *publisher, uint64_t bundle)
{
    AUTO_BUFFER zip = {0};
    AUTO_BUFFER text = {0};
    json_auto_t *stored = NULL;
    TRY(artifact_download(publisher->api, bundle, &zip));
    TRY(zip_read(&zip, ENTRY_FILE, LARGEST_ENTRY_FILE, &text));
    TRY(parse_json(&text, ENTRY_FILE, &stored));
    struct comment_entry entry = {0};
    schema_read(&comment_entry_schema, stored, &publisher->arena, &entry);
    comment_entry_link(&entry, publisher->artifacts);
    learn(publisher, &entry);
    return NULL;
}

/* Learns the entries of listed bundles that no comment had. Returns whether there were any. */
static bool fetch_missing_entries(struct publisher *publisher)
{
    size_t before = json_object_size(publisher->fetched);
    const char *name;
    json_t *id;
    json_object_foreach (publisher->artifacts, name, id) {
        AUTO_FREE char *key = key_of_bundle(name);
        uint64_t bundle = (uint64_t)json_integer_value(id);
        const struct comment_entry *known =
            key ? comment_entries_find(&publisher->entries, key) : NULL;
        if (!key || json_object_get(publisher->fetched, name) ||
            (known && known->bundle >= bundle) ||
            json_object_size(publisher->fetched) == MOST_COMMENTING_JOBS)
            continue;
        json_field_set_flag(publisher->fetched, name, true);
        error_destroy(fetch_entry(publisher, bundle));
    }
    return json_object_size(publisher->fetched) > before;
}

static bool shows_all(const struct publisher *publisher, const struct our_comments *found)
{
    array_for_each (entry, &publisher->entries) {
        const struct comment_entry *shown = comment_entries_find(&found->shown, entry->key);
        if (!shown || comment_entry_is_newer(entry, shown))
            return found->is_full;
    }
    return true;
}

static bool is_worth_a_comment(const struct publisher *publisher)
{
    array_for_each (entry, &publisher->entries)
        if (comment_entry_has_news(entry))
            return true;
    return !publisher->request->only_on_change;
}

static struct error *write_comment(struct publisher *publisher, uint64_t id, const char *body)
{
    json_t *request = json_pack("{ss}", "body", body);
    if (id)
        return api_write_once(publisher->api, "PATCH", request, "issues/comments/%" PRIu64, id);
    return api_write_once(publisher->api, "POST", request, "issues/%" PRIu64 "/comments",
                          publisher->request->pull);
}

/* One that is gone already was deleted by another job. */
static void delete_duplicates(struct publisher *publisher, const struct our_comments *found)
{
    array_for_each (id, &found->ids)
        if (*id != found->oldest)
            error_destroy(
                api_write(publisher->api, "DELETE", NULL, NULL, "issues/comments/%" PRIu64, *id));
}

static struct error *write_entries(struct publisher *publisher, const struct our_comments *found)
{
    const struct run *run = publisher->request->run;
    AUTO_BUFFER body = {0};
    buffer_printf(&body, "%s\n", publisher->marker);
    page_write(
        &(struct page){run, &publisher->entries, LARGEST_COMMENT - body.size, comment_state_write},
        &body);
    struct error *error = write_comment(publisher, found->oldest, buffer_text(&body));
    bool was_deleted = found->oldest && publisher->api->status == 404;
    if (error && (!(publisher->api->may_pass || was_deleted) ||
                  ++publisher->failed_writes == MOST_FAILED_WRITES))
        return error;
    publisher->must_write = error != NULL;
    error_destroy(error);
    if (publisher->must_write)
        return NULL;
    delete_duplicates(publisher, found);
    if (!publisher->request->are_all_entries)
        error_destroy(artifacts_of_run(publisher->api, run->id, publisher->artifacts));
    return NULL;
}

static struct error *yield_to_newer_run(struct publisher *publisher,
                                        const struct our_comments *found)
{
    log_note("the comment is about a newer run, so it stays as it is");
    if (found->newer_id != found->oldest)
        TRY(write_comment(publisher, found->oldest, found->newer_body));
    delete_duplicates(publisher, found);
    return NULL;
}

/* Whatever takes time is followed by another round, so a write always rests on a fresh read. */
static struct error *take_round(struct publisher *publisher, bool *is_settled)
{
    AUTO(our_comments_deinit) struct our_comments found = {0};
    TRY(find_our_comments(publisher, &found));
    *is_settled = true;
    if (found.newer_run)
        return yield_to_newer_run(publisher, &found);
    if (found.is_full && publisher->must_write && !publisher->request->are_all_entries)
        return error_new("it is too full for a job to add to; gather the run's profiles with "
                         "flame-action/report");
    if (!found.oldest && !is_worth_a_comment(publisher))
        return NULL;
    *is_settled = false;
    if (fetch_missing_entries(publisher))
        return NULL;
    *is_settled = !publisher->must_write && shows_all(publisher, &found);
    if (*is_settled) {
        delete_duplicates(publisher, &found);
        return NULL;
    }
    TRY(write_entries(publisher, &found));
    api_pause(SETTLING_TIME);
    return NULL;
}

struct error *comment_publish(struct api *api, const struct comment_request *request)
{
    AUTO_FREE char *workflow = url_encode(request->run->workflow);
    AUTO_PUBLISHER publisher = {
        .api = api,
        .request = request,
        .marker = xasprintf("<!-- flame-action %s -->", workflow),
        .artifacts = json_object(),
        .fetched = json_object(),
        .must_write = true,
    };
    array_for_each (entry, request->entries)
        learn(&publisher, entry);
    /* Every comment that is created sends mail, even if it is deleted as a duplicate. */
    api_pause(PAUSE_PER_RIVAL * request->rivals);
    bool is_settled = false;
    for (unsigned round = 0; round < MOST_ROUNDS && !is_settled; round++)
        TRY(take_round(&publisher, &is_settled));
    return is_settled ? NULL : error_new("other jobs kept changing it, so it may lack rows");
}
