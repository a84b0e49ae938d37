/* The working copy, as git describes it. A job may have no git, or no checkout. */
#ifndef FLAME_GITHUB_CHECKOUT_H
#define FLAME_GITHUB_CHECKOUT_H

#include "base/buffer.h"

/* The commit that is checked out in `folder`, or null. The caller owns it. */
char *checkout_commit(const char *folder);

#endif
