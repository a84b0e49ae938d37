#include "github/branch.h"

#include <fnmatch.h>

#include "github/base64.h"

#define FIRST_PAUSE (400 * MILLISECOND)

enum { MOST_TRIES = 8 };

static void add_change(const struct branch_edit *edit, const char *path, const char *key,
                       json_t *value)
{
    json_array_append_new(edit->changes, json_pack("{ss ss ss so}", "path", path, "mode", "100644",
                                                   "type", "blob", key, value));
}

void branch_put_text(const struct branch_edit *edit, const char *path, const char *text)
{
    add_change(edit, path, "content", json_string(text));
}

void branch_remove(const struct branch_edit *edit, const char *path)
{
    add_change(edit, path, "sha", json_null());
}

void branch_copy(const struct branch_edit *edit, const json_t *file, const char *path)
{
    add_change(edit, path, "sha", json_string(json_field_text(file, "sha")));
}

struct error *branch_put_bytes(const struct branch_edit *edit, const char *path,
                               const struct buffer *bytes)
{
    AUTO_BUFFER text = {0};
    json_auto_t *blob = NULL;
    base64_append(&text, bytes->data, bytes->size);
    TRY(api_write(edit->api, "POST",
                  json_pack("{ss ss}", "content", buffer_text(&text), "encoding", "base64"), &blob,
                  "git/blobs"));
    branch_copy(edit, blob, path);
    return NULL;
}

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

static struct error *make_tree(struct api *api, const struct branch_commit *commit,
                               const char *parent, json_t **tree)
{
    json_auto_t *request = json_pack("{s[]}", "tree");
    json_auto_t *old = NULL;
    if (*parent) {
        TRY(api_get(api, &old, "git/trees/%s", parent));
        json_field_set_text(request, "base_tree", json_field_text(old, "sha"));
    }
    TRY(commit->edit(
        &(struct branch_edit){api, json_field(old, "tree"), json_field(request, "tree")},
        commit->context));
    return api_write(api, "POST", json_incref(request), tree, "git/trees");
}

static struct error *try_commit(struct api *api, const struct branch_commit *commit,
                                bool *lost_race)
{
    AUTO_FREE char *branch = url_encode(commit->branch);
    json_auto_t *reference = NULL;
    struct error *error = api_get(api, &reference, "git/ref/heads/%s", branch);
    if (error && api->status != 404)
        return error;
    error_destroy(error);
    const char *parent = json_field_text(reference, "object.sha");

    json_auto_t *tree = NULL;
    json_auto_t *made = NULL;
    TRY(make_tree(api, commit, parent, &tree));
    TRY(api_write(api, "POST",
                  json_pack("{ss ss s[s*]}", "message", commit->message, "tree",
                            json_field_text(tree, "sha"), "parents", *parent ? parent : NULL),
                  &made, "git/commits"));
    json_t *move = json_pack("{ss}", "sha", json_field_text(made, "sha"));
    if (*parent) {
        error = api_write(api, "PATCH", move, NULL, "git/refs/heads/%s", branch);
    } else {
        json_object_set_new(move, "ref", json_pack("s+", "refs/heads/", commit->branch));
        error = api_write(api, "POST", move, NULL, "git/refs");
    }
    *lost_race = api->status == 409 || api->status == 422;
    return error;
}

struct error *branch_commit(struct api *api, const struct run *run,
                            const struct branch_commit *commit)
{
    if (!strcmp(commit->branch, run->default_branch))
        return error_new("it is the default branch; name a branch that does not exist yet");
    for (unsigned tries = 1;; tries++) {
        bool lost_race = false;
        struct error *error = try_commit(api, commit, &lost_race);
        if (!error || !lost_race || tries == MOST_TRIES)
            return error;
        error_destroy(error);
        api_pause(FIRST_PAUSE << (tries - 1));
    }
}
