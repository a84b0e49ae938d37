#include "github/branch.h"

#include <fnmatch.h>

#include "github/base64.h"

#define FIRST_PAUSE (400 * MILLISECOND)

#define HEAD_QUERY                                                                             \
    "query($owner: String!, $name: String!, $ref: String!) { repository(owner: $owner, name: " \
    "$name) { ref(qualifiedName: $ref) { target { oid ... on Commit { tree { entries { name "  \
    "oid } } } } } } }"
#define COMMIT_MUTATION                                                                     \
    "mutation($input: CreateCommitOnBranchInput!) { createCommitOnBranch(input: $input) { " \
    "commit { oid } } }"
#define README "flame-action keeps its files on this branch.\n"

enum { MOST_TRIES = 8 };

void branch_put(const struct branch_edit *edit, const char *path, const struct buffer *contents)
{
    AUTO_BUFFER text = {0};
    base64_append(&text, contents->data, contents->size);
    json_array_append_new(edit->additions,
                          json_pack("{ss ss}", "path", path, "contents", buffer_text(&text)));
}

void branch_remove(const struct branch_edit *edit, const char *path)
{
    json_array_append_new(edit->deletions, json_pack("{ss}", "path", path));
}

/* GraphQL gives only text. */
struct error *branch_read(const struct branch_edit *edit, const json_t *file, struct buffer *out)
{
    json_auto_t *blob = NULL;
    TRY(api_get(edit->api, &blob, "git/blobs/%s", json_field_text(file, "oid")));
    const char *text = json_field_text(blob, "content");
    size_t room = strlen(text) + 1;
    int size = b64_pton(text, (unsigned char *)buffer_reserve(out, room), room);
    if (size < 0 || (uint64_t)size != json_field_count(blob, "size"))
        return error_new("GitHub's reply does not hold %s", json_field_text(file, "name"));
    out->size += (size_t)size;
    return NULL;
}

struct error *branch_check_files(const struct branch_edit *edit, const char *const *patterns)
{
    json_for_each (file, edit->files) {
        const char *path = json_field_text(file, "name");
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

/* `*head` is a new reference to the branch's last commit, or null if there is no such branch. */
static struct error *read_head(struct api *api, const char *branch, json_t **head)
{
    const char *slash = strchrnul(api->repository, '/');
    json_auto_t *data = NULL;
    TRY(name_permission(api, api_graphql(api, HEAD_QUERY,
                                         json_pack("{ss% ss ss+}", "owner", api->repository,
                                                   (size_t)(slash - api->repository), "name",
                                                   slash + !!*slash, "ref", "refs/heads/", branch),
                                         &data)));
    *head = json_incref(json_field(data, "repository.ref.target"));
    return NULL;
}

/* GraphQL cannot make a commit without a parent. */
static struct error *create_orphan(struct api *api, const char *branch)
{
    json_auto_t *tree = NULL;
    json_auto_t *commit = NULL;
    TRY(api_write(api, "POST",
                  json_pack("{s[{ss ss ss ss}]}", "tree", "path", "README.md", "mode", "100644",
                            "type", "blob", "content", README),
                  &tree, "git/trees"));
    TRY(api_write(api, "POST",
                  json_pack("{ss ss s[]}", "message", "Start the branch", "tree",
                            json_field_text(tree, "sha"), "parents"),
                  &commit, "git/commits"));
    return api_write(
        api, "POST",
        json_pack("{ss+ ss}", "ref", "refs/heads/", branch, "sha", json_field_text(commit, "sha")),
        NULL, "git/refs");
}

static struct error *commit_on(struct api *api, const json_t *head,
                               const struct branch_commit *commit)
{
    json_auto_t *changes = json_pack("{s[] s[]}", "additions", "deletions");
    const struct branch_edit edit = {api, json_field(head, "tree.entries"),
                                     json_field(changes, "additions"),
                                     json_field(changes, "deletions")};
    TRY(commit->edit(&edit, commit->context));
    json_auto_t *data = NULL;
    return api_graphql(api, COMMIT_MUTATION,
                       json_pack("{s{s{ss ss} ss s{ss} sO}}", "input", "branch",
                                 "repositoryNameWithOwner", api->repository, "branchName",
                                 commit->branch, "expectedHeadOid", json_field_text(head, "oid"),
                                 "message", "headline", commit->message, "fileChanges", changes),
                       &data);
}

struct error *branch_commit(struct api *api, const struct run *run,
                            const struct branch_commit *commit)
{
    if (!strcmp(commit->branch, run->default_branch))
        return error_new("it is the default branch; name a branch that does not exist yet");
    json_auto_t *head = NULL;
    TRY(read_head(api, commit->branch, &head));
    for (unsigned tries = 1;; tries++) {
        struct error *error =
            head ? commit_on(api, head, commit) : create_orphan(api, commit->branch);
        if (head && !error)
            return NULL;
        error = name_permission(api, error);
        if (tries == MOST_TRIES)
            return error ?: error_new("it does not appear after it is created");
        bool may_work_now = !error || api->status == 409;
        if (error || tries > 1)
            api_pause(FIRST_PAUSE << (tries - 1));
        /* GitHub has several errors for a lost race, so the head is what tells. */
        json_auto_t *tried = TAKE(head);
        struct error *unread = read_head(api, commit->branch, &head);
        may_work_now |= !json_field_is(head, "oid", json_field_text(tried, "oid"));
        if (unread || !may_work_now) {
            error_destroy(error ? unread : NULL);
            return error ?: unread;
        }
        error_destroy(error);
    }
}
