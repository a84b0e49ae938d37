/* The working copy, as git describes it. A job may have no git, or no checkout. */
#ifndef FLAME_GITHUB_CHECKOUT_H
#define FLAME_GITHUB_CHECKOUT_H

#include "github/json.h"
#include "profile/profile.h"

/* The commit that is checked out in the current folder, or null. The caller owns it. */
char *checkout_commit(void);

/* The first parent of `commit` if that is a merge, or null. The caller owns it. */
char *checkout_merged_into(const char *commit);

/* The top folder of the working copy, or null. The caller owns it. */
char *checkout_root(void);

/* A new object: by a source file's name in the profiles, its path in the repository. Files that git
 * does not track are left out. */
json_t *checkout_sources(const struct profile *profiles, size_t count);

/* A pull request numbers lines as its head has them, but what is checked out is usually its merge
 * with the base. This moves each of pull_changed_lines() in `sources` to where its text now is. */
void checkout_find_lines(const json_t *sources, json_t *changed_lines);

#endif
