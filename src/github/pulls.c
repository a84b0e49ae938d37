#include "github/pulls.h"

#include <inttypes.h>

#include "base/text.h"

enum { MOST_PULLS = 3 };

static const struct member members[] = {
    MEMBER(struct pull, number),
    TEXT_MEMBER(struct pull, base),
    TEXT_MEMBER(struct pull, base_commit),
};

const struct schema pull_schema = SCHEMA(struct pull, members);

struct found_pulls {
    pull_list *list;
    struct arena *arena;
};

static void add_pull(struct found_pulls pulls, const json_t *pull, uint64_t number)
{
    arena_push(pulls.arena, pulls.list,
               {number, arena_text(pulls.arena, json_field_text(pull, "base.ref")),
                arena_text(pulls.arena, json_field_text(pull, "base.sha"))});
}

/* A commit is also part of every pull request that is stacked on its own. And anyone can open a
 * pull request from their fork at somebody else's commit. */
static bool is_about(const json_t *pull, const struct run *run)
{
    if (!json_field_is(pull, "state", "open"))
        return false;
    bool is_at_commit = json_field_is(pull, "head.sha", run->commit);
    if (!run->is_other_run)
        return is_at_commit || json_field_is(pull, "head.ref", run->branch);
    uint64_t source = json_field_count(run->event, "workflow_run.head_repository.id");
    return is_at_commit && json_field_count(pull, "head.repo.id") == source;
}

static void add_matching(struct found_pulls pulls, const json_t *candidates, const struct run *run)
{
    json_for_each (pull, candidates)
        if (is_about(pull, run) && pulls.list->count < MOST_PULLS)
            add_pull(pulls, pull, json_field_count(pull, "number"));
}

static struct error *find_by_number(struct api *api, const struct run *run, uint64_t number,
                                    struct found_pulls pulls)
{
    json_auto_t *pull = NULL;
    struct error *error = api_get(api, &pull, "pulls/%" PRIu64, number);
    if (run->is_other_run && !is_about(pull, run))
        return error ?: error_new("number %" PRIu64 " is not open at the run's commit", number);
    /* Without its base, the default branch serves. */
    error_destroy(error);
    add_pull(pulls, pull, number);
    return NULL;
}

/* The list by commit leaves out pull requests from forks. */
static struct error *find_by_branch(struct api *api, const struct run *run,
                                    struct found_pulls pulls)
{
    const char *source = json_field_text(run->event, "workflow_run.head_repository.full_name");
    AUTO_FREE char *head = xasprintf("%.*s:%s", (int)strcspn(source, "/"), source, run->branch);
    AUTO_FREE char *encoded = url_encode(head);
    json_auto_t *candidates = json_array();
    TRY(api_list(api, (struct listing){candidates}, "pulls?state=open&head=%s", encoded));
    add_matching(pulls, candidates, run);
    return NULL;
}

static struct error *find_by_commit(struct api *api, const struct run *run,
                                    struct found_pulls pulls)
{
    AUTO_FREE char *commit = url_encode(run->commit);
    json_auto_t *candidates = json_array();
    TRY(api_list(api, (struct listing){candidates}, "commits/%s/pulls", commit));
    add_matching(pulls, candidates, run);
    return NULL;
}

struct error *pulls_find(struct api *api, const struct run *run, uint64_t number,
                         struct arena *arena, pull_list *list)
{
    const struct found_pulls pulls = {list, arena};
    const json_t *from_event = json_field(run->event, "pull_request");
    uint64_t event_number = json_field_count(from_event, "number");
    if (!number && json_field(run->event, "issue.pull_request"))
        number = json_field_count(run->event, "issue.number");
    if (number && number != event_number)
        return find_by_number(api, run, number, pulls);
    if (event_number) {
        add_pull(pulls, from_event, event_number);
        return NULL;
    }
    if (run->is_other_run) {
        error_destroy(find_by_branch(api, run, pulls));
        return pulls.list->count ? NULL : find_by_commit(api, run, pulls);
    }
    return !strcmp(run->event_name, "push") && *run->branch ? find_by_commit(api, run, pulls)
                                                            : NULL;
}

/* A merge queue's branch is called gh-readonly-queue/<base>/pr-<number>-<commit>. */
static uint64_t number_in_merge_queue(const struct run *run)
{
    const char *name = strrchr(json_field_text(run->event, "merge_group.head_ref"), '/') ?: "";
    return text_starts_with(name, "/pr-") ? strtoull(name + strlen("/pr-"), NULL, 10) : 0;
}

static bool has_label(const json_t *pull, const char *label)
{
    json_for_each (given, json_field(pull, "labels"))
        if (!strcasecmp(json_field_text(given, "name"), label))
            return true;
    return false;
}

struct error *pull_has_label(struct api *api, const struct run *run, uint64_t number,
                             const char *label, bool *found)
{
    *found = false;
    number = number ?: number_in_merge_queue(run);
    if (number) {
        json_auto_t *pull = NULL;
        TRY(api_get(api, &pull, "pulls/%" PRIu64, number));
        *found = has_label(pull, label);
    } else if (run_is_on_default_branch(run)) {
        AUTO_FREE char *commit = url_encode(run->commit);
        json_auto_t *pulls = json_array();
        TRY(api_list(api, (struct listing){pulls}, "commits/%s/pulls", commit));
        /* The one that brought the commit into this branch. */
        json_for_each (pull, pulls)
            *found |= *json_field_text(pull, "merged_at") &&
                      json_field_is(pull, "base.ref", run->branch) && has_label(pull, label);
    }
    return NULL;
}

/* A hunk starts with "@@ -12,3 +14,5 @@", where 14 is the number of its first line. */
static json_t *lines_added_by(const char *patch)
{
    json_t *lines = json_object();
    uint64_t number = 0;
    for (const char *line = patch, *end; *line; line = *end ? end + 1 : end) {
        end = strchrnul(line, '\n');
        const char *start = *line == '@' ? memchr(line, '+', (size_t)(end - line)) : NULL;
        if (start)
            number = strtoull(start + 1, NULL, 10);
        if (*line == '+') {
            AUTO_FREE char *key = xasprintf("%" PRIu64, number);
            json_object_set_new(lines, key, json_stringn(line + 1, (size_t)(end - line - 1)));
        }
        number += *line == '+' || *line == ' ';
    }
    return lines;
}

struct error *pull_changed_lines(struct api *api, uint64_t number, json_t *files)
{
    json_auto_t *changes = json_array();
    TRY(api_list(api, (struct listing){changes}, "pulls/%" PRIu64 "/files", number));
    json_for_each (change, changes)
        json_object_set_new(files, json_field_text(change, "filename"),
                            lines_added_by(json_field_text(change, "patch")));
    return NULL;
}
