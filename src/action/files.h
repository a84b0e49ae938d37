/* The files that an input names. */
#ifndef FLAME_ACTION_FILES_H
#define FLAME_ACTION_FILES_H

#include "action/words.h"

/* `patterns` has a path or a glob on each line. Its first "**" stands for any number of folders,
 * and a leading "!" takes files out again. Adds each file once, and fails if there is none. */
struct error *find_files(const char *patterns, word_list *paths);

#endif
