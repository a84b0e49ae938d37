/* Pictures on a branch of their own. A comment can show only a picture that has a public URL. */
#ifndef FLAME_GITHUB_PREVIEW_H
#define FLAME_GITHUB_PREVIEW_H

#include "github/api.h"
#include "github/run.h"

struct preview {
    const char *branch;
    const char *key;
    const struct buffer *svg;
    uint64_t days; /* older pictures are removed from the branch */
};

/* Commits the picture, creating the branch as an orphan. It refuses a branch that holds anything
 * but pictures and a README. The caller owns `*url`. */
struct error *preview_publish(struct api *api, const struct run *run, const struct preview *preview,
                              char **url);

#endif
