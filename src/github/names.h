/* What a use of the action is called. Its name is for people. Its key stands for the name in files,
 * artifacts and the comment, and different names have different keys. The caller owns results. */
#ifndef FLAME_GITHUB_NAMES_H
#define FLAME_GITHUB_NAMES_H

#include "github/json.h"

/* An artifact is called <key>.<commit><suffix>. */
#define GRAPH_SUFFIX ".svg"
#define DIFFERENCE_SUFFIX ".diff.svg"
#define PAGE_SUFFIX ".html"
#define GALLERY_SUFFIX ".graphs.html"
#define HISTORY_PAGE_SUFFIX ".history.html"
#define BUNDLE_SUFFIX ".profile"

#define HEXADECIMAL_DIGITS "0123456789abcdef"

/* The name itself where that is legal and safe, else something like it with a hash. */
char *key_of_name(const char *name);

/* "test (gcc, 13)" and "test-gcc_13". `matrix` is an object, or anything else for none. */
char *name_of_job(const char *job, json_t *matrix);
char *key_of_job(const char *job, json_t *matrix);

/* The key in the name of a bundle; null for any other artifact. */
char *key_of_bundle(const char *artifact);

#endif
