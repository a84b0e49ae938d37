/* Runs git, whoever owns the repository, and with no hooks. */
#ifndef FLAME_BASE_GIT_H
#define FLAME_BASE_GIT_H

#include "base/buffer.h"
#include "base/error.h"

#define GIT_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct git_call {
    const char *folder;
    const char *const *settings; /* NAME=VALUE as for `git -c`, up to a null; may be null */
    const char *const *words;    /* what follows `git`, up to a null */
    const struct buffer *input;  /* may be null */
    struct buffer *output;       /* is appended to; may be null */
};

/* The error holds git's own reason. */
struct error *git_run(const struct git_call *call);

/* The first line that git prints, or null if it fails. The caller owns it. */
char *git_line(const char *folder, const char *const *words);

#endif
