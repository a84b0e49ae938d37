#include "github/baseline.h"

#include <sys/utsname.h>

#include "github/names.h"

char *baseline_stem(const struct run *run, const char *key)
{
    struct utsname system;
    uname(&system);
    AUTO_FREE char *workflow = key_of_name(run->workflow);
    return xasprintf("%s.%s.%s", workflow, system.machine, key);
}

char *baseline_name(const struct run *run, const char *key)
{
    AUTO_FREE char *stem = baseline_stem(run, key);
    return xasprintf("baseline.%s.flame", stem);
}

/* A fork can call its branch "main" too. */
static bool may_serve(const json_t *artifact, const struct baseline_query *query)
{
    const json_t *run = json_field(artifact, "workflow_run");
    return json_field_is(artifact, "name", query->name) && !json_field_flag(artifact, "expired") &&
           json_field_is(run, "head_branch", query->branch) &&
           json_field_count(run, "id") != query->own_run &&
           json_field_count(run, "head_repository_id") == json_field_count(run, "repository_id");
}

static bool is_of_commit(const json_t *artifact, const struct baseline_query *query)
{
    return json_field_is(artifact, "workflow_run.head_sha", query->commit);
}

/* A busy branch has thousands, at a request for each hundred. */
static bool is_enough(const json_t *artifacts, const void *context)
{
    enum { PLENTY = 50 };
    const struct baseline_query *query = context;
    size_t count = 0;
    uint64_t previous = UINT64_MAX;
    bool is_newest_first = true;
    json_for_each (artifact, artifacts) {
        if (may_serve(artifact, query) && is_of_commit(artifact, query))
            return true;
        count += may_serve(artifact, query);
        is_newest_first &= json_field_count(artifact, "id") < previous;
        previous = json_field_count(artifact, "id");
    }
    return is_newest_first && count >= (query->wants_only_newest ? 1 : PLENTY);
}

/* By run, since a re-run of an old commit makes a new artifact. */
static int newest_first(const void *left, const void *right)
{
    const json_t *a = *(json_t *const *)left;
    const json_t *b = *(json_t *const *)right;
    return COMPARE(json_field_count(b, "workflow_run.id"), json_field_count(a, "workflow_run.id"))
               ?: COMPARE(json_field_count(b, "id"), json_field_count(a, "id"));
}

struct error *baseline_find(struct api *api, const struct baseline_query *query, json_t *found)
{
    AUTO_FREE char *name = url_encode(query->name);
    json_auto_t *artifacts = json_array();
    TRY(api_list(api, (struct listing){artifacts, "artifacts", is_enough, query},
                 "actions/artifacts?name=%s", name));
    AUTO_ARRAY(json_t *) usable = {0};
    json_for_each (artifact, artifacts)
        if (may_serve(artifact, query))
            array_push(&usable, artifact);
    array_sort(&usable, newest_first);
    size_t first = 0;
    while (first < usable.count && !is_of_commit(usable.items[first], query))
        first++;
    for (size_t i = first < usable.count ? first : 0; i < usable.count; i++)
        json_array_append(found, usable.items[i]);
    return NULL;
}
