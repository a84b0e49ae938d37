#include "github/branch.h"

#include <fnmatch.h>

#include "github/base64.h"

#define FIRST_PAUSE (400 * MILLISECOND)

/* The aliases give the tree the form that it has in the REST API. */
#define HEAD_QUERY                                                                             \
    "query($owner: String!, $name: String!, $ref: String!) { repository(owner: $owner, name: " \
    "$name) { ref(qualifiedName: $ref) { target { sha: oid ... on Commit { tree { tree: "      \
    "entries { path: name sha: oid } } } } } } }"
#define COMMIT_MUTATION                                                                     \
    "mutation($input: CreateCommitOnBranchInput!) { createCommitOnBranch(input: $input) { " \
    "commit { oid } } }"

enum { MOST_TRIES = 8 };

/* A change has a "path". Unless it removes that, it has the bytes as "contents" in Base64, and also
 * as "text" if JSON can hold them. */
void branch_put(const struct branch_edit *edit, const char *path, const struct buffer *contents)
{
    AUTO_BUFFER encoded = {0};
    base64_append(&encoded, contents->data, contents->size);
    bool has_nul = memchr(contents->data, '\0', contents->size);
    json_array_append_new(edit->changes,
                          json_pack("{ss ss so*}", "path", path, "contents", buffer_text(&encoded),
                                    "text",
                                    has_nul ? NULL : json_stringn(contents->data, contents->size)));
}

void branch_remove(const struct branch_edit *edit, const char *path)
{
    json_array_append_new(edit->changes, json_pack("{ss}", "path", path));
}

/* Always through REST, since GraphQL gives only text. */
struct error *branch_read(const struct branch_edit *edit, const json_t *file, struct buffer *out)
{
    json_auto_t *blob = NULL;
    TRY(api_get(edit->api, &blob, "git/blobs/%s", json_field_text(file, "sha")));
    const char *text = json_field_text(blob, "content");
    size_t room = strlen(text) + 1;
    int size = b64_pton(text, (unsigned char *)buffer_reserve(out, room), room);
    if (size < 0 || (uint64_t)size != json_field_count(blob, "size"))
        return error_new("GitHub's reply does not hold %s", json_field_text(file, "path"));
    out->size += (size_t)size;
    return NULL;
}

struct error *branch_check_files(const struct branch_edit *edit, const char *const *patterns)
{
    json_for_each (file, edit->files) {
        const char *path = json_field_text(file, "path");
        const char *const *pattern = patterns;
        while (*pattern && fnmatch(*pattern, path, 0))
            pattern++;
        if (!*pattern)
            return error_new(
                "it holds other files, such as %s; name a branch that does not exist yet", path);
    }
    return NULL;
}

static struct error *name_permission(const struct api *api, struct error *error)
{
    return api->was_refused ? error_remedy(error, "give the job the permission 'contents: write'")
                            : error;
}

/* A head is the branch's last commit, with its "sha" and its "tree"; or null, if there is no such
 * branch. */
static struct error *query_head(struct api *api, const char *branch, json_t **head)
{
    const char *slash = strchrnul(api->repository, '/');
    json_auto_t *data = NULL;
    TRY(api_graphql(api, HEAD_QUERY,
                    json_pack("{ss% ss ss+}", "owner", api->repository,
                              (size_t)(slash - api->repository), "name", slash + !!*slash, "ref",
                              "refs/heads/", branch),
                    &data));
    *head = json_incref(json_field(data, "repository.ref.target"));
    return NULL;
}

static struct error *get_head(struct api *api, const char *branch, json_t **head)
{
    AUTO_FREE char *encoded = url_encode(branch);
    json_auto_t *reference = NULL;
    struct error *error = api_get(api, &reference, "git/ref/heads/%s", encoded);
    if (api->status == 404)
        error_destroy(TAKE(error));
    if (!reference)
        return error;
    const char *sha = json_field_text(reference, "object.sha");
    json_t *tree = NULL;
    TRY(api_get(api, &tree, "git/trees/%s", sha));
    *head = json_pack("{ss so}", "sha", sha, "tree", tree);
    return NULL;
}

static struct error *read_head(struct api *api, const char *branch, bool *uses_graphql,
                               json_t **head)
{
    if (*uses_graphql) {
        struct error *error = query_head(api, branch, head);
        if (api->status != 404)
            return error;
        error_destroy(error);
        *uses_graphql = false;
    }
    return get_head(api, branch, head);
}

static struct error *commit_with_graphql(struct api *api, const struct branch_commit *commit,
                                         const json_t *head, const json_t *changes)
{
    json_t *files = json_pack("{s[] s[]}", "additions", "deletions");
    json_for_each (change, changes) {
        json_t *contents = json_field(change, "contents");
        json_array_append_new(
            json_field(files, contents ? "additions" : "deletions"),
            json_pack("{sO sO*}", "path", json_field(change, "path"), "contents", contents));
    }
    json_auto_t *data = NULL;
    return api_graphql(api, COMMIT_MUTATION,
                       json_pack("{s{s{ss ss} ss s{ss} so}}", "input", "branch",
                                 "repositoryNameWithOwner", api->repository, "branchName",
                                 commit->branch, "expectedHeadOid", json_field_text(head, "sha"),
                                 "message", "headline", commit->message, "fileChanges", files),
                       &data);
}

/* Text goes into the entry itself. Other bytes need a request of their own. */
static struct error *add_tree_entry(struct api *api, const json_t *change, json_t *entries)
{
    json_t *text = json_field(change, "text");
    json_t *contents = json_field(change, "contents");
    json_auto_t *blob = NULL;
    if (contents && !text)
        TRY(api_write(api, "POST", json_pack("{sO ss}", "content", contents, "encoding", "base64"),
                      &blob, "git/blobs"));
    json_array_append_new(entries,
                          json_pack("{sO ss ss sO?}", "path", json_field(change, "path"), "mode",
                                    "100644", "type", "blob", text ? "content" : "sha",
                                    text ?: json_field(blob, "sha")));
    return NULL;
}

static struct error *commit_with_rest(struct api *api, const struct branch_commit *commit,
                                      const json_t *head, const json_t *changes)
{
    json_auto_t *request =
        json_pack("{s[] sO*}", "tree", "base_tree", json_field(head, "tree.sha"));
    json_for_each (change, changes)
        TRY(add_tree_entry(api, change, json_field(request, "tree")));
    json_auto_t *tree = NULL;
    json_auto_t *made = NULL;
    TRY(api_write(api, "POST", json_incref(request), &tree, "git/trees"));
    TRY(api_write(api, "POST",
                  json_pack("{ss ss s[O*]}", "message", commit->message, "tree",
                            json_field_text(tree, "sha"), "parents", json_field(head, "sha")),
                  &made, "git/commits"));
    const char *sha = json_field_text(made, "sha");
    if (!head)
        return api_write(api, "POST",
                         json_pack("{ss ss+}", "sha", sha, "ref", "refs/heads/", commit->branch),
                         NULL, "git/refs");
    AUTO_FREE char *encoded = url_encode(commit->branch);
    return api_write(api, "PATCH", json_pack("{ss}", "sha", sha), NULL, "git/refs/heads/%s",
                     encoded);
}

static struct error *commit_on(struct api *api, const struct branch_commit *commit,
                               const json_t *head, bool uses_graphql)
{
    json_auto_t *changes = json_array();
    TRY(commit->edit(&(struct branch_edit){api, json_field(head, "tree.tree"), changes},
                     commit->context));
    /* GraphQL cannot make a commit without a parent. */
    return (head && uses_graphql ? commit_with_graphql : commit_with_rest)(api, commit, head,
                                                                           changes);
}

struct error *branch_commit(struct api *api, const struct run *run,
                            const struct branch_commit *commit)
{
    if (!strcmp(commit->branch, run->default_branch))
        return error_new("it is the default branch; name a branch that does not exist yet");
    bool uses_graphql = commit->prefers_graphql && api_has_graphql(api);
    for (unsigned tries = 1;; tries++) {
        json_auto_t *head = NULL;
        TRY(name_permission(api, read_head(api, commit->branch, &uses_graphql, &head)));
        struct error *error = name_permission(api, commit_on(api, commit, head, uses_graphql));
        bool may_have_lost_race = api->status == 409 || api->status == 422;
        if (!error || !may_have_lost_race || tries == MOST_TRIES)
            return error;
        error_destroy(error);
        api_pause(FIRST_PAUSE << (tries - 1));
    }
}
