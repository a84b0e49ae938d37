/* A second working copy, of the base revision, outside the user's own. Theirs is never changed. */
#ifndef FLAME_PAIRING_BASE_CHECKOUT_H
#define FLAME_PAIRING_BASE_CHECKOUT_H

#include "base/error.h"

/* The top folder of the working copy that holds the current folder, or null. The caller owns it. */
char *git_top_folder(void);

/* Checks `revision` of the repository around the current folder out into `folder`, which does not
 * exist yet, with its submodules. `*directory` is the place in it that matches the current folder;
 * the caller owns it. Removing `folder` leaves no trace in the user's repository. */
struct error *base_checkout_create(const char *revision, const char *folder, char **directory);

/* The same for the full id of a commit that the repository may lack: it is then fetched from
 * `origin`, into `folder` alone. `settings` are those of `git -c`, up to a null. They hold for all
 * that is downloaded, and are not stored. */
struct error *base_checkout_fetch(const char *commit, const char *const *settings,
                                  const char *folder, char **directory);

#endif
