/* Commits to a branch that holds only the action's files, and creates it as an orphan. Moving a
 * branch without force fails if another job has moved it meanwhile, so racing jobs try again. */
#ifndef FLAME_GITHUB_BRANCH_H
#define FLAME_GITHUB_BRANCH_H

#include "github/api.h"
#include "github/run.h"

struct branch_edit {
    struct api *api;
    const json_t *files; /* the branch's entries as the API lists them; null for a new branch */
    json_t *changes;     /* an array, which the functions below add to */
};

struct branch_commit {
    const char *branch, *message;
    /* Is called anew for each try, with what the branch holds then. */
    struct error *(*edit)(const struct branch_edit *edit, void *context);
    void *context;
};

struct error *branch_commit(struct api *api, const struct run *run,
                            const struct branch_commit *commit);

/* Refuses the branch if a file's name fits none of the patterns, which end with a null. */
struct error *branch_check_files(const struct branch_edit *edit, const char *const *patterns);

/* `file` is one of `files`. */
struct error *branch_read(const struct branch_edit *edit, const json_t *file, struct buffer *out);
void branch_copy(const struct branch_edit *edit, const json_t *file, const char *path);

void branch_put_text(const struct branch_edit *edit, const char *path, const char *text);
struct error *branch_put_bytes(const struct branch_edit *edit, const char *path,
                               const struct buffer *bytes);
void branch_remove(const struct branch_edit *edit, const char *path);

#endif
