/* Commits to a branch that holds only the action's files, and creates it as an orphan. A commit
 * fails if another job has moved the branch meanwhile, so a job that loses a race overwrites
 * nothing, and tries again. */
#ifndef FLAME_GITHUB_BRANCH_H
#define FLAME_GITHUB_BRANCH_H

#include "github/api.h"
#include "github/run.h"

struct branch_edit {
    struct api *api;
    const json_t *files; /* the branch's, each with its "path" and its blob's "sha" */
    json_t *changes;     /* which the functions below add to */
};

struct branch_commit {
    const char *branch, *message;
    /* Is called anew for each try, with what the branch holds then. */
    struct error *(*edit)(const struct branch_edit *edit, void *context);
    void *context;
    /* Where the server has it, a commit then takes two requests instead of five or more. */
    bool prefers_graphql;
};

/* The error names the permission, if that was the cause. */
struct error *branch_commit(struct api *api, const struct run *run,
                            const struct branch_commit *commit);

/* Refuses the branch if a file's name fits none of the patterns, which end with a null. */
struct error *branch_check_files(const struct branch_edit *edit, const char *const *patterns);

/* Takes a request. `file` is one of `files`. */
struct error *branch_read(const struct branch_edit *edit, const json_t *file, struct buffer *out);

void branch_put(const struct branch_edit *edit, const char *path, const struct buffer *contents);
void branch_remove(const struct branch_edit *edit, const char *path);

#endif
